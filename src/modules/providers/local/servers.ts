// Asks a model server what it is, which models it has, and how large a window each really gets.

import { type Model, type ModelConfig, type ProviderConfig, send } from "../../../core.ts";
import { makersModel } from "../catalog.ts";
import { WANTED_WINDOW } from "../vendors.ts";

export interface Server extends ProviderConfig {
  /** The program that answered, which also names the provider. */
  name: string;
  models: ModelConfig[];
  /** Why the server has no models to offer. */
  problem?: string;
  /** What is wrong with a server that answers all the same. */
  warning?: string;
}

type FetchJson = <Answer>(path: string, body?: object) => Promise<Answer | undefined>;

const TIMEOUT_MS = 1500;
/** A guess at the window of a model that its server has not loaded yet. */
const CAUTIOUS_WINDOW = 4096;
const NO_TOOLS =
  "llama.cpp says that its chat template shows no tools, so the model may be unable to read or change anything. Start it with another --chat-template-file, or with another model.";
const ON_OR_OFF = { minimal: null, low: null, high: null };

/** Undefined when no model server answers there. */
export async function inspect(baseUrl: string, headers: Record<string, string> = {}): Promise<Server | undefined> {
  const root = baseUrl.replace(/(\/v1)?\/*$/, "");
  const fetchJson: FetchJson = async <Answer>(path: string, body?: object) => {
    const init = { method: body ? "POST" : "GET", body: JSON.stringify(body), headers };
    const response = await send(root + path, { ...init, signal: AbortSignal.timeout(TIMEOUT_MS) }).catch(() => {});
    return (await response?.json().catch(() => {})) as Answer | undefined;
  };
  const list = fetchJson<ModelList>("/v1/models");
  // Anything may be listening on these ports, so an answer of another shape just means "not this program".
  const attempts = [llamaCpp, ollama, lmStudio, compatible].map((read) => read(fetchJson, list).catch(() => undefined));
  for (const attempt of attempts) {
    const server = await attempt;
    if (server) return { ...server, baseUrl: `${root}/v1` };
  }
}

interface ModelList {
  data?: { id: string; max_model_len?: number; meta?: { n_ctx?: number }; status?: { value?: string } }[];
}

interface LlamaProps {
  default_generation_settings?: { n_ctx?: number };
  modalities?: { vision?: boolean };
  chat_template?: string;
  chat_template_caps?: { supports_tools?: boolean; supports_parallel_tool_calls?: boolean };
  error?: { message?: string };
}

async function llamaCpp(fetchJson: FetchJson, list: Promise<ModelList | undefined>): Promise<Server | undefined> {
  const name = "llama.cpp";
  const props = await fetchJson<LlamaProps>("/props");
  if (/loading model/i.test(props?.error?.message ?? "")) return { name, models: [], problem: "is still loading" };
  if (!props?.default_generation_settings) return undefined;
  const entries = bestFirst((await list)?.data ?? [], (entry) => Number(entry.status?.value === "loaded"));
  const models = entries.map(({ id, meta }) => ({
    ...modelWith(id, props.default_generation_settings?.n_ctx || meta?.n_ctx),
    input: inputOf(props.modalities?.vision),
    reasoning: props.chat_template?.includes("enable_thinking") ?? false,
    thinkingLevelMap: ON_OR_OFF,
  }));
  // Some such templates refuse a second call, and others leave it out in silence.
  const singleToolCalls = props.chat_template_caps?.supports_parallel_tool_calls === false;
  // Mistral Nemo's shows the system prompt only while the user has the last word.
  const systemPromptAsUser = props.chat_template?.includes("loop.last and system_message");
  const warning = props.chat_template_caps?.supports_tools === false ? NO_TOOLS : undefined;
  return {
    name,
    compat: { thinkingFormat: "qwen-chat-template", singleToolCalls, systemPromptAsUser },
    models,
    warning,
  };
}

interface OllamaModel {
  name: string;
  context_length?: number;
  remote_host?: string;
  capabilities?: string[];
  details?: { context_length?: number; family?: string };
  model_info?: Record<string, unknown>;
  parameters?: string;
}

async function ollama(fetchJson: FetchJson): Promise<Server | undefined> {
  const tags = await fetchJson<{ models?: OllamaModel[] }>("/api/tags");
  if (!tags?.models) return undefined;
  const running = fetchJson<{ models?: OllamaModel[] }>("/api/ps");
  const described = tags.models.map(async (tag) => {
    const shown = await fetchJson<OllamaModel>("/api/show", { model: tag.name });
    const loaded = (await running)?.models?.find(({ name }) => name === tag.name);
    return { ...tag, ...shown, name: tag.name, context_length: loaded?.context_length };
  });
  const chatModels = (await Promise.all(described)).filter((one) => one.capabilities?.includes("completion") ?? true);
  // The first becomes the default, so a model that Ollama runs in its cloud comes after every local one.
  const score = (one: OllamaModel): number =>
    (one.remote_host ? 0 : 4) + (one.capabilities?.includes("tools") ? 2 : 0) + (one.context_length ? 1 : 0);
  const models = bestFirst(chatModels, score).map(ollamaModel);
  const problem = models.length === 0 ? "has no models yet (get one with `ollama pull`)" : undefined;
  return { name: "ollama", api: "ollama-chat", models, problem };
}

/** pith names the window in each request. It takes the Modelfile's or else its own choice, or a larger one that is loaded. */
function ollamaModel(model: OllamaModel): ModelConfig {
  const info = model.model_info ?? {};
  const max = Number(info[`${info["general.architecture"]}.context_length`] ?? model.details?.context_length);
  const set = Number(/^num_ctx\s+(\d+)/m.exec(model.parameters ?? "")?.[1] ?? WANTED_WINDOW);
  const wanted = model.remote_host ? max : Math.max(model.context_length ?? 0, set);
  const takesEffort = model.details?.family === "gptoss";
  return {
    id: model.name,
    contextWindow: Math.min(wanted || WANTED_WINDOW, max || Infinity),
    input: inputOf(model.capabilities?.includes("vision")),
    reasoning: model.capabilities?.includes("thinking") ?? false,
    thinkingLevelMap: takesEffort ? { off: null, minimal: null } : ON_OR_OFF,
    compat: { supportsReasoningEffort: takesEffort },
  };
}

interface LmStudioModel {
  key: string;
  type: string;
  loaded_instances: { id?: string; config?: { context_length?: number } }[];
  capabilities?: { vision?: boolean; trained_for_tool_use?: boolean };
}

async function lmStudio(fetchJson: FetchJson): Promise<Server | undefined> {
  const all = (await fetchJson<{ models?: LmStudioModel[] }>("/api/v1/models"))?.models;
  if (!all?.every((model) => model.loaded_instances)) return undefined;
  const chatModels = all.filter(({ type }) => !type.startsWith("embedding"));
  const score = (one: LmStudioModel): number =>
    (one.loaded_instances.length > 0 ? 2 : 0) + (one.capabilities?.trained_for_tool_use ? 1 : 0);
  const models = bestFirst(chatModels, score).map(({ key, loaded_instances: [loaded], capabilities }) => ({
    ...modelWith(loaded?.id ?? key, loaded?.config?.context_length),
    input: inputOf(capabilities?.vision),
  }));
  return { name: "lmstudio", models };
}

/** vLLM, or any other server with a model list. */
async function compatible(_fetchJson: FetchJson, list: Promise<ModelList | undefined>): Promise<Server | undefined> {
  const entries = (await list)?.data?.filter(({ id }) => !id.includes("embed"));
  if (!entries?.length) return undefined;
  const models = entries.map((one) =>
    modelWith(one.id, one.max_model_len ?? one.meta?.n_ctx, makersModel(one.id, true)?.contextWindow ?? WANTED_WINDOW),
  );
  return { name: entries[0]?.max_model_len ? "vllm" : "local", models };
}

function modelWith(id: string, window: number | undefined, guess = CAUTIOUS_WINDOW): ModelConfig {
  return window ? { id, contextWindow: window } : { id, contextWindow: guess, guessed: ["contextWindow"] };
}

function inputOf(vision: boolean | undefined): Model["input"] {
  return vision ? ["text", "image"] : ["text"];
}

function bestFirst<T>(items: T[], score: (item: T) => number): T[] {
  return items.toSorted((a, b) => score(b) - score(a));
}
