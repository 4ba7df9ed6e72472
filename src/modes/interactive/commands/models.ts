// /model, /thinking, and the set-up of a first run. A choice made here is also the default from then on.

import type { Model } from "../../../model/types.ts";
import type { Item } from "../../../terminal/list.ts";
import { oneLine } from "../../../text/excerpt.ts";
import type { Client } from "../client.ts";
import { compact } from "../views/format.ts";

const nameOf = ({ provider, id }: Model): string => `${provider}/${id}`;

export async function chooseModel(client: Client, typed: string): Promise<void> {
  const { app, host, status } = client;
  if (typed) {
    // The app knows how to match a part of a name, and takes ids that are in no list.
    await app.send({ type: "prompt", message: `/model ${typed}` });
    return remember(client);
  }
  const models = await availableModels(client);
  if (models.length === 0) return setUp(client);
  const current = status.state?.model && nameOf(status.state.model);
  const initial = models.find((model) => nameOf(model) === current);
  const chosen = await host.choose({ title: "Model", items: models.map(itemOf), initial });
  if (chosen?.value) await use(client, chosen.value);
}

export async function chooseThinking({ app, host }: Client, typed: string): Promise<void> {
  const { model, thinkingLevel: initial } = await app.send({ type: "get_state" });
  if (!model?.reasoning) throw new Error("This model has no thinking levels.");
  const { levels } = await app.send({ type: "get_available_thinking_levels" });
  const items = levels.map((value) => ({ value, label: value }));
  const level = typed
    ? levels.find((known) => known === typed)
    : (await host.choose({ title: "Thinking level", items, initial }))?.value;
  if (typed && !level) throw new Error(`This model has no level "${typed}". Use one of: ${levels.join(", ")}.`);
  if (!level) return;
  await app.send({ type: "set_thinking_level", level });
  await app.send({ type: "set_setting", key: "defaultThinkingLevel", value: level });
}

/** Asks until there is a model, or the user gives up. */
export async function setUp(client: Client): Promise<void> {
  const { app, host, status } = client;
  for (;;) {
    const items: Item<Model | "login" | "again" | "demo">[] = [
      ...(await availableModels(client)).map(itemOf),
      { value: "login", label: "Enter an API key, or sign in" },
      { value: "demo", label: "Watch the offline demo" },
      { value: "again", label: "Look again for a local server", detail: "Ollama, llama.cpp, LM Studio, vLLM" },
    ];
    const { value } = (await host.choose({ title: "Welcome to pith. Which model should it use?", items })) ?? {};
    if (!value) return client.transcript.remark("/model and /login set one up later.");
    if (value === "demo") return client.ended.resolve("demo");
    if (value === "login") await client.attempt(() => app.send({ type: "prompt", message: "/login" }));
    else if (value !== "again") await client.attempt(() => use(client, value));
    await status.refresh();
    if (status.state?.model && value !== "again") return;
  }
}

async function availableModels({ app, activity }: Client): Promise<Model[]> {
  return (await activity.during("Looking for models", app.send({ type: "get_available_models" }))).models;
}

function itemOf(model: Model): Item<Model> {
  const price = model.cost.input > 0 ? ` · $${model.cost.input} in, $${model.cost.output} out` : "";
  return {
    value: model,
    label: oneLine(nameOf(model)),
    detail: compact(model.contextWindow) + price,
    keywords: model.name,
  };
}

async function use(client: Client, model: Model): Promise<void> {
  await client.app.send({ type: "set_model", provider: model.provider, modelId: model.id });
  client.transcript.note(`Model: ${nameOf(model)}`);
  await remember(client);
}

async function remember({ app }: Client): Promise<void> {
  const { model } = await app.send({ type: "get_state" });
  await app.send({ type: "set_setting", key: "defaultProvider", value: model?.provider });
  await app.send({ type: "set_setting", key: "defaultModel", value: model?.id });
}
