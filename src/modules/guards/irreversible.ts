// The git commands that a person should see first. This catches slips: any script or alias gets past it.

import { commandsRunBy } from "../../shared/shell-words.ts";

/** What the line does that is hard or impossible to take back, as the end of "It ...". */
export function irreversibleEffect(line: string): string | undefined {
  if (!line.includes("git")) return undefined;
  return commandsRunBy(line).map(effectOf).find(Boolean);
}

function effectOf([program, ...args]: string[]): string | undefined {
  const has = (pattern: RegExp): boolean => args.some((arg) => pattern.test(arg));
  if (program === "rm" && has(/(^|\/)\.git\/?\*?$/)) return "deletes a git repository";
  if (program !== "git" || has(/^(--dry-run|-[a-zA-Z]*n[a-zA-Z]*)$/)) return undefined;
  const verb = args.find((arg, index) => !arg.startsWith("-") && !/^-[Cc]$/.test(args[index - 1] ?? ""));
  if (verb === "push" && has(/^(--force|--mirror$|-[a-z]*f[a-z]*$|\+.)/)) return "overwrites history on a remote";
  if (verb === "push" && has(/^(--delete$|-d$|:.)/)) return "deletes a branch on a remote";
  if (verb === "clean" && has(/^-[a-zA-Z]*[xX]/)) return "deletes ignored files, which git has no copy of";
  return undefined;
}
