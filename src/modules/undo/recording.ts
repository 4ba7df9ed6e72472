// Gives each run a Recorder, and tells the user what undo cannot cover. A failure here never stops the run.

import { canonicalPath, messageOf, type PendingCall, type Pith, within } from "../../core.ts";
import { oneLine } from "../../shared/text.ts";
import { gapWarning, isAboutFiles, kindOf, shownPath, uncoveredWarning } from "./describe.ts";
import { netChanges } from "./history.ts";
import { prune } from "./prune.ts";
import { Recorder } from "./recorder.ts";
import { openScope } from "./scope.ts";

const LABEL_LENGTH = 60;
const SHOW_STATUS_AFTER_MS = 500;
/** An `&` that is no part of `&&` or a redirection. */
const BACKGROUND = /(?<![&<>|])&(?![&>])/;

export class Recording {
  readonly #closing = new AbortController();
  /** By call id: what to do when the call has ended. */
  readonly #endings = new Map<string, () => unknown>();
  #recorder: Recorder | undefined;
  /** Whether a call of this run may have changed a file. */
  #isUsed = false;
  #pruning: Promise<unknown> | undefined;

  constructor(private readonly pith: Pith) {}

  prepare(prompt: string): void {
    Promise.try(() => this.#recorderFor(prompt).prepare()).catch(() => {});
  }

  async beforeCall(prompt: string, pending: PendingCall): Promise<void> {
    const { signal } = pending;
    const begun = this.#orWarn(() => this.#begin(this.#recorderFor(prompt), pending)).then(() => true);
    if (await within(SHOW_STATUS_AFTER_MS, begun, signal)) return;
    this.pith.ui.show({ method: "setStatus", statusKey: "undo", statusText: "Saving files for undo" });
    await within(Infinity, begun, signal);
    this.pith.ui.show({ method: "setStatus", statusKey: "undo" });
  }

  async afterCall(id: string): Promise<void> {
    const ending = this.#endings.get(id);
    this.#endings.delete(id);
    if (ending) await this.#orWarn(ending);
  }

  async endRun(): Promise<void> {
    const [recorder, isUsed] = [this.#recorder, this.#isUsed];
    this.#recorder = undefined;
    this.#isUsed = false;
    if (!recorder) return;
    const finished = isUsed ? this.#orWarn(() => this.#report(recorder)) : recorder.finish().catch(() => {});
    this.#pruning = finished.then(() => prune(recorder.scope)).catch(() => {});
    // A run that changed nothing does not wait for a snapshot that is still being taken.
    if (isUsed) await finished;
  }

  async close(): Promise<void> {
    this.#closing.abort();
    await this.#pruning;
  }

  #recorderFor(prompt: string): Recorder {
    const { session } = this.pith;
    const sessionFile = session.file && canonicalPath(session.file);
    const header = { session: session.header.id, label: oneLine(prompt, LABEL_LENGTH), sessionFile };
    this.#recorder ??= new Recorder(openScope(this.pith), header, this.#closing.signal);
    return this.#recorder;
  }

  async #begin(recorder: Recorder, { call, effects, signal }: PendingCall): Promise<void> {
    if (effects.writes && effects.command === undefined) {
      this.#isUsed = true;
      this.#endings.set(call.id, await recorder.beforeEdit(effects.writes));
      return;
    }
    const gap = await recorder.prepare();
    if (signal.aborted) return;
    if (gap) this.pith.ui.warnOnce(gapWarning(gap));
    this.#isUsed = true;
    const ending = await recorder.beforeCommand();
    // A job in the background may change files for as long as the run lasts.
    if (!effects.background && !BACKGROUND.test(effects.command ?? "")) this.#endings.set(call.id, ending);
  }

  async #report(recorder: Recorder): Promise<void> {
    const { scope } = recorder;
    const journal = await recorder.finish();
    if (!journal) return;
    const changes = netChanges([journal]).filter((change) => isAboutFiles(change) && !change.skipReason);
    const files = changes.map((change) => ({ path: shownPath(scope, change.path), change: kindOf(change) }));
    if (files.length > 0) await this.pith.emit({ type: "files_changed", files });
    if (journal.gap) this.pith.ui.warnOnce(gapWarning(journal.gap));
    const uncovered = uncoveredWarning(scope, journal);
    if (uncovered) this.pith.ui.warn(uncovered);
  }

  async #orWarn(work: () => unknown): Promise<void> {
    await Promise.try(work).catch((error) => this.pith.ui.warnOnce(`Undo cannot cover this run: ${messageOf(error)}`));
  }
}
