// Records each run for undo. Trouble here is said at once, and never stops the run.

import { messageOf } from "../../../io/errors.ts";
import { canonicalPath } from "../../../io/paths.ts";
import { within } from "../../../io/within.ts";
import type { ToolCall } from "../../../model/types.ts";
import { gapWarning, isAboutFiles, kindOf, shownPath, uncoveredWarning } from "../../../safety/checkpoints/describe.ts";
import { netChanges } from "../../../safety/checkpoints/history.ts";
import { openProject } from "../../../safety/checkpoints/project.ts";
import { prune } from "../../../safety/checkpoints/prune.ts";
import { Recorder } from "../../../safety/checkpoints/recorder.ts";
import { oneLine } from "../../../text/excerpt.ts";
import { resolveToolPath } from "../../../tools/paths.ts";
import type { Core } from "../../core.ts";
import { workbenchOf } from "../tools/workbench.ts";

const LABEL_LENGTH = 60;
const SAY_SLOW_AFTER_MS = 500;
/** An `&` that is no part of `&&` or a redirection. */
const BACKGROUND = /(?<![&<>|])&(?![&>])/;

export class Recording {
  readonly #closing = new AbortController();
  readonly #endings = new Map<string, () => unknown>();
  readonly #said = new Set<string>();
  #recorder: Recorder | undefined;
  #used = false;
  #tidying: Promise<unknown> | undefined;
  readonly #core: Core;

  constructor(core: Core) {
    this.#core = core;
  }

  prepare(prompt: string): void {
    Promise.try(() => this.#recorderFor(prompt).prepare()).catch(() => {});
  }

  async beforeCall(prompt: string, call: ToolCall, signal: AbortSignal): Promise<void> {
    const begun = this.#guarded(() => this.#begin(this.#recorderFor(prompt), call, signal)).then(() => true);
    if (await within(SAY_SLOW_AFTER_MS, begun, signal)) return;
    this.#core.ui.show({ method: "setStatus", statusKey: "undo", statusText: "Saving files for undo" });
    await within(Infinity, begun, signal);
    this.#core.ui.show({ method: "setStatus", statusKey: "undo" });
  }

  async afterCall(id: string): Promise<void> {
    const ending = this.#endings.get(id);
    this.#endings.delete(id);
    if (ending) await this.#guarded(ending);
  }

  async endRun(): Promise<void> {
    const [recorder, used] = [this.#recorder, this.#used];
    this.#recorder = undefined;
    this.#used = false;
    if (!recorder) return;
    const finished = used ? this.#guarded(() => this.#report(recorder)) : recorder.finish().catch(() => {});
    this.#tidying = finished.then(() => prune(recorder.project)).catch(() => {});
    // A run that changed nothing does not wait for a snapshot that is still being taken.
    if (used) await finished;
  }

  async close(): Promise<void> {
    this.#closing.abort();
    await this.#tidying;
  }

  #recorderFor(prompt: string): Recorder {
    const { options, settings, session } = this.#core;
    const sessionFile = session.file && canonicalPath(session.file);
    this.#recorder ??= new Recorder(
      openProject(options, settings.undo.maxMegabytes),
      { session: session.header.id, label: oneLine(prompt, LABEL_LENGTH), sessionFile },
      this.#closing.signal,
    );
    return this.#recorder;
  }

  async #begin(recorder: Recorder, { id, name, arguments: args }: ToolCall, signal: AbortSignal): Promise<void> {
    if ((name === "edit" || name === "write") && typeof args.path === "string") {
      const path = resolveToolPath(args.path, this.#core.options.cwd, workbenchOf(this.#core).userHome);
      this.#used = true;
      this.#endings.set(id, await recorder.beforeEdit(path));
      return;
    }
    const gap = await recorder.prepare();
    if (signal.aborted) return;
    if (gap) this.#warnOnce(gapWarning(gap));
    this.#used = true;
    const ending = await recorder.beforeCommand();
    // A job in the background may change files for as long as the run lasts.
    if (args.background !== true && !BACKGROUND.test(String(args.command))) this.#endings.set(id, ending);
  }

  async #report(recorder: Recorder): Promise<void> {
    const { project } = recorder;
    const journal = await recorder.finish();
    if (!journal) return;
    const changes = netChanges([journal]).filter((change) => isAboutFiles(change) && !change.doubt);
    const files = changes.map((change) => ({ path: shownPath(project, change.path), change: kindOf(change) }));
    if (files.length > 0) await this.#core.emit({ type: "files_changed", files });
    if (journal.gap) this.#warnOnce(gapWarning(journal.gap));
    const uncovered = uncoveredWarning(project, journal);
    if (uncovered) this.#core.ui.notify(uncovered, "warning");
  }

  async #guarded(work: () => unknown): Promise<void> {
    await Promise.try(work).catch((error) => this.#warnOnce(`Undo cannot cover this run: ${messageOf(error)}`));
  }

  #warnOnce(message: string): void {
    if (!this.#said.has(message)) this.#core.ui.notify(message, "warning");
    this.#said.add(message);
  }
}
