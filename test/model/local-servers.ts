// Stand-ins for the local servers, with the answers that the real ones give.

import { server } from "./harness.ts";
import { replyAs } from "./streams.ts";

/** `routes` maps a path to its JSON, or to a function of the request. */
export function serverWith(routes) {
  const chat = { "/v1/chat/completions": () => replyAs("openai-completions", "Hi") };
  const all = { ...chat, ...routes };
  return server((request) =>
    typeof all[request.path] === "function" ? all[request.path](request) : all[request.path],
  );
}

export function ollama({ loaded = 4096, most = 131_072, parameters } = {}) {
  const capabilities = { "embed:latest": ["embedding"], "plain:latest": ["completion"] };
  const names = [
    { name: "big:cloud", remote_host: "https://ollama.com" },
    { name: "embed:latest" },
    { name: "plain:latest" },
  ];
  return serverWith({
    "/v1/models": { data: [{ id: "coder:latest" }] },
    "/api/tags": { models: [...names, { name: "coder:latest" }] },
    "/api/ps": { models: [{ name: "coder:latest", context_length: loaded }] },
    "/api/show": ({ body }) => ({
      capabilities: capabilities[body.model] ?? ["completion", "tools", "thinking"],
      model_info: { "general.architecture": "qwen3", "qwen3.context_length": most },
      parameters,
    }),
    "/api/chat": () => replyAs("ollama-chat", "Hi"),
  });
}

export function llamaCpp(n_ctx = 8192, more = {}) {
  return serverWith({
    "/v1/models": { data: [{ id: "coder.gguf", meta: { n_ctx_train: 131_072 } }] },
    "/props": { default_generation_settings: { n_ctx }, modalities: { vision: false } },
    ...more,
  });
}

export function lmStudio() {
  const model = (key, type, loaded_instances) => ({ key, type, loaded_instances, max_context_length: 131_072 });
  const loaded = [{ id: "coder", config: { context_length: 12_000 } }];
  const models = [model("embed", "embedding", []), model("idle", "llm", []), model("coder", "llm", loaded)];
  return serverWith({ "/v1/models": { data: [{ id: "coder" }] }, "/api/v1/models": { models } });
}

export function vllm() {
  return serverWith({ "/v1/models": { data: [{ id: "org/coder", max_model_len: 24_000 }] } });
}
