import { expect, test } from "bun:test";
import { nameOf } from "../../src/core/model/messages.ts";
import { localAddresses } from "../../src/modules/providers/local/discovery.ts";
import { ask, KEY, modelsWith, server } from "./harness.ts";
import { llamaCpp, lmStudio, ollama, serverWith, vllm } from "./local-servers.ts";

const finding = (servers, options = {}) =>
  modelsWith({ ...options, env: { PITH_LOCAL_SERVERS: servers.map((one) => one.origin).join(), ...options.env } });

test.each([
  ["llama.cpp/coder.gguf", 8192, llamaCpp],
  ["lmstudio/coder", 12_000, lmStudio],
  ["vllm/org/coder", 24_000, vllm],
  ["ollama/coder:latest", 32_768, ollama],
])("with nothing configured, %s is found with a window of %d and answers", async (name, window, start) => {
  const models = finding([start()]);
  const model = await models.defaultModel();
  expect([nameOf(model), model.contextWindow]).toEqual([name, window]);
  expect((await ask(models.provider, model)).stopReason).toBe("stop");
});

test.each([
  [{ loaded: 4096 }, 32_768],
  [{ loaded: 65_536 }, 65_536],
  [{ most: 8192 }, 8192],
  [{ parameters: "stop x\nnum_ctx   12000" }, 12_000],
])("Ollama with %j is asked for a window of %d, and never to truncate", async (state, num_ctx) => {
  const served = ollama(state);
  const models = finding([served]);
  await ask(models.provider, await models.match("ollama/coder"));
  expect(served.requests.at(-1).body).toMatchObject({
    model: "coder:latest",
    truncate: false,
    shift: false,
    options: { num_ctx },
  });
});

test("Ollama's embedding models are left out, and its cloud models come last", async () => {
  const models = finding([ollama()]);
  await models.discover();
  expect(models.available().map(({ id }) => id)).toEqual(["coder:latest", "plain:latest", "big:cloud"]);
});

test("other programs on those ports are passed over", async () => {
  const gone = server(() => ({}));
  await gone.stop();
  const odd = [() => new Response("<html>"), () => ({ data: 5, models: "x" }), () => ({ data: [{}], models: [null] })];
  const models = finding([gone, ...odd.map(server), vllm(), vllm()]);
  await models.discover();
  expect([...models.servers.keys()]).toEqual(["vllm", expect.stringMatching(/^vllm-\d+$/)]);
});

test("a server with nothing to offer says why", async () => {
  const loading = server(() => Response.json({ error: { message: "Loading model" } }, { status: 503 }));
  const models = finding([loading, serverWith({ "/api/tags": { models: [] } })]);
  expect(await models.defaultModel()).toBeUndefined();
  expect(models.advice()).toMatch(/llama.cpp is still loading.*ollama pull/);
});

test("nothing is searched for when the model is known", async () => {
  const served = vllm();
  const models = finding([served], { env: { XAI_API_KEY: KEY } });
  await models.defaultModel();
  for (const pattern of ["grok", "xai/new-model", "openai/gpt-6-luna"]) await models.match(pattern);
  expect(served.requests).toEqual([]);
});

test("a configured server that lists no models is asked for them, and only it gets its key", async () => {
  const [own, stranger] = [vllm(), vllm()];
  const models = finding([stranger], { providers: { vllm: { baseUrl: `${own.origin}/v1`, apiKey: KEY } } });
  await models.discover();
  await models.discover();
  for (const model of models.available()) await ask(models.provider, model);
  expect(models.available()).toHaveLength(2);
  expect(own.requests.every(({ headers }) => headers.authorization === `Bearer ${KEY}`)).toBe(true);
  expect(JSON.stringify(stranger.requests)).not.toContain(KEY);
});

test("the usual addresses are all on loopback", () => {
  const ports = (env, only) => localAddresses({ env }, only).map((address) => address.replace("http://127.0.0.1:", ""));
  expect(ports({})).toEqual(["11434", "9931", "8080", "1234", "8000"]);
  expect(ports({ OLLAMA_HOST: "0.0.0.0:5000" }, "ollama")).toEqual(["5000"]);
  expect(ports({ OLLAMA_HOST: "gpu.test:5000" }, "ollama")).toEqual(["11434"]);
});

test("a server in models.json that lists no models there still comes before a vendor with a key", async () => {
  const served = vllm();
  const setUp = () => modelsWith({ providers: { box: { baseUrl: `${served.origin}/v1` } }, env: { XAI_API_KEY: KEY } });
  expect(nameOf(await setUp().defaultModel())).toBe("box/org/coder");
  await served.stop();
  const down = setUp();
  expect(await down.defaultModel()).toBeUndefined();
  expect(down.advice()).toContain("box named no models");
});

test("a llama.cpp template that shows only one call of a reply is sent them one by one", async () => {
  const served = serverWith({
    "/props": {
      default_generation_settings: { n_ctx: 8192 },
      chat_template_caps: { supports_parallel_tool_calls: false },
    },
    "/v1/models": { data: [{ id: "gpt-5.4" }] },
  });
  const model = await finding([served]).defaultModel();
  expect(model).toMatchObject({ compat: { singleToolCalls: true }, contextWindow: 8192, cost: { input: 0 } });
});

test("a gateway on loopback that names no window gets that of the model's maker", async () => {
  const model = await finding([serverWith({ "/v1/models": { data: [{ id: "claude-opus-5-6" }] } })]).defaultModel();
  expect(model).toMatchObject({ contextWindow: 1_000_000, reasoning: true, guessed: ["contextWindow"] });
});

test.each(["qwen3-coder:30b", "qwen3-coder"])(
  "--model %s is the local model, not a gateway's of nearly that name",
  async (name) => {
    const env = { OPENROUTER_API_KEY: KEY };
    expect((await finding([], { env }).match(name)).provider).toBe("openrouter");
    const served = serverWith({ "/v1/models": { data: [{ id: "qwen3-coder:30b" }] } });
    expect(nameOf(await finding([served], { env }).match(name))).toBe("local/qwen3-coder:30b");
  },
);
