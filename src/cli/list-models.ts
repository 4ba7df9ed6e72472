// `pith --list-models [words]`: the models that can be used now, or the whole catalog when there are none.

import type { Place } from "../app/options.ts";
import { writeErr, writeOut } from "../io/stdio.ts";
import { matching, nameOf, noModelAdvice } from "../model/choose.ts";
import { Models } from "../model/models.ts";
import { thinkingLevelsOf } from "../model/thinking.ts";
import type { Model } from "../model/types.ts";
import { columns } from "../text/columns.ts";

export async function listModels(words: string[], place: Place): Promise<number> {
  const models = new Models(place);
  await models.discover();
  const pattern = words.join(" ");
  const wanted = (all: Model[]): Model[] => (pattern ? matching(all, pattern) : all);
  const usable = wanted(models.available());
  const shown = usable.length > 0 ? usable : wanted(models.all());
  if (shown.length === 0) throw new Error(`No model matches "${pattern}". Any other id still works as provider/id.`);

  writeOut(columns([["model", "window", "output", "$/M in", "$/M out", "images", "thinking"], ...shown.map(rowOf)]));
  const advice = pattern ? "These need a key first: run `pith login`." : noModelAdvice(models);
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
