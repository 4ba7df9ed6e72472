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
  const named = (values: string[]) => [...new Set(values)].map((value) => ({ value, name: value }));
  const [models, levels] = [named([...pith.models.available(), model].map(nameOf)), named(thinkingLevelsOf(model))];
  const offered = [
    isOn !== undefined && {
      id: "mode",
      name: "Mode",
      category: "mode",
      currentValue: isOn ? "plan" : "default",
      options: MODES,
    },
    { id: "model", name: "Model", category: "model", currentValue: nameOf(model), options: models },
    levels.length > 1 && {
      id: "thinking",
      name: "Thinking",
      category: "thought_level",
      currentValue: thinkingLevel,
      options: levels,
    },
  ];
  return offered.flatMap((option) => (option ? { type: "select", ...option } : []));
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
