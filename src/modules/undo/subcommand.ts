// `pith undo`: takes back the last run in this project, from whichever session.

import { isTerminal, type Pith, plainText, writeOut } from "../../core.ts";
import { parseFlags, UsageError } from "../../shared/usage.ts";
import { preview, report, title } from "./describe.ts";
import * as history from "./history.ts";
import { planRestore, restore } from "./restore.ts";
import { openScope } from "./scope.ts";

const OPTIONS = {
  yes: { type: "boolean", short: "y" },
  force: { type: "boolean" },
  keep: { type: "string", multiple: true },
  redo: { type: "boolean" },
  help: { type: "boolean", short: "h" },
} as const;
const USAGE = `Usage: pith undo [--yes] [--force] [--keep PATH]... [--redo]

Shows what the last run in this folder changed, and restores it.

  -y, --yes    do not ask
  --force      also restore files that were changed afterwards
  --keep PATH  leave this file or folder as it is
  --redo       reverse the last undo`;

export async function undoFromShell(pith: Pith, args: string[]): Promise<number> {
  const { values: flags, positionals } = parseFlags(args, OPTIONS, `\n${USAGE}`);
  if (positionals.length > 0) throw new UsageError(`Unexpected argument '${positionals[0]}'.\n${USAGE}`);
  if (flags.help) return say(USAGE);

  const scope = openScope(pith);
  const kind = flags.redo ? "redo" : "undo";
  const reversal = history.next(kind, await history.load(scope));
  if (!reversal) return say(`Nothing to ${kind} in ${scope.root}.`);

  const plan = await planRestore(scope, reversal, flags);
  say(`${title(reversal)}\n${preview(scope, reversal, plan)}`);
  if (!flags.yes) {
    if (!(await isTerminal(0))) throw new Error("Nothing was changed. Add --yes to go ahead.");
    if (!confirm("Go ahead?")) return say("Nothing was changed.", 1);
  }
  const done = await restore(scope, reversal, plan);
  const failures = done.leftAlone.slice(plan.leftAlone.length);
  return say(report(scope, { ...done, leftAlone: failures }), failures.length > 0 ? 1 : 0);
}

function say(text: string, exitCode = 0): number {
  writeOut(`${plainText(text)}\n`);
  return exitCode;
}
