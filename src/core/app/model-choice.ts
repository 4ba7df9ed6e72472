// Chooses the model and the thinking level, and keeps both in the session.

import { messageOf } from "../io/values.ts";
import { nameOf } from "../model/messages.ts";
import { nearestThinkingLevel, THINKING_LEVELS } from "../model/thinking.ts";
import type { AssistantMessage, Model, ThinkingLevel } from "../model/types.ts";
import type { BranchState } from "../session/entries.ts";
import type { Runtime } from "./runtime.ts";

export interface Choice {
  model: Model;
  thinkingLevel?: ThinkingLevel;
}

export class ModelChoice {
  /** The level that the user asked for. It outlives a switch to a model that lacks it. */
  #wantedLevel: ThinkingLevel | undefined;
  #recordedLevel: ThinkingLevel | undefined;
  #whyNoModel: string | undefined;

  constructor(private readonly pith: Runtime) {}

  /** The model that a name means. The name may end in `:level`. */
  async find(name: string): Promise<Choice> {
    const thinkingLevel = THINKING_LEVELS.find((level) => name.endsWith(`:${level}`));
    const bare = thinkingLevel ? name.slice(0, name.lastIndexOf(":")) : name;
    return { model: await this.pith.models.match(bare.trim()), thinkingLevel };
  }

  /** What the settings name, or else the first model that can be used. */
  async usual(): Promise<Choice | undefined> {
    const { defaultProvider: provider, defaultModel: id } = this.pith.settings;
    if (id) return this.#findAndTell(provider ? nameOf({ provider, id }) : id);
    const model = await this.pith.models.defaultModel(provider);
    return model && { model };
  }

  async switchTo(choice: Choice): Promise<Model> {
    const problem = this.pith.models.problem(choice.model.provider);
    if (problem) throw new Error(problem);
    this.pith.session.append({ type: "model_change", provider: choice.model.provider, modelId: choice.model.id });
    await this.adopt(choice);
    this.recordLevel();
    return choice.model;
  }

  async setLevel(level: ThinkingLevel): Promise<void> {
    this.#wantedLevel = level;
    if (this.pith.model) await this.adopt({ model: this.pith.model, thinkingLevel: level });
    this.recordLevel();
  }

  /** Puts a model in force without recording it, as when more becomes known about the current one. */
  async adopt({ model, thinkingLevel }: Choice, source: "set" | "restore" = "set"): Promise<void> {
    const { pith } = this;
    const [previousModel, previousLevel] = [pith.model, pith.agent.state.thinkingLevel];
    const isSwitch = nameOf(model) !== nameOf(pith.agent.state.model);
    this.#wantedLevel = thinkingLevel ?? this.#wantedLevel;
    let wanted = this.#wantedLevel ?? pith.settings.defaultThinkingLevel ?? "medium";
    // Asking an unknown model to think could get every request rejected, so only the user may.
    if (model.guessed?.includes("reasoning")) wanted = thinkingLevel ?? (isSwitch ? "off" : previousLevel);
    const level = nearestThinkingLevel(model, wanted);
    Object.assign(pith.agent.state, { model, thinkingLevel: level });
    if (isSwitch) await pith.fire("model_select", { model, previousModel, source });
    if (!Bun.deepEquals(model, previousModel)) await pith.emit({ type: "model_changed", model });
    if (level === previousLevel) return;
    await pith.fire("thinking_level_select", { level, previousLevel });
    await pith.emit({ type: "thinking_level_changed", level });
  }

  /** At the start the command line wins. After that, a session's own model does. */
  async restore(isStarting = false): Promise<void> {
    const { session, options } = this.pith;
    const { model: given, thinking } = options;
    let choice: Choice | undefined;
    if (typeof given === "object") choice = { model: given };
    else if (given && isStarting) choice = await this.#findAndTell(given);
    else choice = await this.#savedOrUsual(session.latest("model"));
    const asked = isStarting ? (thinking ?? (given ? choice?.thinkingLevel : undefined)) : undefined;
    // Finding the saved level can mean reading the whole file.
    this.#recordedLevel = choice?.model.reasoning && !asked ? session.latest("thinkingLevel") : undefined;
    const thinkingLevel = asked ?? this.#recordedLevel ?? choice?.thinkingLevel;
    this.#wantedLevel = thinkingLevel ?? this.#wantedLevel;
    if (choice) await this.adopt({ ...choice, thinkingLevel }, "restore");
  }

  /** Throws when there is no model, even though a key or a server may have turned up since the start. */
  async require(): Promise<void> {
    if (this.pith.model) return;
    this.pith.models.reload();
    await this.restore();
    if (!this.pith.model) throw new Error(this.#whyNoModel ?? this.pith.models.advice());
  }

  /** Replies say which model wrote them, but not how hard it thought. */
  recordLevel(): void {
    const { model, thinkingLevel } = this.pith.agent.state;
    if (!model.reasoning || thinkingLevel === this.#recordedLevel) return;
    this.#recordedLevel = thinkingLevel;
    this.pith.session.append({ type: "thinking_level_change", thinkingLevel });
  }

  /** A reply that was under way during a switch is saved after it, and would bring its own model back on resume. */
  noteReply(reply: AssistantMessage): void {
    const { provider, id: modelId } = this.pith.agent.state.model;
    if (reply.provider !== provider || reply.model !== modelId)
      this.pith.session.append({ type: "model_change", provider, modelId });
  }

  async #findAndTell(name: string): Promise<Choice> {
    const { model, thinkingLevel } = await this.find(name);
    const isExact = [model.id, nameOf(model)].some(
      (exact) => name === (thinkingLevel ? `${exact}:${thinkingLevel}` : exact),
    );
    if (!isExact) this.pith.ui.notify(`Using ${nameOf(model)} for "${name}".`);
    return { model, thinkingLevel };
  }

  /** A chosen model that is out of reach is never swapped in silence, and a local one never for one in the cloud. */
  async #savedOrUsual(saved: BranchState["model"]): Promise<Choice | undefined> {
    const { models, ui, model: current } = this.pith;
    const name = saved && nameOf({ provider: saved.provider, id: saved.modelId });
    this.#whyNoModel = undefined;
    try {
      const isOther = saved && (!current || name !== nameOf(current));
      const resumed = isOther ? await models.resumed(saved.provider, saved.modelId) : undefined;
      if (isOther && !resumed) ui.warn(`This session used ${name}, which is not set up here.`);
      const model = resumed ?? current;
      return model ? { model } : await this.usual();
    } catch (error) {
      // This throws again for a broken file, which the user must fix now. Any other problem can wait for a prompt.
      models.providerNames();
      this.#whyNoModel = messageOf(error);
      if (current) ui.warn(`${this.#whyNoModel} Going on with ${nameOf(current)}.`);
    }
  }
}
