// `pith undo`: takes back the last run in this folder, from whichever session.

import { join } from "node:path";
import { parseArgs } from "node:util";
import type { Place } from "../app/options.ts";
import { messageOf } from "../io/errors.ts";
import { isTerminal, writeOut } from "../io/stdio.ts";
import { mergeSettings, readSettings } from "../resources/settings-file.ts";
import { preview, report, title } from "../safety/checkpoints/describe.ts";
import * as history from "../safety/checkpoints/history.ts";
import { openProject } from "../safety/checkpoints/project.ts";
import { planRestore, restore } from "../safety/checkpoints/restore.ts";
import { plainText } from "../text/plain.ts";
import { UsageError } from "./arguments.ts";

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

export async function undo(args: string[], place: Place): Promise<number> {
  const { values: flags } = await Promise.try(() => parseArgs({ args, options: OPTIONS })).catch((error) => {
    throw new UsageError(`${messageOf(error)}\n${USAGE}`);
  });
  if (flags.help) return say(USAGE);

  const quietly = (): void => {};
  const settings = mergeSettings(readSettings(join(place.home, "settings.json"), quietly), undefined, quietly);
  const project = openProject(place, settings.undo.maxMegabytes);
  const kind = flags.redo ? "redo" : "undo";
  const reversal = history.next(kind, await history.load(project));
  if (!reversal) return say(`Nothing to ${kind} in ${project.root}.`);

  const plan = await planRestore(project, reversal, flags);
  say(`${title(reversal)}\n${preview(project, reversal, plan)}`);
  if (!flags.yes) {
    if (!(await isTerminal(0))) throw new Error("Nothing was changed. Add --yes to go ahead.");
    if (!confirm("Go ahead?")) return say("Nothing was changed.", 1);
  }
  const outcome = await restore(project, reversal, plan);
  const failures = outcome.leftAlone.slice(plan.leftAlone.length);
  return say(report(project, { ...outcome, leftAlone: failures }), failures.length > 0 ? 1 : 0);
}

function say(text: string, exitCode = 0): number {
  writeOut(`${plainText(text)}\n`);
  return exitCode;
}
