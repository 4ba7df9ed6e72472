// What an editor offers as menus beside the prompt: plan mode, the model and the thinking level.

import { type JsonObject, nameOf, type Pith, thinkingLevelsOf } from "../../core.ts";
import { AcpError } from "./peer.ts";

const MODES = [
  { value: "default", name: "Default", description: "Read, change files and run commands" },
  { value: "plan", name: "Plan", description: "Read and run commands, but change nothing in the project" },
];

export async function configOptions(pith: Pith): Promise<JsonObject[]> {
  const { model, thinkingLevel } = pith.agent.state;
  const { isOn } = await pith.fire("plan_mode", {});
  const models = [...pith.models.available(), model].map(nameOf);
  const levels = thinkingLevelsOf(model);
  return [
    isOn === undefined ? [] : menu("Mode", "mode", isOn ? "plan" : "default", MODES),
    menu("Model", "model", nameOf(model), named(models)),
    levels.length > 1 ? menu("Thinking", "thought_level", thinkingLevel, named(levels)) : [],
  ].flat();
}

function menu(name: string, category: string, currentValue: string, options: JsonObject[]): JsonObject {
  return { type: "select", id: name.toLowerCase(), name, category, currentValue, options };
}

function named(values: string[]): JsonObject[] {
  return [...new Set(values)].map((value) => ({ value, name: value }));
}

/** The choice holds for this session, and changes no default. */
export async function setConfigOption(pith: Pith, id: string, value: string): Promise<void> {
  const level = thinkingLevelsOf(pith.agent.state.model).find((one) => one === value);
  if (id === "model") await pith.modelChoice.switchTo(await pith.modelChoice.find(value));
  else if (id === "thinking" && level) await pith.modelChoice.setLevel(level);
  else {
    const isMode = id === "mode" && MODES.some((mode) => mode.value === value);
    const switched = isMode ? await pith.fire("plan_mode", { set: value === "plan" }) : undefined;
    if (switched?.isOn === undefined)
      throw new AcpError("badParams", `There is no option ${id} with the value ${value}.`);
  }
}
