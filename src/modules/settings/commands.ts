// In the terminal a choice of model or level can be made from a list. It holds for the session, unless `--default` saves it.

import { Type } from "@sinclair/typebox";
import type { Choice, Pith, Ui } from "../../core.ts";
import { expectationOf, messageOf, nameOf, parseJson, thinkingLevelsOf } from "../../core.ts";
import { saveSetting } from "../../shared/json-edit.ts";
import { askForLine, modelItem, pick, whileWorking } from "../../shared/picker.ts";
import { command } from "../../shared/rpc.ts";
import { dim } from "../../shared/style.ts";
import { oneLine, shortPath } from "../../shared/text.ts";
import { UsageError } from "../../shared/usage.ts";

declare module "../../shared/rpc.ts" {
  interface RpcCommands extends ReturnType<typeof settingCommands> {}
}

type Described = ReturnType<typeof describeAll>[number];

const DEFAULT_FLAG = /(?:^|\s)--default(?:\s|$)/;

/** The core's own keys. A module gives the `help` of its keys where it registers them. */
const CORE_HELP: Record<string, string> = {
  defaultProvider: "The provider of the model that pith starts with",
  defaultModel: "The model that pith starts with",
  defaultThinkingLevel: "How hard the model thinks in a new session",
  steeringMode: "Whether waiting steering messages go in one each turn, or all at once",
  followUpMode: "Whether waiting follow-ups go in one after another, or all at once",
  "compaction.enabled": "Make room by itself when the context is nearly full",
  "retry.enabled": "Try a request again after a failure that may pass",
  "retry.maxRetries": "How many times one request is tried again",
  "retry.firstTokenTimeoutMs": "How long to wait for a reply to begin",
  "retry.stallTimeoutMs": "How long a reply may be silent once it has begun",
  shellPath: "The shell that runs commands",
  bashTimeoutSeconds: "How long a command may take when the model names no limit",
};

export function settingCommands(pith: Pith) {
  const { file } = pith.settingLayers;
  const change = { key: Type.String(), value: Type.Unknown() };
  return {
    get_settings: command({}, () => ({ settings: pith.settings, file, keys: describeAll(pith) })),
    set_setting: command(change, ({ key, value }) => saveSetting(pith, key, value)),
    reload: command({}, () => pith.reload()),
  };
}

export async function chooseModel(pith: Pith, args: string): Promise<void> {
  const isTerminal = pith.options.mode === "tui";
  const words = args.replace(DEFAULT_FLAG, " ").trim();
  if (!words && !isTerminal) throw new UsageError("Name a model, as in /model opus:high.");
  const choice = words ? await pith.modelChoice.find(words) : await pickModel(pith);
  if (!choice) return;
  const model = await pith.modelChoice.switchTo(choice);
  const isDefault = DEFAULT_FLAG.test(args);
  const scope = isDefault ? ", also for new sessions" : isTerminal ? ". /model --default also saves a choice." : "";
  pith.ui.notify(`Model: ${nameOf(model)}${scope}`);
  if (!isDefault) return;
  await saveSetting(pith, "defaultProvider", model.provider);
  await saveSetting(pith, "defaultModel", model.id);
}

async function pickModel({ ui, models, model: current }: Pith): Promise<Choice | undefined> {
  const available = await whileWorking(ui, "Looking for models", models.refresh());
  if (available.length === 0) throw new Error(models.advice());
  const initial = current && available.find((model) => nameOf(model) === nameOf(current));
  const model = (await pick(ui, { title: "Model", items: available.map(modelItem), initial }))?.value;
  return model && { model };
}

export async function chooseThinking(pith: Pith, args: string): Promise<void> {
  const word = args.replace(DEFAULT_FLAG, " ").trim();
  const { model, thinkingLevel: initial } = pith.agent.state;
  const isTerminal = pith.options.mode === "tui";
  if (!model.reasoning && word !== "off") throw new Error("This model has no thinking levels.");
  const levels = thinkingLevelsOf(model);
  const items = levels.map((value) => ({ value, label: value }));
  const wanted = word || !isTerminal ? word : (await pick(pith.ui, { title: "Thinking level", items, initial }))?.value;
  if (wanted === undefined) return;
  const level = levels.find((known) => known === wanted);
  if (!level) throw new UsageError(`This model has no level "${word}". Use one of: ${levels.join(", ")}.`);
  await pith.modelChoice.setLevel(level);
  if (DEFAULT_FLAG.test(args)) await saveSetting(pith, "defaultThinkingLevel", level);
}

/** Each setting with its value, to change one after another. */
export async function changeSettings(pith: Pith, query: string): Promise<void> {
  const message = dim(oneLine(shortPath(pith.settingLayers.file, pith.place.userHome)));
  for (let initial: string | undefined; ; ) {
    const all = describeAll(pith);
    const items = all.map(({ key, value, help }) => ({
      value: key,
      label: key,
      detail: oneLine(shown(value)) || "not set",
      help,
    }));
    initial = (await pick(pith.ui, { title: "Settings", message, items, initial, query }))?.value;
    const setting = all.find(({ key }) => key === initial);
    if (!setting) return;
    const value = await askFor(setting, pith.ui);
    if (value === undefined) continue;
    await saveSetting(pith, setting.key, value).catch((error) => pith.ui.notify(messageOf(error), "error"));
  }
}

function describeAll({ registered, settings }: Pith) {
  return [...registered.settings.byName()].map(([key, spec]) => {
    const value = key.split(".").reduce<unknown>((group, name) => Object(group)[name], settings);
    const choices = spec.type === "boolean" ? [true, false] : spec.enum;
    return { key, value, expected: expectationOf(spec), choices, help: spec.help ?? CORE_HELP[key] };
  });
}

/** Null resets the setting, and undefined leaves it. */
async function askFor({ key, value, expected, choices, help }: Described, ui: Ui): Promise<unknown> {
  if (choices) {
    const items = choices.map((choice: unknown) => ({ value: choice, label: String(choice) }));
    return (await pick(ui, { title: key, message: oneLine(help ?? "", 300), items, initial: value }))?.value;
  }
  const text = (await askForLine(ui, `${key}\nEnter ${expected}, or nothing for the default.`, shown(value)))?.trim();
  if (!text) return text === "" ? null : undefined;
  const parsed = parseJson(text);
  return parsed === undefined ? text : parsed;
}

function shown(value: unknown): string {
  return typeof value === "string" ? value : (JSON.stringify(value) ?? "");
}
