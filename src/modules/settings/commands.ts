// In the terminal a choice of model or level can be made from a list, and is also the default from then on.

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

export function settingCommands(pith: Pith) {
  const { file } = pith.settingLayers;
  const change = { key: Type.String(), value: Type.Unknown() };
  return {
    get_settings: command({}, () => ({ settings: pith.settings, file, keys: describeAll(pith) })),
    set_setting: command(change, ({ key, value }) => saveSetting(pith, key, value)),
    reload: command({}, () => pith.reload()),
  };
}

export async function chooseModel(pith: Pith, words: string): Promise<void> {
  const isTerminal = pith.options.mode === "tui";
  if (!words && !isTerminal) throw new UsageError("Name a model, as in /model opus:high.");
  const choice = words ? await pith.modelChoice.find(words) : await pickModel(pith);
  if (!choice) return;
  const model = await pith.modelChoice.switchTo(choice);
  pith.ui.notify(`Model: ${nameOf(model)}`);
  if (!isTerminal) return;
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

export async function chooseThinking(pith: Pith, word: string): Promise<void> {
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
  if (isTerminal) await saveSetting(pith, "defaultThinkingLevel", level);
}

/** Each setting with its value, to change one after another. */
export async function changeSettings(pith: Pith, query: string): Promise<void> {
  const message = dim(oneLine(shortPath(pith.settingLayers.file, pith.place.userHome)));
  for (let initial: string | undefined; ; ) {
    const all = describeAll(pith);
    const items = all.map(({ key, value }) => ({ value: key, label: key, detail: oneLine(shown(value)) || "not set" }));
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
    return { key, value, expected: expectationOf(spec), choices: spec.type === "boolean" ? [true, false] : spec.enum };
  });
}

/** Null resets the setting, and undefined leaves it. */
async function askFor({ key, value, expected, choices }: Described, ui: Ui): Promise<unknown> {
  if (choices) {
    const items = choices.map((choice: unknown) => ({ value: choice, label: String(choice) }));
    return (await pick(ui, { title: key, items, initial: value }))?.value;
  }
  const text = (await askForLine(ui, `${key}\nEnter ${expected}, or nothing for the default.`, shown(value)))?.trim();
  if (!text) return text === "" ? null : undefined;
  const parsed = parseJson(text);
  return parsed === undefined ? text : parsed;
}

function shown(value: unknown): string {
  return typeof value === "string" ? value : (JSON.stringify(value) ?? "");
}
