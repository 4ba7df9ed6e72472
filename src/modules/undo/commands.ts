// /undo, /redo, /diff, and the offer to take the files along on a move in the session tree or a fork.

import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { expandHome, type Header, isWithin, notice, type Pith, readHeader, withFile } from "../../core.ts";
import { pick } from "../../shared/picker.ts";
import { listOfPaths, preview, type Row, report, rowsOf, title } from "./describe.ts";
import { unifiedDiff } from "./diff.ts";
import * as history from "./history.ts";
import type { Journal } from "./journal.ts";
import { openScope } from "./open-scope.ts";
import { type Plan, planRestore, type RestoreOptions } from "./plan.ts";
import { prunedUntil } from "./prune.ts";
import type { Recording } from "./recording.ts";
import { loadHistory } from "./recovery.ts";
import { restore } from "./restore.ts";
import type { Scope } from "./scope.ts";

const MAX_NAMED_PATHS = 30;
const [GO_AHEAD, LEAVE_OUT, CANCEL] = ["Yes", "Leave out some files", "No"];

export class Commands {
  private constructor(
    private readonly pith: Pith,
    private readonly recording: Recording | undefined,
    private readonly scope: Scope,
    private readonly journals: Journal[],
  ) {}

  static async open(pith: Pith, recording: Recording | undefined): Promise<Commands> {
    if (!pith.busy) await recording?.settle();
    const scope = await openScope(pith);
    return new Commands(pith, recording, scope, await loadHistory(scope));
  }

  async reverse(kind: "undo" | "redo", args: string): Promise<void> {
    const { pith, scope } = this;
    // A path may hold spaces, so it runs to the next flag.
    const flags = args ? args.split(/\s+(?=--|-y(?:\s|$))/).map((flag) => (flag === "-y" ? "--yes" : flag)) : [];
    if (!flags.every((flag) => /^--(yes$|force$|keep\s)/.test(flag)))
      throw new Error(`Usage: /${kind} [--yes] [--force] [--keep PATH]...`);
    const options = {
      force: flags.includes("--force"),
      keep: flags.flatMap((flag) => /^--keep\s+(.+)/.exec(flag)?.[1] ?? []),
    };
    requireIdle(pith);
    const reversal = history.next(kind, this.journals, pith.session.header.id, options.force);
    if (!reversal) return pith.ui.notify(`Nothing to ${kind}.`);
    const question = `${title(scope, reversal, pith.session.header.id)}?`;
    const first = await planRestore(scope, reversal, options);
    const isSettled = flags.includes("--yes") && (options.force || !first.otherBranch || first.steps.length === 0);
    if (!isSettled && !pith.ui.available) {
      const text = preview(scope, reversal, first, await rowsOf(scope, first));
      throw new Error(
        `${question}\n${text}\nNothing was changed. Add --yes${first.otherBranch ? " --force" : ""} to go ahead.`,
      );
    }
    const isDone = await this.#carryOut(reversal, async () =>
      isSettled ? first : this.#ask(question, reversal, first, options),
    );
    if (isDone && kind === "undo" && reversal.prompt)
      pith.ui.show({ method: "set_editor_text", text: reversal.prompt, keepDraft: true });
  }

  /** `/diff 2` is the run before the last. `all` is the whole session, and a path is its part of that. */
  showDiff(args: string): void {
    const { pith, scope } = this;
    const lastRuns = history.inEffect("run", this.journals, pith.session.header.id);
    const isOneRun = /^([1-9]\d*)?$/.test(args);
    const runs = isOneRun
      ? lastRuns.slice(Number(args || 1) - 1, Number(args || 1))
      : history.inEffect("run", this.journals).filter(inLineage(pith.session.header)).reverse();
    const name = expandHome(args.replace(/^@/, "").replace(/^(["'])(.*)\1$/, "$2"), scope.userHome);
    const folder = isOneRun || args === "all" ? "/" : resolve(scope.cwd, name);
    const changes = history.netChanges(runs).map((change) => {
      // What the user changed between two runs is shown with the rest, rather than hide the file.
      return change.skipReason === history.BETWEEN_RUNS ? { ...change, skipReason: undefined } : change;
    });
    const text = unifiedDiff(scope, changes, (path) => isWithin(path, folder));
    const foreign = runs.find((run) => isOneRun && !inLineage(pith.session.header)(run));
    if (text && foreign) pith.ui.notify("This session has changed nothing yet, so this diff is another session's.");
    if (text) pith.ui.notify(text, "info", "diff");
    else if (folder === "/") pith.ui.notify("No changes to show.");
    else pith.ui.notify(`This session has not changed ${args}. Usage: /diff [all | how many runs back | PATH]`);
  }

  /** Offers the files as they were at a time. */
  async offerToRestore(timestamp: string): Promise<void> {
    const { pith, scope } = this;
    const time = Date.parse(timestamp);
    const reversal = history.returnTo(
      this.journals.filter(inLineage(pith.session.header)),
      pith.session.header.id,
      time,
    );
    if (time < prunedUntil(scope.store)) pith.ui.warn("Undo no longer reaches back to that point.");
    const first = await planRestore(scope, reversal);
    if (first.steps.length === 0)
      return first.leftAlone.length > 0 ? pith.ui.warn(preview(scope, reversal, first, [])) : undefined;
    if (pith.busy) return pith.ui.warn("The files stay as they are, because the next run has begun.");
    const question = "Restore the files as they were at that point?";
    await this.#carryOut(reversal, () => this.#ask(question, reversal, first, { keep: [] }));
  }

  /** Gives the plan that the user agreed to. Outside the terminal, `--keep` leaves files out. */
  async #ask(
    question: string,
    reversal: history.Reversal,
    first: Plan,
    options: RestoreOptions,
  ): Promise<Plan | undefined> {
    const { pith, scope } = this;
    const { signal } = pith;
    const allRows = await rowsOf(scope, first);
    const leftOut = new Set<string>();
    for (let [plan, rows] = [first, allRows]; ; rows = await rowsOf(scope, plan)) {
      const message = preview(scope, reversal, plan, rows);
      if (pith.options.mode !== "tui") return (await pith.ui.confirm(question, message, { signal })) ? plan : undefined;
      const choices = allRows.length > 1 ? [GO_AHEAD, LEAVE_OUT, CANCEL] : [GO_AHEAD, CANCEL];
      const answer = await pith.ui.select(question, choices, { message, signal });
      if (answer !== LEAVE_OUT) return answer === GO_AHEAD ? plan : undefined;
      await this.#chooseRows(allRows, leftOut);
      plan = await planRestore(scope, reversal, { ...options, keep: [...(options.keep ?? []), ...leftOut] });
    }
  }

  async #chooseRows(rows: Row[], leftOut: Set<string>): Promise<void> {
    for (let initial = ""; ; ) {
      const items = rows.map(({ path, text }) => ({
        value: path,
        prefix: leftOut.has(path) ? "[ ]" : "[x]",
        label: this.scope.mask(text),
      }));
      const title = "Enter leaves a file out, or takes it in again";
      const chosen = await pick(this.pith.ui, { title, initial, items: [{ value: "", label: "Done" }, ...items] });
      if (!chosen?.value) return;
      initial = chosen.value;
      if (!leftOut.delete(initial)) leftOut.add(initial);
    }
  }

  /** Whether the reversal is complete. pith is busy from the question on, so that no run can outdate the plan. */
  async #carryOut(reversal: history.Reversal, agreedPlan: () => Promise<Plan | undefined>): Promise<boolean> {
    const { pith, scope } = this;
    requireIdle(pith);
    return pith.work(async (signal) => {
      const plan = await agreedPlan();
      if (!plan) return false;
      await this.recording?.close();
      const show = (message?: string): void => pith.ui.show({ method: "setWorkingMessage", message });
      const onProgress = (share: number): void => show(`Restoring files: ${Math.floor(share * 100)}%`);
      const done = await restore(scope, reversal, plan, { signal, onProgress })
        .catch((error) => {
          throw signal.aborted ? new Error(`Stopped. /${reversal.kind} finishes it.`) : error;
        })
        .finally(show);
      const hasProblems = done.hasLeftovers || done.failed.length > 0;
      pith.ui.notify(report(scope, reversal, done), hasProblems ? "warning" : "info");
      const paths = [...new Set(done.steps.map(({ path }) => done.git.of(path) ?? path))];
      const list = listOfPaths(scope, paths, MAX_NAMED_PATHS);
      const text = `The user used ${reversal.kind} on these files, so read them again before you rely on them: ${list}`;
      if (paths.length > 0) await pith.tell(notice("undo", text, false));
      return !done.isStillNext && done.failed.length === 0;
    });
  }
}

function requireIdle(pith: Pith): void {
  if (pith.busy) throw new Error("pith is working. Wait for it, or stop it first.");
}

/** A test for the journals of a session and of its ancestors. What an ancestor did after the fork does not count. */
function inLineage(header: Header): (journal: Journal) => boolean {
  const until = new Map([[header.id, Infinity]]);
  for (let child = header; child.parentSession && existsSync(child.parentSession); ) {
    const parent = withFile(child.parentSession, readHeader);
    if (!parent || until.has(parent.id)) break;
    until.set(parent.id, Date.parse(child.timestamp));
    child = parent;
  }
  return ({ time, session }) => time < (until.get(session) ?? 0);
}
