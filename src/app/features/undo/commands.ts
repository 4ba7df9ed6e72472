// /undo, /redo, /diff, and the offer to take the files along on a move in the session tree.

import { notice } from "../../../agent/messages.ts";
import { preview, report, shownPath, title } from "../../../safety/checkpoints/describe.ts";
import { unifiedDiff } from "../../../safety/checkpoints/diff.ts";
import * as history from "../../../safety/checkpoints/history.ts";
import { openProject, type Project } from "../../../safety/checkpoints/project.ts";
import { prunedUntil } from "../../../safety/checkpoints/prune.ts";
import { type Plan, planRestore, restore } from "../../../safety/checkpoints/restore.ts";
import { lineage } from "../../../session/file.ts";
import type { Core } from "../../core.ts";

const PATHS_TOLD = 30;

export function undo(core: Core, args: string): Promise<void> {
  return reverse(core, "undo", args);
}

export function redo(core: Core, args: string): Promise<void> {
  return reverse(core, "redo", args);
}

/** `/diff 2` is the run before the last. */
export async function diff(core: Core, args: string): Promise<void> {
  if (!/^([1-9]\d*)?$/.test(args.trim())) throw new Error("Usage: /diff [how many runs back]");
  const project = projectOf(core);
  const runs = history.standing("run", await history.load(project), core.session.header.id);
  const run = runs[Number(args.trim() || 1) - 1];
  const changes = history.netChanges(run ? [run] : []).filter(({ doubt }) => !doubt);
  const text = unifiedDiff(project, changes);
  if (text) core.ui.notify(text, "info", "diff");
  else core.ui.notify("No changes to show.");
}

export async function offerToRestore(core: Core, entryId: string | null): Promise<void> {
  const { session } = core;
  const project = projectOf(core);
  const time = Date.parse((entryId ? session.requireEntry(entryId) : session.header).timestamp);
  const forkedAt = lineage(session.header);
  const journals = (await history.load(project)).filter((one) => one.time < (forkedAt.get(one.session) ?? 0));
  const reversal = history.returnTo(journals, session.header.id, time);
  if (time < prunedUntil(project.store)) core.ui.notify("Undo no longer reaches back to that point.", "warning");
  const plan = await planRestore(project, reversal);
  const text = preview(project, reversal, plan);
  if (plan.steps.length === 0) return plan.leftAlone.length > 0 ? core.ui.notify(text, "warning") : undefined;
  const wanted = await core.ui.confirm("Restore the files as they were at that point?", text);
  if (wanted) await carryOut(core, project, reversal, plan);
}

async function reverse(core: Core, kind: "undo" | "redo", args: string): Promise<void> {
  // A path may hold spaces, so it runs to the next flag.
  const flags = args
    .trim()
    .split(/\s+(?=--)/)
    .filter(Boolean);
  if (!flags.every((flag) => /^--(yes$|force$|keep\s)/.test(flag))) {
    throw new Error(`Usage: /${kind} [--yes] [--force] [--keep PATH]...`);
  }
  const keep = flags.flatMap((flag) => /^--keep\s+(.+)/.exec(flag)?.[1] ?? []);
  requireIdle(core);
  const project = projectOf(core);
  const reversal = history.next(kind, await history.load(project), core.session.header.id);
  if (!reversal) return core.ui.notify(`Nothing to ${kind}.`);
  const plan = await planRestore(project, reversal, { force: flags.includes("--force"), keep });
  const [question, text] = [`${title(reversal, core.session.header.id)}?`, preview(project, reversal, plan)];
  if (flags.includes("--yes") || (await core.ui.confirm(question, text))) await carryOut(core, project, reversal, plan);
  else if (!core.ui.available) throw new Error(`${question}\n${text}\nNothing was changed. Add --yes to go ahead.`);
}

async function carryOut(core: Core, project: Project, reversal: history.Reversal, plan: Plan): Promise<void> {
  requireIdle(core);
  await core.work(async () => {
    const outcome = await restore(project, reversal, plan);
    core.ui.notify(report(project, outcome), outcome.leftAlone.length > 0 ? "warning" : "info");
    const paths = outcome.steps.map(({ path }) => shownPath(project, path));
    if (paths.length === 0) return;
    const list = paths.slice(0, PATHS_TOLD).join(", ") + (paths.length > PATHS_TOLD ? " and more" : "");
    const text = `The user used ${reversal.kind} on these files, so read them again before you rely on them: ${list}`;
    await core.tell(notice("undo", text, false));
  });
}

function requireIdle(core: Core): void {
  if (core.busy) throw new Error("pith is working. Wait for it, or stop it first.");
}

function projectOf({ options, settings }: Core): Project {
  return openProject(options, settings.undo.maxMegabytes);
}
