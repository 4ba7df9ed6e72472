import { expect, test } from "bun:test";
import { ModelChoice } from "../../src/core/app/model-choice.ts";
import { nameOf } from "../../src/core/model/messages.ts";
import { fauxProvider } from "../../src/index.ts";
import { ask, joined, KEY, mock, modelsWith } from "./harness.ts";

const baseUrl = "https://models.test/v1";
const mine = { baseUrl, models: [{ id: "m" }, { id: "coder:7b" }] };

test("a model needs only an id, and the user's own come before any vendor's", async () => {
  const model = await modelsWith({ providers: { mine }, env: { ANTHROPIC_API_KEY: KEY } }).defaultModel();
  expect(model).toMatchObject({
    id: "m",
    provider: "mine",
    api: "openai-completions",
    reasoning: false,
    input: ["text"],
  });
});

test("a provider whose variable is unset is passed over", async () => {
  const models = modelsWith({ providers: { mine: { ...mine, apiKey: "$NOPE" } }, env: { XAI_API_KEY: KEY } });
  expect((await models.defaultModel()).provider).toBe("xai");
  expect(await modelsWith().defaultModel()).toBeUndefined();
});

test.each([
  ["mine/coder:7b", "mine/coder:7b", undefined],
  ["coder:7b:high", "mine/coder:7b", "high"],
  ["m", "mine/m", undefined],
  ["7b", "mine/coder:7b", undefined],
  ["opus", "anthropic/claude-opus-5-6", undefined],
  ["Opus 4.8:off", "anthropic/claude-opus-4-8", "off"],
  ["anthropic/haiku", "anthropic/claude-haiku-5-5", undefined],
  ["anthropic/claude-opus-5", "anthropic/claude-opus-5", undefined],
  ["mine/unlisted", "mine/unlisted", undefined],
  ["gemini-flash", "openrouter/google/gemini-3.8-flash", undefined],
  ["claude 4.6", "anthropic/claude-sonnet-4-6", undefined],
  ["grok", "openrouter/x-ai/grok-4.7", undefined],
  ["codestral", "openrouter/mistralai/codestral-2508", undefined],
  ["inkling-2-small", "openrouter/thinkingmachines/inkling-2-small", undefined],
  ["gpt-5.4", "openrouter/openai/gpt-5.4", undefined],
  ["claude-opus-5", "anthropic/claude-opus-5", undefined],
  ["zai-glm-5-4", "mistral/zai-glm-5-4", undefined],
  ["openai/gpt-6.2-sol", "openrouter/openai/gpt-6.2-sol", undefined],
])("--model %s is %s", async (pattern, name, thinkingLevel) => {
  const models = modelsWith({ providers: { mine }, env: { ANTHROPIC_API_KEY: KEY, OPENROUTER_API_KEY: KEY } });
  const choice = await new ModelChoice({ models }).find(pattern);
  expect([nameOf(choice.model), choice.thinkingLevel]).toEqual([name, thinkingLevel]);
});

test.each(["claude-sonnet-4", "gpt-5", "gpt-4", "o3", "o4-mini", "nope", "nobody/m", "(", "constructor/x"])(
  "--model %s is refused, not taken for another",
  async (pattern) => {
    await expect(modelsWith({ env: { OPENAI_API_KEY: KEY } }).match(pattern)).rejects.toThrow("No model matches");
  },
);

test("models.json changes a built-in model field by field", () => {
  const modelOverrides = { "grok-4.7": { contextWindow: 1000, cost: { output: 1 } } };
  const model = modelsWith({ providers: { xai: { modelOverrides } } }).find("xai", "grok-4.7");
  expect(model).toMatchObject({ contextWindow: 1000, reasoning: true, cost: { input: 2, output: 1 } });
});

test("models.json may have a BOM, CRLF, comments, trailing commas and keys of other programs", () => {
  const provider = `"mine": {"baseUrl": "${baseUrl}", "promptCache": {}, "models": [{"id": "m"}, {"id": "i", "type": "image"},]}`;
  const files = { "models.json": `\uFEFF{\r\n// mine\r\n"$schema": "x", "providers": {${provider}},\r\n}` };
  expect(modelsWith({ files }).available().map(nameOf)).toEqual(["mine/m"]);
});

test.each([
  [{ ...mine, baseUrl: "localhost:8080" }, "mine.baseUrl must be an address"],
  [{ ...mine, models: [{ name: "x" }] }, "mine.models[0].id must be text"],
  [{ ...mine, models: ["m"] }, "mine.models[0] must be an object"],
  [{ ...mine, models: [{ id: "m", contextWindow: "8k" }] }, "mine.models[0].contextWindow must be a whole number"],
  [{ baseURL: baseUrl }, "mine.baseURL must be spelled baseUrl"],
  [{ ...mine, models: [{ id: "m", max_tokens: 9 }] }, "mine.models[0].max_tokens must be spelled maxTokens"],
  [{ ...mine, oauth: { clientId: "c" } }, "mine.oauth.tokenUrl must be an address"],
])("a mistake in models.json is named by file and key: %j", (provider, words) => {
  expect(() => modelsWith({ providers: { mine: provider } }).all()).toThrow(`models.json: ${words}`);
});

test("providers that stand outside `providers` are a mistake, and a file with none is not", () => {
  expect(() => modelsWith({ files: { "models.json": { mine } } }).all()).toThrow('must have the shape {"providers"');
  expect(modelsWith({ files: { "models.json": { $schema: "x" } } }).available()).toEqual([]);
});

test("an unknown api fails only its own requests, and says what to use", async () => {
  expect((await mock("bedrock").ask()).errorMessage).toContain("Use one of openai-completions");
});

test("code can add a provider, answer for it, and take it away", async () => {
  const models = modelsWith();
  models.registerProvider("own", { stream: fauxProvider(["Hi"]).provider, models: [{ id: "m" }] });
  expect(joined(await ask(models.provider, await models.defaultModel()), "text")).toBe("Hi");
  models.unregisterProvider("own");
  expect(models.available()).toEqual([]);
});

test("a name that matches nothing gets only suggestions that are like it", async () => {
  const models = modelsWith({ env: { OPENAI_API_KEY: KEY } });
  await expect(models.match("sonet")).rejects.toThrow("Did you mean anthropic/claude-sonnet");
  await expect(models.match("nope")).rejects.toThrow("Name any model as provider/id.");
});
