// The sandbox in words: its limits for the user, and what it denied for the model.

import { existsSync } from "node:fs";
import { dirname } from "node:path";
import { foldersDownTo, isWithin, type Pith, shellQuote } from "../../core.ts";
import { covers } from "../../shared/rules.ts";
import { NEEDLESS_WRITE } from "./known-paths.ts";
import { isWhollyWritable } from "./landlock.ts";
import { accessTo, type Policy } from "./policy.ts";

/** `outside` is a change outside the writable folders, `guard` an observer's refusal, and `user` their rule or answer. */
export type Cause = "outside" | "closed" | "guard" | "user" | "offline" | "socket" | "sudo" | "failure";

export interface Denial {
  cause: Cause;
  /** It reads like "writing /etc/hosts". */
  what: string;
  path?: string;
}

interface Outcome {
  command: string;
  output: string;
  hasFailed: boolean;
  isWatched: boolean;
}

const [MAX_KEPT, MAX_TOLD] = [200, 5];
const LIMITS: Record<Exclude<Cause, "outside">, string> = {
  closed: "Commands cannot read credentials or pith's own records.",
  guard: "Such a change needs the user's approval.",
  user: "That is the user's decision, so do not try another way.",
  offline: "Commands cannot use the network.",
  socket: "Commands cannot reach the sockets of programs outside the sandbox.",
  failure: "pith could not check it, so a second try may work.",
  sudo: "Commands cannot gain privileges.",
};
const DENIED = /permission denied|operation not permitted|read-only file system|\bEACCES\b|\bEPERM\b/i;
/** When a command succeeded, the words alone prove little: it may have printed source code. */
const DENIED_AT_LINE_END = /: (Permission denied|Operation not permitted)$/m;
const DIRECTLY_IN_TMP = /(?<![\w/])\/tmp\/[^/\s]+(\s|$)/;
const NO_NETWORK = /resolve|name resolution|could(n't| not) connect|failed to connect|unreachable|ENOTFOUND|EAI_AGAIN/i;

/** Warnings about folders that the sandbox cannot simply open. */
export function limitsOf(policy: Policy): string[] {
  const { mode, project, folders } = policy;
  if (mode !== "workspace" && mode !== "offline") return [];
  if (accessTo(policy, project) !== "write") {
    return [
      `${project} is too wide or too private to be a project, so changes there need approval. Start pith in a project's folder.`,
    ];
  }
  const partial = process.platform === "linux" ? folders.filter((folder) => !isWhollyWritable(policy, folder)) : [];
  return partial.map(
    (folder) =>
      `${folder} holds credentials, PITH_HOME or files that a rule denies, so commands cannot add files directly in it. Move those elsewhere.`,
  );
}

export class Denials {
  /** By what was denied, with the pid of the command. */
  readonly #observed = new Map<string, Denial & { command: number }>();
  readonly #ignored = new Set<number>();

  add(denial: Denial, command: number): void {
    if (this.#observed.size < MAX_KEPT && !this.#ignored.has(command))
      this.#observed.set(denial.what, { ...denial, command });
  }

  /** For a command that pith runs for itself. */
  ignore(command: number): void {
    this.#ignored.add(command);
    for (const [what, denial] of this.#observed) if (denial.command === command) this.#observed.delete(what);
  }

  /** A note on what was denied since the last note. Without the watcher it can go only by the command's output. */
  explain({ ui, place }: Pith, policy: Policy, outcome: Outcome): string | undefined {
    const { command, output, hasFailed, isWatched } = outcome;
    const isNeedless = ({ cause, what }: Denial): boolean =>
      NEEDLESS_WRITE.test(what) || cause === "offline" || cause === "socket";
    const observed = [...this.#observed.values()];
    const denied: Denial[] = observed.filter((denial) => !isNeedless(denial));
    if (hasFailed) denied.push(...observed.filter(isNeedless));
    this.#observed.clear();
    const looksDenied = (hasFailed ? DENIED : DENIED_AT_LINE_END).test(output);
    if (hasFailed || looksDenied) denied.push(...closedPathsIn(`${command}\n${output}`, policy, place.userHome));
    if (hasFailed && /(^|[\s;&|(])sudo\s/.test(command)) denied.push({ cause: "sudo", what: "sudo" });

    const looksOffline = policy.network === "none" && hasFailed && NO_NETWORK.test(output);
    if (denied.length === 0 && (isWatched || !(looksDenied || looksOffline))) return undefined;
    const told = denied.slice(0, MAX_TOLD);
    const whats = told.map(({ what }) => what).join("; ");
    const more = denied.length > MAX_TOLD ? `; and ${denied.length - MAX_TOLD} more` : "";
    const guessed: Cause[] = looksOffline ? ["offline"] : ["outside", "closed"];
    const causes = new Set(told.length > 0 ? told.map(({ cause }) => cause) : guessed);
    const isTmpClosed =
      process.platform === "linux" && !isWhollyWritable(policy, "/tmp") && DIRECTLY_IN_TMP.test(`${whats} ${output}`);
    const sentences = [
      `The sandbox (${policy.mode}) ${whats ? `denied ${whats}${more}` : "may be the cause"}.`,
      ...[...causes].map((cause) => (cause === "outside" ? whereToWrite(policy) : LIMITS[cause])),
      isTmpClosed && "Nothing can be created directly in /tmp here: use $TMPDIR.",
      [...causes].some((cause) => cause !== "user") && wayOut(policy, told, ui.available),
    ];
    return `[${sentences.filter(Boolean).join(" ")}]`;
  }
}

function whereToWrite(policy: Policy): string {
  const folders = policy.folders.filter((folder) => accessTo(policy, folder) === "write" && !folder.endsWith("/.git"));
  return `Commands can write only in ${[...folders, "$TMPDIR"].join(", ")} and package caches.`;
}

function wayOut(policy: Policy, denied: Denial[], canAsk: boolean): string {
  const lead = "If the task needs more,";
  if (policy.mode === "plan") return `${lead} put that in the plan.`;
  if (canAsk) return `${lead} run this command again with unsandboxed: true, and the user will be asked.`;
  // Flags are worth naming only if they would lift every denial.
  const flags = denied.map((denial) => flagFor(denial, policy));
  const pass = flags.length > 0 && flags.every(Boolean) ? `pass ${[...new Set(flags)].join(" ")}, or ` : "";
  return `${lead} say so: the user can ${pass}allow unsandboxed: true by a rule.`;
}

/** The flag of pith's that would lift a denial, if there is one. */
function flagFor({ cause, path }: Denial, policy: Policy): string | undefined {
  if (cause === "offline") return "--sandbox workspace";
  if (cause !== "outside" || !path) return undefined;
  if (policy.mode === "read-only")
    return policy.folders.some((folder) => isWithin(path, folder)) ? "--sandbox offline" : undefined;
  const folder = foldersDownTo(dirname(path)).findLast(existsSync) ?? "/";
  const holdsClosedPath = policy.paths.entries().some(([one, access]) => access === "none" && isWithin(one, folder));
  return holdsClosedPath || accessTo(policy, path) === "none" ? undefined : `--add-dir ${shellQuote(folder)}`;
}

/** Reads are not trapped, so this finds the closed files that a command or its output names. */
function closedPathsIn(text: string, policy: Policy, userHome: string): Denial[] {
  const words = text.replace(/(~|\$HOME|\$\{HOME\})"?(?=\/)/g, () => userHome).match(/\/[^\s'"`‘’:;,)]+/g) ?? [];
  const closed = [...new Set(words)].filter((path) => accessTo(policy, path) === "none" && existsSync(path));
  return closed.map((path) => {
    const isByRule = policy.deniedReads.some((glob) => covers(glob, path));
    return { cause: isByRule ? "user" : "closed", what: `reading ${path}` };
  });
}
