// `pith undo`: takes back the last run in this project, from whichever session.

import { type Pith, writeOut } from "../../core.ts";
import { isTerminal } from "../../shared/is-terminal.ts";
import { parseFlags, say, UsageError } from "../../shared/usage.ts";
import { preview, report, rowsOf, title } from "./describe.ts";
import * as history from "./history.ts";
import { formerRoot, openScope } from "./open-scope.ts";
import { planRestore } from "./plan.ts";
import { loadHistory } from "./recovery.ts";
import { restore } from "./restore.ts";

const OPTIONS = {
  yes: { type: "boolean", short: "y" },
  force: { type: "boolean" },
  keep: { type: "string", multiple: true },
  redo: { type: "boolean" },
} as const;
const USAGE = `Usage: pith undo [--yes] [--force] [--keep PATH]... [--redo]

Shows what the last run in this folder changed, and restores it.

  -y, --yes    do not ask
  --force      also restore files that were changed afterwards, or on another branch
  --keep PATH  leave this file or folder as it is
  --redo       reverse the last undo`;

export async function undoFromShell(pith: Pith, args: string[]): Promise<number> {
  const { values: flags, positionals } = parseFlags(args, OPTIONS, USAGE);
  if (positionals.length > 0) throw new UsageError(`Unexpected argument '${positionals[0]}'.\n${USAGE}`);

  const scope = await openScope(pith, formerRoot(await openScope(pith)));
  const kind = flags.redo ? "redo" : "undo";
  const reversal = history.next(kind, await loadHistory(scope), undefined, flags.force);
  if (!reversal) return say(`Nothing to ${kind} in ${scope.root}.`);

  const plan = await planRestore(scope, reversal, flags);
  say(`${title(scope, reversal)}\n${preview(scope, reversal, plan, await rowsOf(scope, plan))}`);
  const needsForce = plan.otherBranch !== undefined && plan.steps.length > 0 && !flags.force;
  if (!flags.yes || needsForce) {
    if (!(await isTerminal(0)))
      throw new Error(`Nothing was changed. Add --yes${needsForce ? " --force" : ""} to go ahead.`);
    if (!confirm("Go ahead?")) return say("Nothing was changed.", 1);
  }
  const show = (text: string): void => writeOut(`\r${text}\x1b[K`);
  const onProgress = (share: number): void => show(`Restoring files: ${Math.floor(share * 100)}%`);
  const hasScreen = await isTerminal(1);
  const done = await restore(scope, reversal, plan, hasScreen ? { onProgress } : {}).finally(
    () => hasScreen && show(""),
  );
  const surprises = done.leftAlone.slice(plan.leftAlone.length);
  const isComplete = surprises.length === 0 && done.failed.length === 0 && !done.isStillNext;
  return say(report(scope, reversal, done, surprises), isComplete ? 0 : 1);
}
