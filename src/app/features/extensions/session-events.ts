// Tells extensions what happens between runs: to the session, its name, its model and its thinking level.

import type { MaybePromise } from "../../../agent/types.ts";
import type { Events } from "../../../extensions/events.ts";
import { gateSessionChange } from "../../../extensions/merge.ts";
import type { Runner } from "../../../extensions/runner.ts";
import type { Model, ThinkingLevel } from "../../../model/types.ts";
import type { Core } from "../../core.ts";
import type { AppEvent, SessionChange } from "../../events.ts";

export class SessionEvents {
  #previous: { model?: Model; level: ThinkingLevel } = { level: "off" };
  readonly #core: Core;
  readonly #runner: Runner;

  constructor(core: Core, runner: Runner) {
    this.#core = core;
    this.#runner = runner;
  }

  start(fields: Events["session_start"]): Promise<void> {
    this.#previous = { model: this.#core.model, level: this.#core.agent.state.thinkingLevel };
    return this.#runner.startSession(fields);
  }

  async beforeChange({ reason, entryId = null, path }: SessionChange): Promise<"cancel" | undefined> {
    const [core, runner] = [this.#core, this.#runner];
    const oldLeafId = core.session.leafId;
    if (reason === "tree") {
      return gateSessionChange(runner, { type: "session_before_tree", preparation: { targetId: entryId, oldLeafId } });
    }
    const verdict = await (reason === "fork"
      ? gateSessionChange(runner, { type: "session_before_fork", entryId: entryId ?? oldLeafId ?? "" })
      : gateSessionChange(runner, { type: "session_before_switch", reason, targetSessionFile: path }));
    if (verdict) return verdict;
    // Now, while the old session can still be read and written.
    await core.stop();
    await runner.endSession(reason);
  }

  afterChange({ reason }: SessionChange, previous: { file?: string; leafId: string | null }): Promise<void> {
    if (reason !== "tree") return this.start({ reason, previousSessionFile: previous.file });
    return this.#runner.notify({
      type: "session_tree",
      oldLeafId: previous.leafId,
      newLeafId: this.#core.session.leafId,
    });
  }

  announce(event: AppEvent): MaybePromise<void> {
    const [core, runner] = [this.#core, this.#runner];
    const { model: previousModel, level: previousLevel } = this.#previous;
    if (event.type === "session_info_changed") return runner.notify(event);
    if (event.type === "model_changed") {
      this.#previous.model = event.model;
      const source = runner.inSession ? "set" : "restore";
      return runner.notify({ type: "model_select", model: event.model, previousModel, source });
    }
    if (event.type === "thinking_level_changed") {
      this.#previous.level = event.level;
      return runner.notify({ type: "thinking_level_select", level: event.level, previousLevel });
    }
    if (event.type === "compaction_end") {
      const { reason, aborted, errorMessage } = event;
      if (!event.result) return runner.notify({ type: "session_compact_failed", reason, aborted, errorMessage });
      const compactionEntry = core.session.recent.findLast((entry) => entry.type === "compaction");
      return runner.notify({ type: "session_compact", reason, compactionEntry });
    }
  }
}
