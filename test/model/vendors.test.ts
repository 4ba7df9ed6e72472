import { expect, test } from "bun:test";
import { nearestThinkingLevel, thinkingLevelsOf } from "../../src/core/model/thinking.ts";
import { toolCallsOf, userMessage } from "../../src/index.ts";
import { REPLACEABLE, VENDORS } from "../../src/modules/providers/vendors.ts";
import { afterTest } from "../support/scratch.ts";
import { ask, KEY, mock, modelsWith, resultFor, server, TOOL } from "./harness.ts";
import { eventsOf, replyAs, sse, streamed } from "./streams.ts";

const CALLING = { thinking: "Hm", text: "Reading", calls: [{ id: "call_long_id", name: "read", args: { path: "a" } }] };
const GO = userMessage("Go");

/** Where a `baseUrl` in the file would replace the vendor's row, the row itself is moved. */
function movedTo(baseUrl, name, { env, apiKey }) {
  if (!REPLACEABLE.includes(name)) return modelsWith({ env, providers: { [name]: { baseUrl, apiKey } } });
  const row = VENDORS[name];
  VENDORS[name] = { ...row, baseUrl, fromEnv: undefined };
  afterTest(() => void Object.assign(VENDORS, { [name]: row }));
  return modelsWith({ env, providers: { [name]: { apiKey } } });
}

/** A built-in vendor, moved to loopback. */
async function vendor(pattern, script = CALLING) {
  let model;
  const { origin, requests } = server(() => replyAs(model.api, script));
  const models = movedTo(origin, pattern.split("/")[0], { apiKey: KEY });
  model = await models.match(pattern);
  const send = async (request) => [await ask(models.provider, model, request), requests.at(-1)];
  return { model, send, sent: async (request) => (await send(request))[1] };
}

test.each([
  ["ANTHROPIC_API_KEY", "api.anthropic.com", "x-api-key", "/v1/messages"],
  ["OPENAI_API_KEY", "api.openai.com", "authorization", "/responses"],
  ["GEMINI_API_KEY", "generativelanguage.googleapis.com", "x-goog-api-key", ":streamGenerateContent?alt=sse"],
  ["OPENROUTER_API_KEY", "openrouter.ai", "authorization", "/chat/completions"],
  ["DEEPSEEK_API_KEY", "api.deepseek.com", "authorization", "/chat/completions"],
  ["GROQ_API_KEY", "api.groq.com", "authorization", "/chat/completions"],
  ["XAI_API_KEY", "api.x.ai", "authorization", "/responses"],
  ["MISTRAL_API_KEY", "api.mistral.ai", "authorization", "/chat/completions"],
  ["MOONSHOT_API_KEY", "api.moonshot.ai", "authorization", "/chat/completions"],
  ["ZAI_API_KEY", "api.z.ai", "authorization", "/chat/completions"],
  ["DASHSCOPE_API_KEY", "dashscope-intl.aliyuncs.com", "authorization", "/chat/completions"],
  ["ANTHROPIC_AUTH_TOKEN", "api.anthropic.com", "authorization", "/v1/messages"],
  ["AWS_BEARER_TOKEN_BEDROCK", "bedrock-mantle.us-east-1.api.aws", "authorization", "/v1/messages"],
  ["GOOGLE_CLOUD_API_KEY", "aiplatform.googleapis.com", "x-goog-api-key", ":streamGenerateContent?alt=sse"],
  ["AI_GATEWAY_API_KEY", "ai-gateway.vercel.sh", "x-api-key", "/v1/messages"],
  ["CEREBRAS_API_KEY", "api.cerebras.ai", "authorization", "/chat/completions"],
  ["TOGETHER_API_KEY", "api.together.ai", "authorization", "/chat/completions"],
  ["FIREWORKS_API_KEY", "api.fireworks.ai", "authorization", "/chat/completions"],
])("%s alone gives a priced default model at %s", async (variable, host, header, path) => {
  const env = { [variable]: KEY };
  const usual = await modelsWith({ env }).defaultModel();
  expect(new URL(usual.baseUrl)).toMatchObject({ protocol: "https:", host });

  const { origin, requests } = server(() => replyAs(usual.api, "Hi"));
  const models = movedTo(origin, usual.provider, { env });
  const reply = await ask(models.provider, await models.defaultModel());
  expect(reply).toMatchObject({ stopReason: "stop", model: usual.id });
  expect(reply.usage.cost.total).toBeGreaterThan(0);
  expect(requests[0].headers[header]).toEndWith(KEY);
  expect(requests[0].path).toEndWith(path);
});

test.each([
  ["OPENAI_API_KEY", "OPENAI_BASE_URL", "/v1/", "/v1/responses"],
  ["ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_BASE_URL", "", "/v1/messages"],
  ["GEMINI_API_KEY", "GOOGLE_GEMINI_BASE_URL", "/gemini", "/gemini/v1beta/models/gemini"],
  ["GEMINI_API_KEY", "GOOGLE_GEMINI_BASE_URL", "/v1beta/", "/v1beta/models/gemini"],
  [
    "AZURE_OPENAI_API_KEY",
    "AZURE_OPENAI_ENDPOINT",
    "/?api-version=preview",
    "/openai/v1/responses?api-version=preview",
  ],
  ["GOOGLE_CLOUD_API_KEY", "GOOGLE_VERTEX_BASE_URL", "", "/v1beta1/publishers/google/models/gemini"],
  ["AZURE_OPENAI_API_KEY", "AZURE_OPENAI_ENDPOINT", "/", "/openai/v1/responses"],
  ["AWS_BEARER_TOKEN_BEDROCK", "ANTHROPIC_BEDROCK_MANTLE_BASE_URL", "/anthropic", "/anthropic/v1/messages"],
  ["OPENROUTER_API_KEY", "OPENROUTER_BASE_URL", "/api/v1", "/api/v1/chat/completions"],
  ["ZAI_API_KEY", "ZAI_BASE_URL", "/v4", "/v4/chat/completions"],
  ["GROQ_API_KEY", "GROQ_BASE_URL", "", "/openai/v1/chat/completions"],
  ["CEREBRAS_API_KEY", "CEREBRAS_BASE_URL", "", "/v1/chat/completions"],
  ["TOGETHER_API_KEY", "TOGETHER_BASE_URL", "/v1", "/v1/chat/completions"],
  ["FIREWORKS_API_KEY", "FIREWORKS_BASE_URL", "/inference", "/inference/v1/chat/completions"],
])("%s goes to %s, set to HOST%s", async (keyVariable, urlVariable, ending, path) => {
  const { origin, requests } = server(() => replyAs(model.api, "Hi"));
  const models = modelsWith({ env: { [keyVariable]: KEY, [urlVariable]: origin + ending } });
  const model = await models.defaultModel();
  expect(model.baseUrl).toStartWith(origin);
  expect((await ask(models.provider, model)).stopReason).toBe("stop");
  expect(requests[0].path).toStartWith(path);
  expect(JSON.stringify(requests[0].headers)).toContain(KEY);
});

test("the headers that an SDK takes from variables are sent as they are, and a key among them is a secret", async () => {
  const headers = "X-Gateway-Key: !made$up:key\r\n\nX-Team: tools";
  const env = { OPENAI_API_KEY: KEY, OPENAI_ORG_ID: "org-1", OPENAI_CUSTOM_HEADERS: headers };
  const models = modelsWith({ env });
  expect(models.keys.secrets(models.keyHolders())).toContain("!made$up:key");
  expect((await models.authorize(await models.defaultModel())).headers).toEqual({
    "openai-organization": "org-1",
    "x-gateway-key": "!made$up:key",
    "x-team": "tools",
  });
});

test("a gateway's token wins over Anthropic's key, and the region and the choice of Vertex are followed", async () => {
  const both = modelsWith({ env: { ANTHROPIC_API_KEY: KEY, ANTHROPIC_AUTH_TOKEN: "token" } });
  expect(await both.authorize(await both.defaultModel())).toEqual({ headers: { authorization: "Bearer token" } });
  const hostFor = async (env) => new URL((await modelsWith({ env }).defaultModel()).baseUrl).host;
  expect(await hostFor({ AWS_BEARER_TOKEN_BEDROCK: KEY, AWS_REGION: "eu-west-1" })).toContain(".eu-west-1.");
  expect(await hostFor({ GOOGLE_API_KEY: KEY, GOOGLE_GENAI_USE_VERTEXAI: "True" })).toBe("aiplatform.googleapis.com");
  expect(modelsWith({ env: { AZURE_OPENAI_API_KEY: KEY } }).advice()).toContain("AZURE_OPENAI_ENDPOINT");
});

test.each(REPLACEABLE)("a provider of the user's own named %s is the same as under any other name", async (name) => {
  const { origin, requests } = server(() => replyAs("openai-completions", "Hi"));
  const variables = [...VENDORS[name].keyVariables, "TOGETHER_CUSTOM_HEADERS"];
  const env = Object.fromEntries(variables.map((variable) => [variable, "X-Key: not-for-this-host"]));
  const models = [{ id: "kimi", reasoning: true }];
  for (const own of [
    { baseUrl: origin, models },
    { baseUrl: origin, apiKey: KEY, models },
    { models: [{ ...models[0], baseUrl: origin }] },
  ]) {
    for (const provider of [name, "mine"]) {
      const all = modelsWith({ env, providers: { [provider]: own } });
      expect(all.modelsOf(provider)).toHaveLength(1);
      await ask(all.provider, await all.defaultModel(), { thinkingLevel: "high", sessionId: "session" });
    }
    const [named, other] = requests.splice(0).map(({ path, headers, body }) => ({ path, headers, body }));
    expect(named).toEqual(other);
  }
});

test("a key and an address in models.json take nothing from the variables of another gateway", async () => {
  const env = { ANTHROPIC_AUTH_TOKEN: "token", ANTHROPIC_CUSTOM_HEADERS: "X-Gateway-Key: other" };
  const models = modelsWith({ env, providers: { anthropic: { baseUrl: "https://mine.example", apiKey: KEY } } });
  expect(await models.authorize(await models.defaultModel())).toEqual({ key: KEY, headers: {} });
});

test.each(["GPT-5.4", "gpt5.4", "gpt 5.4", "5.4"])("%s is gpt-5.4, not one with a longer name", async (name) => {
  expect((await modelsWith({ env: { OPENAI_API_KEY: KEY } }).match(name)).id).toBe("gpt-5.4");
});

test("the manual's recipes for Vertex with a project, and for OpenAI's models on Bedrock", async () => {
  const manual = await Bun.file(new URL("../../docs/reference/models.md", import.meta.url)).text();
  const { origin, requests } = server(({ path }) =>
    replyAs(path.includes("google") ? "google-generative-ai" : "openai-responses", "Hi"),
  );
  const recipes = /### Clouds.*?```json(.*?)```/s.exec(manual)[1];
  const local = recipes.replace(/https:\/\/[^/]+/g, origin).replace(/!gcloud[^"]+/, "!echo made-up-token");
  const models = modelsWith({ files: { "models.json": local }, env: { AWS_BEARER_TOKEN_BEDROCK: KEY } });
  for (const name of ["vertex/gemini-3.8-flash", "bedrock-openai/openai.gpt-6.2-sol"]) {
    expect((await ask(models.provider, await models.match(name), { thinkingLevel: "high" })).stopReason).toBe("stop");
  }
  expect(requests).toMatchObject([
    {
      path: expect.stringMatching(/^\/v1\/projects\/.*\/google\/models\/gemini/),
      headers: { authorization: "Bearer made-up-token" },
    },
    {
      path: "/openai/v1/responses",
      headers: { authorization: `Bearer ${KEY}` },
      body: { reasoning: { effort: "high" } },
    },
  ]);
});

test.each([
  ["claude-opus-5-6", "adaptive", 1_000_000],
  ["anthropic/claude-sonnet-4.6", "adaptive", 1_000_000],
  ["us.anthropic.claude-opus-4-6-v1:0", "adaptive", 1_000_000],
  ["claude-haiku-4-5@20251001", "enabled", 200_000],
])("%s behind a gateway keeps its limits and thinks as %s", async (id, type, contextWindow) => {
  const { origin, requests } = server(() => replyAs("anthropic-messages", "Hi"));
  const models = modelsWith({
    providers: { gateway: { api: "anthropic-messages", baseUrl: origin, models: [{ id }] } },
  });
  const model = await models.defaultModel();
  expect(model).toMatchObject({ id, contextWindow, input: ["text", "image"] });
  await ask(models.provider, model, { thinkingLevel: "high" });
  expect(requests[0].body).toMatchObject({ model: id, thinking: { type } });
  expect(requests[0].body.max_tokens).toBeGreaterThan(60_000);
});

test("the user's own figures win over the maker's, and open weights on the user's server get none", () => {
  const models = modelsWith({
    providers: {
      far: { baseUrl: "https://gateway.test", models: [{ id: "gpt-5.4", contextWindow: 9000 }] },
      near: { baseUrl: "http://127.0.0.1:1" },
    },
  });
  expect(models.find("far", "gpt-5.4")).toMatchObject({ contextWindow: 9000, maxTokens: 128_000, guessed: undefined });
  expect(models.find("far", "zai-org/GLM-5.4").contextWindow).toBe(1_000_000);
  expect(models.find("near", "zai-org/GLM-5.4").contextWindow).toBe(128_000);
  expect(models.find("near", "gpt-5.4")).toMatchObject({ guessed: ["contextWindow"], cost: { input: 0 } });
});

test("every row of the catalog is a whole model that its exact name finds", async () => {
  const models = modelsWith();
  const all = models.all();
  expect(all.length).toBeGreaterThan(800);
  for (const model of all) {
    expect([model.contextWindow, model.maxTokens, model.cost.input + 1].every((number) => number >= 1)).toBe(true);
    expect(thinkingLevelsOf(model)).not.toBeEmpty();
  }
  for (const model of models.modelsOf("openai")) expect((await models.match(model.id)).id).toBe(model.id);
});

const gemini = (thinkingConfig) => ({ generationConfig: { thinkingConfig } });
test.each([
  [
    "anthropic/claude-opus-5-6",
    "max",
    { thinking: { type: "adaptive", display: "summarized" }, output_config: { effort: "max" } },
  ],
  ["anthropic/claude-opus-5-6", "off", { thinking: { block_binding: {} }, output_config: { effort: "low" } }],
  ["anthropic/claude-opus-4-8", "off", { thinking: { type: "disabled" } }],
  ["anthropic/claude-haiku-4-5", "low", { thinking: { type: "enabled", budget_tokens: 4096 } }],
  ["openai/gpt-6.2-sol", "xhigh", { reasoning: { effort: "xhigh", summary: "auto" }, store: false }],
  ["openai/gpt-6-luna", "off", { reasoning: { effort: "none" } }],
  ["google/gemini-3.8-flash", "max", gemini({ includeThoughts: true, thinkingLevel: "HIGH" })],
  ["google/gemini-2.5-flash", "off", gemini({ thinkingBudget: 0 })],
  ["openrouter/qwen/qwen4-max", "medium", { reasoning: { effort: "high" } }],
  ["deepseek/deepseek-flash", "off", { thinking: { type: "disabled" } }],
  ["zai/glm-5.4", "low", { thinking: { type: "enabled", clear_thinking: false }, tool_stream: true }],
  ["qwen/qwen4-max", "high", { enable_thinking: true }],
  ["moonshotai/kimi-k3.1-pro", "max", { reasoning_effort: "max" }],
])("%s at level %s is asked for %j", async (name, thinkingLevel, fields) => {
  expect((await (await vendor(name)).sent({ thinkingLevel })).body).toMatchObject(fields);
});

test("levels that a model lacks are not offered, and round up", async () => {
  const { model } = await vendor("deepseek/deepseek-v4-pro");
  expect(thinkingLevelsOf(model)).toEqual(["off", "high", "max"]);
  expect(nearestThinkingLevel(model, "low")).toBe("high");
  expect(nearestThinkingLevel({ ...model, reasoning: false }, "max")).toBe("off");
});

test("an unlisted model thinks only when asked to", async () => {
  const { sent } = await vendor("anthropic/claude-future-9");
  expect((await sent()).body.thinking).toBeUndefined();
  expect((await sent({ thinkingLevel: "high" })).body.output_config).toEqual({ effort: "high" });
});

test("an unknown compatible server gets only what all of them accept", async () => {
  const { ask, requests } = mock("openai-completions", "Hi", { model: { reasoning: false, contextWindow: 8192 } });
  await ask({ messages: [userMessage("word ".repeat(4000))], thinkingLevel: "high", sessionId: "s" });
  const { body } = requests[0];
  expect(Object.keys(body).sort()).toEqual(["max_tokens", "messages", "model", "stream", "stream_options", "tools"]);
  expect(body.messages.map(({ role, content }) => [role, typeof content])).toEqual([
    ["system", "string"],
    ["user", "string"],
  ]);
  expect(body.tools).toEqual([{ type: "function", function: TOOL }]);
  expect(body.max_tokens).toBeWithin(1000, 8192 - 5000);
});

test.each([
  ["anthropic/claude-sonnet-5-6", 3],
  ["openrouter/anthropic/claude-sonnet-5.6", 2],
  ["openrouter/z-ai/glm-5.4", 0],
])("%s gets %d cache marks, however long the history", async (name, marks) => {
  const { send, sent } = await vendor(name);
  const messages = [GO];
  for (let turn = 0; turn < 4; turn++) {
    const [reply] = await send({ messages });
    messages.push(reply, resultFor(toolCallsOf(reply)[0]));
  }
  const { text, body } = await sent({ messages });
  expect(text.split("cache_control").length - 1).toBe(marks);
  expect(JSON.stringify(body.messages.at(-1)).includes("cache_control")).toBe(marks > 0);
});

test("the session keys the cache at OpenAI and OpenRouter", async () => {
  expect((await (await vendor("openai/gpt-6-luna")).sent({ sessionId: "s1" })).body.prompt_cache_key).toBe("s1");
  expect((await (await vendor("openrouter/z-ai/glm-5.4")).sent({ sessionId: "s1" })).headers["x-session-id"]).toBe(
    "s1",
  );
});

test("the session keys the cache at Mistral", async () => {
  const { body, headers } = await (await vendor("mistral/mistral-large-4")).sent({ sessionId: "s1" });
  expect([body.prompt_cache_key, headers["x-affinity"]]).toEqual(["s1", "s1"]);
});

test("a ChatGPT plan gets its tools in a namespace and no reply limit, and costs nothing", async () => {
  const { send, sent } = await vendor("chatgpt/gpt-6.2-sol");
  const [reply] = await send();
  const { body } = await sent({ messages: [GO, reply, resultFor(toolCallsOf(reply)[0])] });
  expect([body.max_output_tokens, reply.usage.cost.total]).toEqual([undefined, 0]);
  expect(body.tools).toMatchObject([{ type: "namespace", name: "pith", tools: [{ name: "read" }] }]);
  expect(body.input.at(-2)).toMatchObject({ type: "function_call", namespace: "pith" });
});

test("a long prompt is priced at its tier", async () => {
  const { send } = await vendor("anthropic/claude-haiku-5-5", { text: "Hi", usage: { input: 200_000, output: 0 } });
  expect((await send())[0].usage.cost.total).toBeCloseTo(0.1);
});

async function afterForeignCall(name, thinkingLevel = "high") {
  const reply = await mock("openai-completions", CALLING).ask();
  const messages = [GO, reply, resultFor(toolCallsOf(reply)[0])];
  const { sent } = await vendor(name);
  return [
    (await sent({ messages, thinkingLevel })).body,
    (await sent({ messages: [...messages, GO], thinkingLevel })).body,
  ];
}

test("Mistral gets nine-character ids, and a reply between a result and the user", async () => {
  const [, { messages }] = await afterForeignCall("mistral/mistral-large-4");
  expect(messages.map((message) => message.role)).toEqual(["system", "user", "assistant", "tool", "assistant", "user"]);
  expect(messages[3].tool_call_id).toMatch(/^[a-z0-9]{9}$/);
  expect(messages[2].tool_calls[0].id).toBe(messages[3].tool_call_id);
});

test("DeepSeek gets a reasoning field on every reply, and Gemini a stand-in signature", async () => {
  expect((await afterForeignCall("deepseek/deepseek-flash"))[0].messages[2].reasoning_content).toBe("");
  const [{ contents }] = await afterForeignCall("google/gemini-3.8-flash");
  expect(contents[1].parts[1].thoughtSignature).toBe("skip_thought_signature_validator");
});

test("Gemini gets results in a turn of their own, as Vertex demands", async () => {
  const [, { contents }] = await afterForeignCall("google-vertex/gemini-3.8-flash");
  expect(contents.slice(2).map(({ parts }) => parts.flatMap(Object.keys))).toEqual([["functionResponse"], ["text"]]);
});

test("budgeted thinking waits for the next prompt when a turn began without it", async () => {
  const bodies = await afterForeignCall("anthropic/claude-haiku-4-5");
  expect(bodies.map((body) => body.thinking.type)).toEqual(["disabled", "enabled"]);
});

test("Responses items go back with their ids only beside their reasoning", async () => {
  const { send, sent } = await vendor("openai/gpt-6.2-sol");
  const [reply] = await send();
  const inputFor = async (content) => (await sent({ messages: [GO, { ...reply, content }] })).body.input.slice(1, -1);
  expect((await inputFor(reply.content)).map((item) => item.id)).toEqual(["rs_1", "msg_1", "fc_0"]);
  expect(await inputFor(reply.content.slice(1))).toEqual([
    { type: "message", role: "assistant", content: "Reading", phase: "commentary" },
    { type: "function_call", call_id: "call_long_id", name: "read", arguments: '{"path":"a"}', status: "completed" },
  ]);
});

test("encrypted reasoning that comes only in the final response is kept", async () => {
  const item = { type: "reasoning", id: "rs_1", summary: [] };
  const completed = { type: "response.completed", response: { output: [{ ...item, encrypted_content: "late" }] } };
  const answer = () => streamed(sse([{ type: "response.output_item.done", output_index: 0, item }, completed]));
  expect((await mock("openai-responses", answer).ask()).content[0].thinkingSignature).toContain("late");
});

test("a call survives a Responses gateway that leaves out the items' indexes", async () => {
  const events = eventsOf("openai-responses", { text: "Looking", calls: [{ name: "read", args: { path: "a" } }] });
  const body = sse(events.map((event) => ({ ...event, output_index: undefined })));
  const { content } = await mock("openai-responses", () => streamed(body)).ask();
  expect(content).toMatchObject([{ text: "Looking" }, { name: "read", arguments: { path: "a" } }]);
});

test("a beta that the user names is added to the one that the body needs", async () => {
  const compat = { forceAdaptiveThinking: true, bindsThinking: true };
  const provider = { compat, headers: { "Anthropic-Beta": "mine" } };
  const { ask, requests } = mock("anthropic-messages", "Hi", { provider });
  await ask({ thinkingLevel: "high" });
  expect(requests[0].headers["anthropic-beta"]).toBe("thinking-binding-controls-2026-08-01,mine");
});
