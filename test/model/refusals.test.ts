// Each server here refuses as a real one does, in its words, until the request has the form that it wants.

import { describe, expect, test } from "bun:test";
import { readFileSync } from "node:fs";
import { App } from "../../src/index.ts";
import { png } from "../support/images.ts";
import { afterTest, scratch } from "../support/scratch.ts";
import { KEY, server } from "./harness.ts";
import { replyAs, SIGNATURE, sse, streamed } from "./streams.ts";

const CHAT = "openai-completions";
const refusal = (message, status = 400) => Response.json({ error: { message } }, { status });
const read = (...paths) => ({ calls: paths.map((path) => ({ id: `call_for_${path}`, name: "read", args: { path } })) });
const dot = (shade) => png(2, 2, () => [shade, 0, 0, 255]);
const FILES = { a: "A", b: "B", ...Object.fromEntries([1, 2, 3, 4, 5].map((n) => [`p${n}`, dot(n)])) };

/** `judge` gives a refusal or nothing. Requests that pass take the next of `replies`. */
function host(judge, { api = CHAT, replies = [], model, provider } = {}) {
  const [accepted, refused] = [[], []];
  const { origin } = server((request) => {
    if (!request.text) return undefined;
    const verdict = judge(request.body, request.text);
    (verdict ? refused : accepted).push(request);
    const reply = verdict || (replies.shift() ?? "Fine.");
    return reply instanceof Response ? reply : replyAs(api, reply);
  });
  const fields = { reasoning: true, input: ["text", "image"], contextWindow: 200_000, maxTokens: 65_536, ...model };
  const models = ["m", "other"].map((id) => ({ id, ...fields }));
  const providers = { mock: { api, baseUrl: `${origin}/v1`, apiKey: KEY, models, ...provider } };
  const [cwd, home] = [scratch(FILES), scratch({ "models.json": { providers } })];
  const notices = [];

  /** The second call resumes the session of the first. */
  let app;
  async function open() {
    const session = app?.session.file;
    await app?.close();
    const opened = new App({ cwd, home, env: { HOME: home, PITH_LOCAL_SERVERS: "" }, mode: "rpc", session });
    afterTest(() => opened.close());
    opened.subscribe(
      ({ method, message }) => void (method === "notify" && /refused/.test(message) && notices.push(message)),
    );
    await opened.start();
    app = opened;
    return app;
  }

  /** Gives the reason if the run ended early. */
  async function ask(message = "Go") {
    app ??= await open();
    const { promise, resolve } = Promise.withResolvers();
    const dispose = app.subscribe((event) => void (event.type === "agent_settled" && resolve(event.halt?.reason)));
    await app.send({ type: "prompt", message });
    await app.send({ type: "wait_for_idle" });
    return promise.finally(dispose);
  }
  return { ask, open, accepted, refused, notices, app: () => app };
}

const jinja = (words, status) =>
  refusal(
    `\n------------\nWhile executing CallExpression at line 27, column 32 in source:\n...{{- raise_exception(${" ".repeat(400)}...\n   ^\nError: Jinja Exception: ${words}`,
    status,
  );
const ALTERNATE =
  "After the optional system message, conversation roles must alternate user/assistant/user/assistant/...";
const isSpoken = ({ role, tool_calls }) => role === "user" || (role === "assistant" && !tool_calls);
const alternates = (turns) => turns.every(({ role }, index) => role === (index % 2 ? "assistant" : "user"));
const callsIn = ({ messages }) => messages.map((message) => message.tool_calls ?? []);

describe("a chat template", () => {
  const mistral = (body) =>
    (!alternates(body.messages.filter(isSpoken)) && jinja(ALTERNATE, 500)) ||
    (callsIn(body)
      .flat()
      .some(({ id }) => id.length !== 9) &&
      jinja("Tool call IDs should be alphanumeric strings with length 9!"));
  const llama = (body) =>
    callsIn(body).some((calls) => calls.length > 1) && jinja("This model only supports single tool-calls at once!");
  const gemma = ({ messages }) =>
    !alternates(messages.slice(1)) && jinja("Conversation roles must alternate user/assistant/...");
  const unparsed = (body) =>
    callsIn(body).flat().length > 0 && refusal("Unable to generate parser for this template. Unknown filter 'min'");
  const unheardOf = (body) => (llama(body) || mistral(body)) && jinja("Bad history");

  test.each([
    ["Mistral's", mistral],
    ["Llama 3's", llama],
    ["one without tools", gemma],
    ["one whose calls the server cannot render", unparsed],
    ["one with words of its own", unheardOf],
  ])("like %s gets all that was said, after calls, failures and images", async (_, judge) => {
    const replies = [refusal("No"), read("a", "b"), refusal("No"), read("p1"), refusal("No"), "Done."];
    const { ask, open, accepted, refused } = host(judge, { replies });
    for (const prompt of ["One", "Two", "Three"]) expect(await ask(prompt)).toContain("No.");
    expect(await ask("Four")).toBeUndefined();
    expect(accepted.at(-1).text).toMatch(/One.*Two.*path.{2,9}a.*path.{2,9}b.*Three.*p1.*data:image.*Four/);

    await ask("Five");
    const refusedBefore = refused.length;
    await open();
    expect([await ask("Six"), refused.length]).toEqual([undefined, refusedBefore]);
  });

  test("like Command R+'s gets a list's schema where it does not look", async () => {
    const edits = (body) =>
      body.tools.find((tool) => tool.function.name === "edit").function.parameters.properties.edits;
    const { ask, accepted } = host((body) => edits(body).items && refusal("Error: Function has no builtins"));
    expect(await ask()).toBeUndefined();
    expect(edits(accepted[0].body).anyOf[0].items.required).toEqual(["oldText", "newText"]);
  });

  test("that nothing satisfies is reported by its own words, and not asked for ever", async () => {
    const { ask, refused } = host(() => jinja("Audio only", 500));
    expect(await ask()).toContain("(500): Error: Jinja Exception: Audio only.");
    expect(refused).toHaveLength(1);
  });
});

describe("the reply limit", () => {
  test.each([
    [
      402,
      "This request requires more credits, or fewer max_tokens. You requested up to 65536 tokens, but can only afford 60000.",
      30_000,
    ],
    [
      400,
      "max_tokens is too large: 65536. This model supports at most 4000 completion tokens, whereas you provided 65536.",
      4000,
    ],
    [400, "Invalid max_tokens value, the valid range of max_tokens is [1, 8192]", 8192],
    [400, "<400> InternalError.Algo.InvalidParameter: Range of max_tokens should be [1, 8192]", 8192],
    [400, "max_tokens: 65536 > 64000, which is the maximum allowed number of output tokens for this model", 64_000],
    [400, "`max_tokens` must be less than or equal to `32768`, the maximum value for `max_tokens`", 32_768],
    [400, "The value of max_tokens is out of range", 4096],
    [400, "max_output_tokens must be less than or equal to 32,000 tokens", 32_000],
    [400, "The maximum tokens you requested exceeds the model limit of 10000.", 10_000],
    [
      400,
      "It has a maxOutputTokens value of 65536 but the supported range is from 1 (inclusive) to 8193 (exclusive).",
      8192,
    ],
    [429, "Request too large for model `m` on output tokens per minute (OTPM): Limit 8000, Requested 9100.", 8000],
  ])("is lowered after %d: %s", async (status, words, limit) => {
    const { ask, accepted, refused, notices } = host((body) => body.max_tokens > limit && refusal(words, status));
    expect([await ask(), await ask(), refused.length]).toEqual([undefined, undefined, 1]);
    expect(accepted.map(({ body }) => body.max_tokens)).toEqual([limit, limit]);
    expect(notices).toEqual([`mock/m refused the request. Trying again with replies of at most ${limit} tokens.`]);
  });

  test("is asked for in full again once it has cut a reply off, as credit may have been added", async () => {
    const poor = refusal("You requested up to 65536 tokens, but can only afford 600.", 402);
    const cut = streamed(sse([{ choices: [{ delta: { content: "So" }, finish_reason: "length" }] }]));
    const { ask, accepted } = host(() => false, { replies: [poor, "Fine.", cut] });
    for (let turn = 0; turn < 3; turn++) await ask();
    expect(accepted.slice(0, 4).map(({ body }) => body.max_tokens)).toEqual([65_536, 300, 300, 65_536]);
  });

  test("is not lowered to nothing for an empty account", async () => {
    const { ask, refused } = host(() => refusal("You requested up to 65536 tokens, but can only afford 12.", 402));
    expect([await ask(), refused.length]).toEqual([expect.stringContaining("Add credit"), 1]);
  });

  test("and the prompt stay within a plan's tokens per minute, through compaction and resume", async () => {
    function groq(body, text) {
      const requested = Math.ceil(text.length / 4) + body.max_tokens;
      const words = `Request too large for model \`m\` on tokens per minute (TPM): Limit 8000, Requested ${requested}, please reduce your message size`;
      return requested > 8000 && refusal(words, 413);
    }
    const { ask, open, app, refused } = host(groq);
    for (let turn = 0; turn < 8; turn++) expect(await ask("word ".repeat(1000))).toBeUndefined();
    await app().send({ type: "compact" });
    await open();
    expect([await ask(), refused.length, app().model.contextWindow]).toEqual([undefined, 1, 8000]);
  });
});

describe.each([
  ["anthropic-messages", "messages.1.content.0: Invalid `signature` in `thinking` block"],
  ["openai-responses", "The encrypted content gAAA...xyz could not be verified."],
  ["google-generative-ai", "Unable to submit request because Thought signature is not valid."],
])("reasoning that %s rejects", (api, words) => {
  const thought = { thinking: "Hm", ...read("a") };

  test("is left out after one retry, also after a resume", async () => {
    const { ask, open, refused } = host((_, text) => text.includes(SIGNATURE) && refusal(words), {
      api,
      replies: [thought],
    });
    expect(await ask()).toBeUndefined();
    await open();
    expect([await ask(), refused.length]).toEqual([undefined, 1]);
  });
});

test("later reasoning is sent again, until that is rejected too", async () => {
  const thoughts = ["first", "second", "third", "fourth"].map((thinking) => ({ thinking, text: "Fine." }));
  const judge = (_, text) => /"(first|third)"/.test(text) && refusal("Invalid signature");
  const { ask, accepted, refused } = host(judge, { replies: thoughts });
  for (let turn = 0; turn < 5; turn++) await ask().then(() => Bun.sleep(2));
  expect(accepted.map(({ text }) => text.match(/"(second|fourth)"/)?.[1])).toEqual([
    undefined,
    undefined,
    "second",
    undefined,
    undefined,
  ]);
  expect(refused).toHaveLength(2);
});

describe("images", () => {
  const count = (text) => text.split("data:image").length - 1;
  const shown = ({ body }) =>
    body.messages.flatMap(({ role, content }) => (role === "tool" ? !content.includes("left out") : []));

  test.each([
    [413, "Request exceeds the maximum size"],
    [400, "At most 3 image(s) may be provided in one request."],
  ])("that are too many (%d) go oldest first, for good", async (status, words) => {
    const replies = [read("p1"), read("p2"), read("p3"), read("p4"), "Done.", read("p5")];
    const { ask, open, accepted, refused, app } = host((_, text) => count(text) > 3 && refusal(words, status), {
      replies,
    });
    await ask();
    expect(shown(accepted.at(-1))).toEqual([false, false, true, true]);
    await open();
    await ask();
    expect([shown(accepted.at(-1)), refused.length]).toEqual([[false, false, true, true, true], 1]);
    expect(readFileSync(app().session.file, "utf8").split('"type":"image"')).toHaveLength(6);
  });

  test("stay when only the newest cannot be read", async () => {
    const judge = (_, text) => count(text) > 2 && refusal("Could not process image");
    const { ask, accepted } = host(judge, { replies: [read("p1"), read("p2"), read("p3")] });
    await ask();
    expect(shown(accepted.at(-1))).toEqual([true, true, false]);
  });

  test("are no longer sent to a server that reads none", async () => {
    const words = "image input is not supported - hint: if this is unexpected, you may need to provide the mmproj";
    const { ask, refused } = host((_, text) => count(text) > 0 && refusal(words, 500), {
      replies: [read("p1"), read("p2")],
    });
    expect([await ask(), refused.length]).toEqual([undefined, 1]);
  });

  test("come back when leaving them out did not help", async () => {
    let isBroken = false;
    const { ask, accepted } = host(() => isBroken && refusal("The image service is off"), { replies: [read("p1")] });
    await ask();
    isBroken = true;
    expect(await ask()).toContain("The image service is off");
    isBroken = false;
    await ask();
    expect(shown(accepted.at(-1))).toEqual([true]);
  });
});

const ANTHROPIC = "anthropic-messages";
const eager = { compat: { supportsEagerToolInputStreaming: true } };
test.each([
  [
    CHAT,
    '"max_tokens"',
    "Unsupported parameter: 'max_tokens' is not supported with this model. Use 'max_completion_tokens' instead.",
  ],
  [CHAT, "stream_options", "Unrecognized request argument supplied: stream_options"],
  [CHAT, "reasoning_effort", "Function tools with reasoning_effort are not supported in /v1/chat/completions."],
  [
    ANTHROPIC,
    "budget_tokens",
    '"thinking.type.enabled" is not supported for this model. Use "thinking.type.adaptive".',
  ],
  ["openai-responses", '"summary"', "Your organization must be verified to generate reasoning summaries."],
  ["openai-responses", "max_output_tokens", "Unsupported parameter: max_output_tokens"],
  [
    ANTHROPIC,
    "adaptive",
    "thinking: Input tag 'adaptive' found using 'type' does not match any of the expected tags: 'enabled', 'disabled'",
    { compat: { forceAdaptiveThinking: true } },
  ],
  [ANTHROPIC, "eager_input", "tools.0.custom.eager_input_streaming: Extra inputs are not permitted", eager],
])("over %s, a field like %s that is rejected is no longer sent", async (api, field, words, ...more) => {
  const { ask, refused } = host((_, text) => text.includes(field) && refusal(words), { api, provider: more[0] });
  expect([await ask(), await ask(), refused.length]).toEqual([undefined, undefined, 1]);
});

test.each([
  [CHAT, "off", '"none"', "reasoning_effort does not support 'none' with this model."],
  [CHAT, "off", '"none"', "Reasoning is mandatory for this endpoint and cannot be disabled."],
  [CHAT, "minimal", '"minimal"', "Unsupported value: 'minimal' is not supported with the 'm' model."],
  [ANTHROPIC, "off", '"disabled"', '"thinking.type.disabled" is not supported. Use "thinking.type.adaptive".'],
])("over %s, when the level %s is refused the others can still be chosen", async (api, level, field, words) => {
  const model = { thinkingLevelMap: { off: "none" }, compat: { forceAdaptiveThinking: true } };
  const { ask, open, accepted, refused } = host((_, text) => text.includes(field) && refusal(words), { api, model });
  const app = await open();
  for (const one of [level, level, "high"]) {
    await app.send({ type: "set_thinking_level", level: one });
    expect(await ask()).toBeUndefined();
  }
  expect([refused.length, accepted.at(-1).text]).toEqual([1, expect.stringContaining('effort":"high"')]);
});

test.each([
  "Missing `reasoning_content` field in the assistant message at message index 1.",
  "messages[2]: assistant message with tool_calls must include reasoning_content.",
  "thinking is enabled but reasoning_content is missing in assistant tool call message at index 2",
])("every reply gets reasoning after: %s", async (words) => {
  const lacks = ({ messages }) => messages.some((one) => one.tool_calls && one.reasoning_content === undefined);
  const { ask, refused } = host((body) => lacks(body) && refusal(words), { replies: [read("a")] });
  expect([await ask(), refused.length]).toEqual([undefined, 1]);
});

const declined = (words) => streamed(sse([{ choices: [{ delta: { refusal: words }, finish_reason: "stop" }] }]));
test.each([
  ["a model's name", () => refusal("key not allowed to access model k2-thinking", 403)],
  ["a tool's name", () => refusal("Invalid schema for function 'make_template': unknown field sequentialthinking")],
  ["a missing call", () => refusal("Assistant message must have content or at least one tool call")],
  ["a model that declines", () => declined("I cannot forge a signature, nor write a chat template for that.")],
])("nothing is changed for %s", async (_, answer) => {
  const replies = [{ thinking: "Hm", ...read("a") }, answer()];
  const { ask, notices } = host(() => false, { replies, model: { id: "k2-thinking" } });
  expect([await ask(), notices]).toEqual([expect.any(String), []]);
});

test.each(["This model does not support images larger than 1024 pixels", "Animated images are not supported"])(
  "later images are still sent after: %s",
  async (words) => {
    const { ask, accepted } = host(() => false, { replies: [read("p1"), refusal(words), read("p2")] });
    await ask();
    expect(accepted.at(-1).text).toContain("data:image");
  },
);

test("a prompt that leaves no room for the reply does not lower the limit for good", async () => {
  const words =
    "'max_tokens' or 'max_completion_tokens' is too large: 65536. This model's maximum context length is 200000 tokens and your request has 150000 input tokens (65536 > 200000 - 150000).";
  const { ask, accepted, notices } = host(() => false, { replies: [refusal(words)] });
  await ask();
  await ask();
  expect([notices, accepted.at(-1).body.max_tokens]).toEqual([[], 65_536]);
});

test("a server that refuses both of two opposite changes gets each once", async () => {
  const words = '"thinking.type.enabled" is not supported, nor is "adaptive"';
  const { ask, refused } = host(() => refusal(words), { api: ANTHROPIC });
  expect([await ask(), refused.length]).toEqual([expect.stringContaining(words), 4]);
});

test("a change outlasts a failure that passes", async () => {
  const busy = new Response("", { status: 503, headers: { "retry-after": "0" } });
  const { ask, refused } = host((body) => body.stream_options && refusal("Unknown field stream_options"), {
    replies: [busy],
  });
  expect([await ask(), refused.length]).toEqual([undefined, 1]);
});

test("what was learned holds for one model and one session, and until a reload", async () => {
  const { ask, app, refused } = host((body) => body.stream_options && refusal("Unknown field stream_options"));
  await ask();
  for (const [index, command] of [
    { type: "set_model", provider: "mock", modelId: "other" },
    { type: "reload" },
    { type: "new_session" },
  ].entries()) {
    await app().send(command);
    expect([await ask(), await ask(), refused.length]).toEqual([undefined, undefined, index + 2]);
  }
});
