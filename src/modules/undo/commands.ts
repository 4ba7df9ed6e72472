// /undo, /redo, /diff, and the offer to take the files along on a move in the session tree.

import { existsSync } from "node:fs";
import { type Header, notice, type Pith, readHeader, withFile } from "../../core.ts";
import { preview, report, shownPath, title } from "./describe.ts";
import { unifiedDiff } from "./diff.ts";
import * as history from "./history.ts";
import { prunedUntil } from "./prune.ts";
import { type Plan, planRestore, restore } from "./restore.ts";
import { openScope, type Scope } from "./scope.ts";

const MAX_NAMED_PATHS = 30;

export async function reverse(pith: Pith, kind: "undo" | "redo", args: string): Promise<void> {
  // A path may hold spaces, so it runs to the next flag.
  const flags = args ? args.split(/\s+(?=--)/) : [];
  if (!flags.every((flag) => /^--(yes$|force$|keep\s)/.test(flag)))
    throw new Error(`Usage: /${kind} [--yes] [--force] [--keep PATH]...`);
  const keep = flags.flatMap((flag) => /^--keep\s+(.+)/.exec(flag)?.[1] ?? []);
  requireIdle(pith);
  const scope = openScope(pith);
  const reversal = history.next(kind, await history.load(scope), pith.session.header.id);
  if (!reversal) return pith.ui.notify(`Nothing to ${kind}.`);
  const plan = await planRestore(scope, reversal, { force: flags.includes("--force"), keep });
  const [question, text] = [`${title(reversal, pith.session.header.id)}?`, preview(scope, reversal, plan)];
  if (flags.includes("--yes") || (await pith.ui.confirm(question, text))) await carryOut(pith, scope, reversal, plan);
  else if (!pith.ui.available) throw new Error(`${question}\n${text}\nNothing was changed. Add --yes to go ahead.`);
}

/** `/diff 2` is the run before the last. */
export async function showDiff(pith: Pith, args: string): Promise<void> {
  if (!/^([1-9]\d*)?$/.test(args)) throw new Error("Usage: /diff [how many runs back]");
  const scope = openScope(pith);
  const run = history.inEffect("run", await history.load(scope), pith.session.header.id)[Number(args || 1) - 1];
  const changes = history.netChanges(run ? [run] : []).filter(({ skipReason }) => !skipReason);
  const text = unifiedDiff(scope, changes);
  if (text) pith.ui.notify(text, "info", "diff");
  else pith.ui.notify("No changes to show.");
}

export async function offerToRestore(pith: Pith, entryId: string | null): Promise<void> {
  const { session, ui } = pith;
  const scope = openScope(pith);
  const time = Date.parse((entryId ? session.requireEntry(entryId) : session.header).timestamp);
  const forkedAt = lineage(session.header);
  const journals = (await history.load(scope)).filter((one) => one.time < (forkedAt.get(one.session) ?? 0));
  const reversal = history.returnTo(journals, session.header.id, time);
  if (time < prunedUntil(scope.store)) ui.warn("Undo no longer reaches back to that point.");
  const plan = await planRestore(scope, reversal);
  const text = preview(scope, reversal, plan);
  if (plan.steps.length === 0) return plan.leftAlone.length > 0 ? ui.warn(text) : undefined;
  if (await ui.confirm("Restore the files as they were at that point?", text))
    await carryOut(pith, scope, reversal, plan);
}

async function carryOut(pith: Pith, scope: Scope, reversal: history.Reversal, plan: Plan): Promise<void> {
  requireIdle(pith);
  await pith.work(async () => {
    const done = await restore(scope, reversal, plan);
    pith.ui.notify(report(scope, done), done.leftAlone.length > 0 ? "warning" : "info");
    const paths = done.steps.map(({ path }) => shownPath(scope, path));
    if (paths.length === 0) return;
    const list = paths.slice(0, MAX_NAMED_PATHS).join(", ") + (paths.length > MAX_NAMED_PATHS ? " and more" : "");
    const text = `The user used ${reversal.kind} on these files, so read them again before you rely on them: ${list}`;
    await pith.tell(notice("undo", text, false));
  });
}

function requireIdle(pith: Pith): void {
  if (pith.busy) throw new Error("pith is working. Wait for it, or stop it first.");
}

/** The ids of a session and of its ancestors, each with the time of the fork. An ancestor's later runs do not count. */
function lineage(header: Header): Map<string, number> {
  const until = new Map([[header.id, Infinity]]);
  for (let child = header; child.parentSession && existsSync(child.parentSession); ) {
    const parent = withFile(child.parentSession, readHeader);
    if (!parent || until.has(parent.id)) break;
    until.set(parent.id, Date.parse(child.timestamp));
    child = parent;
  }
  return until;
}
