// Chooses the model and the thinking level, and keeps both in the session.

import { Type } from "@sinclair/typebox";
import { messageOf } from "../../io/errors.ts";
import { type Choice, chooseModel, exactModel, nameOf, noModelAdvice, usualChoice } from "../../model/choose.ts";
import { nearestThinkingLevel, THINKING_LEVELS, thinkingLevelsOf } from "../../model/thinking.ts";
import type { AssistantMessage, Model, ThinkingLevel } from "../../model/types.ts";
import { isLocalName } from "../../model/vendors.ts";
import type { Core } from "../core.ts";
import { command, type Feature, type SlashCommand } from "../feature.ts";
import { watchWindow } from "./models/window.ts";

type Cycled = { model: Model; thinkingLevel: ThinkingLevel; isScoped: false } | null;

export function models(core: Core) {
  const { state } = core.agent;
  /** The level that the user asked for. It outlives a switch to a model that lacks it. */
  let wanted: ThinkingLevel | undefined;
  let recordedLevel: ThinkingLevel | undefined;
  let whyNoModel: string | undefined;

  async function adopt({ model, thinkingLevel }: Choice): Promise<void> {
    wanted = thinkingLevel ?? wanted;
    const isSwitch = nameOf(model) !== nameOf(state.model);
    const before = state.thinkingLevel;
    let level = wanted ?? core.settings.defaultThinkingLevel ?? "medium";
    // Asking an unknown model to think could get every request rejected, so only the user may.
    if (model.guessed?.includes("reasoning")) level = thinkingLevel ?? (isSwitch ? "off" : before);
    state.model = model;
    state.thinkingLevel = nearestThinkingLevel(model, level);
    if (isSwitch) await core.emit({ type: "model_changed", model });
    if (state.thinkingLevel !== before) await core.emit({ type: "thinking_level_changed", level: state.thinkingLevel });
  }

  /** Replies say which model wrote them, but not how hard it thought. */
  function recordLevel(): void {
    if (!state.model.reasoning || state.thinkingLevel === recordedLevel) return;
    recordedLevel = state.thinkingLevel;
    core.session.append({ type: "thinking_level_change", thinkingLevel: recordedLevel });
  }

  function recordModel({ provider, id }: Model): void {
    core.session.append({ type: "model_change", provider, modelId: id });
  }

  /** A reply that was under way during a switch is saved after it, and would bring its own model back on resume. */
  function keepSwitch(reply: AssistantMessage): void {
    if (reply.provider !== state.model.provider || reply.model !== state.model.id) recordModel(state.model);
  }

  async function switchTo(choice: Choice): Promise<Model> {
    const problem = core.models.problem(choice.model.provider);
    if (problem) throw new Error(problem);
    recordModel(choice.model);
    await adopt(choice);
    recordLevel();
    return choice.model;
  }

  async function setLevel(level: ThinkingLevel): Promise<void> {
    wanted = level;
    if (core.model) await adopt({ model: core.model, thinkingLevel: level });
    recordLevel();
  }

  /** At the start the command line wins. After that, a session's own model does. */
  async function restore(starting: boolean): Promise<void> {
    const saved = core.session.buildContext();
    const { model: given, thinking } = core.options;
    let choice: Choice | undefined;
    if (typeof given === "object") choice = { model: given };
    else if (given && starting) choice = await chooseModel(core.models, given);
    else choice = await savedOrUsual(saved.model);
    const asked = starting ? (thinking ?? (given ? choice?.thinkingLevel : undefined)) : undefined;
    // Finding the saved level can mean reading the whole file.
    recordedLevel = choice?.model.reasoning && !asked ? saved.thinkingLevel : undefined;
    wanted = asked ?? recordedLevel ?? wanted;
    if (choice) await adopt({ ...choice, thinkingLevel: asked ?? recordedLevel ?? choice.thinkingLevel });
  }

  /** A chosen model that is out of reach is never swapped in silence, and a local one never for one in the cloud. */
  async function savedOrUsual(saved?: { provider: string; modelId: string }): Promise<Choice | undefined> {
    whyNoModel = undefined;
    try {
      const resumed = saved && (await resume(core, saved.provider, saved.modelId));
      const model = resumed ?? core.model;
      return model ? { model } : await usualChoice(core.models, core.settings);
    } catch (error) {
      // A broken file is for the user to fix now. Any other problem can wait for a prompt, or for /model.
      core.models.providerNames();
      whyNoModel = messageOf(error);
      if (core.model) core.ui.notify(`${whyNoModel} Going on with ${nameOf(core.model)}.`, "warning");
    }
  }

  async function listAvailable(): Promise<Model[]> {
    core.models.reload();
    await core.models.discover();
    return core.models.available();
  }

  async function cycleModel(): Promise<Cycled> {
    const all = core.models.available();
    const model = after(all, (one) => nameOf(one) === nameOf(state.model));
    if (!model) return null;
    return { model: await switchTo({ model }), thinkingLevel: state.thinkingLevel, isScoped: false };
  }

  async function cycleLevel(): Promise<{ level: ThinkingLevel } | null> {
    const level = after(thinkingLevelsOf(state.model), (one) => one === state.thinkingLevel);
    if (level) await setLevel(level);
    return level ? { level } : null;
  }

  async function switchByName(words: string): Promise<void> {
    if (!words) throw new Error("Name a model, as in /model opus:high.");
    const model = await switchTo(await chooseModel(core.models, words));
    core.ui.notify(`Model: ${nameOf(model)}`);
  }

  async function setLevelByName(word: string): Promise<void> {
    const levels = thinkingLevelsOf(state.model);
    const level = levels.find((one) => one === word);
    if (!level) throw new Error(`Name one of this model's thinking levels: ${levels.join(", ")}.`);
    await setLevel(level);
  }

  const slashCommands: SlashCommand[] = [
    { name: "model", description: "Switch to another model", run: switchByName },
    { name: "thinking", description: "Set how hard the model thinks", run: setLevelByName },
  ];
  const window = watchWindow(core);
  core.models.timeouts = () => core.settings.retry;

  return {
    start: () => restore(true),
    afterSessionChange: () => restore(false),
    slashCommands: () => slashCommands,
    onEvent(event) {
      if (event.type !== "message_end" || event.message.role !== "assistant") return;
      keepSwitch(event.message);
      return window.afterReply(event.message);
    },
    async reload() {
      core.models.reload();
      if (!core.model || typeof core.options.model === "object") return;
      await adopt({ model: core.models.find(core.model.provider, core.model.id) ?? core.model });
    },
    async onInput() {
      // A key or a server may have turned up since the start.
      if (!core.model) {
        core.models.reload();
        await restore(false);
      }
      if (!core.model) throw new Error(whyNoModel ?? noModelAdvice(core.models));
      return undefined;
    },
    beforeRun: recordLevel,
    beforeRequest: window.beforeRequest,
    commands: {
      get_available_models: command({}, async (): Promise<{ models: Model[] }> => ({ models: await listAvailable() })),
      set_model: command(
        { provider: Type.String(), modelId: Type.String() },
        async ({ provider, modelId }): Promise<Model> =>
          switchTo({ model: await exactModel(core.models, provider, modelId) }),
      ),
      cycle_model: command({}, cycleModel),
      get_available_thinking_levels: command({}, (): { levels: ThinkingLevel[] } => ({
        levels: thinkingLevelsOf(state.model),
      })),
      set_thinking_level: command(
        { level: Type.Union(THINKING_LEVELS.map((level) => Type.Literal(level))) },
        ({ level }): Promise<void> => setLevel(level),
      ),
      cycle_thinking_level: command({}, cycleLevel),
    },
  } satisfies Feature;
}

/** The model that a session was using, or undefined with a warning when its provider cannot be used. */
async function resume(core: Core, provider: string, id: string): Promise<Model | undefined> {
  if (core.model && nameOf(core.model) === nameOf({ provider, id })) return core.model;
  const usable = isLocalName(provider) || (core.models.vendor(provider) && !core.models.problem(provider));
  if (usable) return exactModel(core.models, provider, id);
  core.ui.notify(`This session used ${nameOf({ provider, id })}, which is not set up here.`, "warning");
}

/** The next item, going round. Undefined when there is no other. */
function after<T>(items: T[], isCurrent: (item: T) => boolean): T | undefined {
  const next = items[(items.findIndex(isCurrent) + 1) % items.length];
  return next === undefined || isCurrent(next) ? undefined : next;
}
