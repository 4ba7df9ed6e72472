// `pith --list-models [words]`: the models that can be used now, or the whole catalog when there are none.

import { type Model, nameOf, thinkingLevelsOf, writeErr, writeOut } from "../../core.ts";
import { columns } from "../../shared/text.ts";
import { type AllModels, matching } from "./models.ts";

export async function listModels(words: string[], models: AllModels): Promise<number> {
  await models.discover();
  const pattern = words.join(" ");
  const wanted = (all: Model[]): Model[] => (pattern ? matching(all, pattern) : all);
  const usable = wanted(models.available());
  const shown = usable.length > 0 ? usable : wanted(models.all());
  if (shown.length === 0) throw new Error(`No model matches "${pattern}". Any other id still works as provider/id.`);

  writeOut(columns([["model", "window", "output", "$/M in", "$/M out", "images", "thinking"], ...shown.map(rowOf)]));
  const advice = pattern ? "These need a key first: run `pith login`." : models.advice();
  if (usable.length === 0) writeErr(`\n${advice}\n`);
  return 0;
}

function rowOf(model: Model): string[] {
  const price = (dollars: number): string => (dollars ? dollars.toFixed(2) : "-");
  return [
    nameOf(model),
    `${model.contextWindow}${model.guessed?.includes("contextWindow") ? "?" : ""}`,
    String(Math.min(model.maxTokens, model.contextWindow)),
    price(model.cost.input),
    price(model.cost.output),
    model.input.includes("image") ? "yes" : "no",
    model.reasoning ? thinkingLevelsOf(model).join(" ") : "no",
  ];
}
