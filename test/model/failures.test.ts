import { expect, test } from "bun:test";
import { retryDelay } from "../../src/core/app/requests.ts";
import { userMessage } from "../../src/index.ts";
import { IMAGE, KEY, mock } from "./harness.ts";
import { chunk, sse, streamed } from "./streams.ts";

const error = (message, more) => ({ error: { message, ...more } });
const failing = (status, body, headers) =>
  mock(
    "openai-completions",
    () => new Response(typeof body === "string" ? body : JSON.stringify(body), { status, headers }),
  );

test.each([
  ["auth", 401, error("Invalid authentication"), "pith login mock"],
  [
    "auth",
    400,
    error("API key not valid. Please pass a valid API key.", { status: "INVALID_ARGUMENT" }),
    "API key not valid",
  ],
  [
    "auth",
    400,
    { code: "Client specified an invalid argument", error: "Incorrect API key provided" },
    "Incorrect API key",
  ],
  ["rateLimit", 429, error("Rate limit reached: 30000 tokens per min. Reduce the length of the messages"), "Wait"],
  ["rateLimit", 429, [error("You exceeded your current quota, please check your plan and billing details.")], "quota"],
  ["refused", 429, error("You exceeded your current quota", { code: "insufficient_quota" }), "Add credit"],
  ["refused", 429, error("Usage limit reached for 5 hour", { code: "1308" }), "Usage limit"],
  ["refused", 400, error("Your credit balance is too low"), "Add credit"],
  ["overflow", 400, error("prompt is too long: 210000 tokens > 200000 maximum"), "/compact"],
  ["overflow", 400, error("Your input exceeds the context window of this model"), "/compact"],
  ["overflow", 400, error("The input token count (1200000) exceeds the maximum number of tokens allowed"), "/compact"],
  ["overflow", 400, { object: "error", message: "This model's maximum context length is 8192 tokens" }, "8192"],
  ["overflow", 400, error("request (9000 tokens) exceeds the available context size (8192 tokens)"), "/compact"],
  ["overflow", 400, { error: "the prompt is longer than the context length currently available" }, "/compact"],
  ["overflow", 413, "", "/compact"],
  ...[
    "Input is too long for requested model.",
    "Prompt too long",
    "Prompt exceeds max length",
    "Input length 9000 exceeds the maximum allowed input length of 8000 tokens.",
    "The input (9000 tokens) is longer than the model's context length (8000 tokens).",
    "prompt token count of 9000 exceeds the limit of 8000",
    "invalid params, context window exceeds limit",
    "Your request exceeded model token limit: 8000",
    "Prompt has 9000 tokens, but the configured context size is 8000 tokens",
    "Range of input length should be [1, 8000]",
    "Context size has been exceeded.",
    "The number of tokens to keep from the initial prompt is greater than the context length",
    "Input validation error: `inputs` tokens + `max_new_tokens` must be at most 8000",
    // No host is known to say these three.
    "Your conversation has grown too large",
    "The messages do not fit in the context of this deployment",
    "Sequence overflows the model's context",
  ].map((words) => ["overflow", 400, error(words), "/compact"]),
  [
    "overflow",
    429,
    error("Request too large for m on tokens per min (TPM): Limit 30000, Requested 31538."),
    "your plan",
  ],
  ["rateLimit", 400, error("Too many tokens, please wait before trying again."), "Wait"],
  ["refused", 400, error("tools[0].function.description: string too long"), "pith doctor"],
  ["refused", 403, error("Country, region, or territory not supported"), "from where you are"],
  ["refused", 403, "<html><title>Blocked by policy</title></html>", "firewall"],
  ["auth", 403, { message: "The security token included in the request is expired" }, "pith login"],
  ["refused", 429, error("Limit reached", { code: "subscription_sharing_usage_limit_exceeded" }), "settings/usage"],
  ["refused", 403, error("No", { code: "subscription_sharing_user_not_eligible" }), "Use an API key"],
  ["network", 403, error("Later", { code: "subscription_sharing_user_unavailable" }), "Try again"],
  ["network", 529, error("Overloaded"), "Try again"],
  ["network", 502, "<html><head><title>502 Bad Gateway</title></head><body>…</body></html>", "502 Bad Gateway"],
  ["network", 408, "", "Try again"],
  ["refused", 400, error("Unknown parameter: foo"), "Unknown parameter: foo."],
  [
    "refused",
    400,
    error("Provider returned error", { metadata: { raw: JSON.stringify(error("Bad schema")) } }),
    "Bad schema",
  ],
  ["refused", 422, { detail: [{ loc: ["body"], msg: "Extra inputs are not permitted" }] }, "Extra inputs"],
  ["refused", 422, { detail: [{ msg: "Bad role", input: "// on a rate limit, or an invalid API key" }] }, "Bad role"],
  ["refused", 404, error("No such model\u001b]0;title\u0007"), 'model id "m"'],
])("%s: status %d with %j is a sentence with a next step", async (kind, status, body, words) => {
  const { ask, requests } = failing(status, body);
  const reply = await ask();
  expect(reply).toMatchObject({ stopReason: "error", failure: { kind } });
  expect(reply.errorMessage).toContain(words);
  expect(reply.errorMessage).toMatch(/^[^{<\u001b\n]+\.$/);
  expect(retryDelay(reply.failure, 1) !== undefined).toBe(kind === "network" || kind === "rateLimit");
  expect(requests).toHaveLength(1);
});

test.each([
  [400, error("Could not process image")],
  [500, error("image input is not supported - hint: provide the mmproj")],
  [413, error("Request exceeds the maximum size", { type: "request_too_large" })],
])("status %d with %j blames the images only when there are some", async (status, body) => {
  const { ask } = failing(status, body);
  expect((await ask({ messages: [userMessage([IMAGE])] })).failure.kind).toBe("image");
  expect((await ask()).failure.kind).not.toBe("image");
});

test("an error under status 200 is a failure, as a body, in a stream or after the finish reason", async () => {
  const json = failing(200, error("Too many requests", { code: 429 }), { "content-type": "application/json" });
  expect((await json.ask()).failure.kind).toBe("rateLimit");
  const late = () => streamed(sse([chunk({ content: "Hi" }, "stop"), error("Upstream died", { code: 502 }), "[DONE]"]));
  expect((await mock("openai-completions", late).ask()).failure.kind).toBe("network");
  const page = failing(200, "<html></html>", { "content-type": "text/html" });
  expect((await page.ask()).errorMessage).toContain("Check the baseUrl");
});

test.each([
  ["openai-completions", chunk({}, "content_filter"), "refused"],
  ["openai-completions", chunk({ refusal: "I cannot help" }, "stop"), "refused"],
  ["openai-completions", chunk({}, "network_error"), "network"],
  ["anthropic-messages", { type: "message_delta", delta: { stop_reason: "refusal" } }, "refused"],
  [
    "anthropic-messages",
    { type: "message_delta", delta: { stop_reason: "model_context_window_exceeded" } },
    "overflow",
  ],
  [
    "openai-responses",
    { type: "response.incomplete", response: { incomplete_details: { reason: "content_filter" } } },
    "refused",
  ],
  ["openai-responses", { type: "response.failed", response: error("Oops", { code: "server_error" }) }, "network"],
  ["openai-responses", { type: "error", code: "context_length_exceeded", message: "Too long" }, "overflow"],
  ["google-generative-ai", { promptFeedback: { blockReason: "PROHIBITED_CONTENT" } }, "refused"],
  ["google-generative-ai", { candidates: [{ finishReason: "MALFORMED_FUNCTION_CALL" }] }, "network"],
])("%s ending in %j fails as %s", async (api, event, kind) => {
  expect((await mock(api, () => streamed(sse([event]))).ask()).failure).toEqual({ kind });
});

test("a key that the server quotes stays out of the message", async () => {
  expect((await failing(401, error(`Bad key ${KEY}`)).ask()).errorMessage).toMatch(/Bad key \[masked key \w+\]\./);
});

test("a server that is not running is named", async () => {
  const { ask, stop, origin } = mock("openai-completions");
  await stop();
  const reply = await ask();
  expect(reply.failure.kind).toBe("network");
  expect(reply.errorMessage).toContain(new URL(origin).host);
});

test.each([
  [{ "retry-after": "7" }, 7000, 7000],
  [{ "retry-after": "7", "retry-after-ms": "120" }, 120, 120],
  [{ "retry-after": "86400" }, 60_000, 60_000],
  [{ "retry-after": "Fri, 01 Jan 2100 00:00:00 GMT" }, 60_000, 60_000],
  [{ "retry-after": "Mon, 01 Jan 2001 00:00:00 GMT" }, 375, 500],
  [{ "retry-after": "soon" }, 375, 500],
  [{ "retry-after": "-5" }, 375, 500],
  [{ "retry-after": "Infinity" }, 375, 500],
])("a 429 with %j waits from %d to %d ms", async (headers, least, most) => {
  expect(retryDelay((await failing(429, "", headers).ask()).failure, 1)).toBeWithin(least, most + 1);
});

test("Gemini's wait is read from the body, and x-should-retry is obeyed", async () => {
  const gemini = error("Quota exceeded", { details: [{ retryDelay: "48s" }] });
  expect((await failing(429, gemini).ask()).failure).toEqual({ kind: "rateLimit", delayMs: 48_000 });
  expect((await failing(500, "", { "x-should-retry": "false" }).ask()).failure.kind).toBe("refused");
  expect((await failing(400, "", { "x-should-retry": "true" }).ask()).failure.kind).toBe("network");
});

test("the five retries of a rate limit outlast a minute, and a wait in the server's words is obeyed", async () => {
  const delays = [1, 2, 3, 4, 5].map((attempt) => retryDelay({ kind: "rateLimit" }, attempt));
  expect(delays.reduce((sum, delay) => sum + delay)).toBeGreaterThan(60_000);
  const groq = error("Rate limit reached: Limit 5000, Used 5747, Requested 4251. Please try again in 59.5s.");
  expect((await failing(429, groq).ask()).failure).toEqual({ kind: "rateLimit", delayMs: 59_500 });
});

test.each([
  ["a line", 200, "text/event-stream", "x", "over 32 MB"],
  ["an event", 200, "text/event-stream", `data: ${"x".repeat(1017)}\n`, "over 32 MB"],
  ["a JSON body", 200, "application/json", "x", "over 32 MB"],
  ["an error", 400, "text/plain", "x", "(400): xxx"],
])("%s that never ends is given up", async (_, status, type, text, words) => {
  const bytes = Buffer.alloc(1 << 20, text);
  const body = () => new ReadableStream({ pull: (stream) => Bun.sleep(0).then(() => stream.enqueue(bytes)) });
  const reply = await mock(
    "openai-completions",
    () => new Response(body(), { status, headers: { "content-type": type } }),
  ).ask();
  expect(reply).toMatchObject({ failure: { kind: "refused" }, errorMessage: expect.stringContaining(words) });
});

test("backoff doubles up to eight seconds", () => {
  expect(retryDelay({ kind: "network" }, 3)).toBeWithin(1500, 2001);
  expect(retryDelay({ kind: "network" }, 2000)).toBeWithin(6000, 8001);
});

test.each([
  ["only the event's name", 'event: error\ndata: {"message":"Model unloaded."}\n\n'],
  ["only the event's name, and is plain text", "event: error\ndata: Model unloaded.\n\n"],
  ["only its `object`", sse([{ object: "error", message: "Model unloaded.", code: 400 }, "[DONE]"])],
])("an error in a stream is reported in its own words when it is marked by %s", async (_, body) => {
  const reply = await mock("openai-completions", () => streamed(sse([chunk({ content: "Hi" })]) + body)).ask();
  expect(reply).toMatchObject({ stopReason: "error", errorMessage: expect.stringContaining("Model unloaded") });
});

test("a 404 shows the whole address that was asked, so that a wrong baseUrl is plain to see", async () => {
  const { ask, origin } = failing(404, "Not found");
  expect((await ask()).errorMessage).toContain(`${origin}/v1/chat/completions.`);
});

test("a secret header that the server quotes stays out of the message", async () => {
  const quoting = ({ headers }) => Response.json(error(`Bad ${headers["x-gateway-token"]}`), { status: 401 });
  const setUp = { provider: { headers: { "X-Gateway-Token": "Bearer $TOKEN" } }, env: { TOKEN: "made-up-token" } };
  expect((await mock("openai-completions", quoting, setUp).ask()).errorMessage).toMatch(
    /Bad Bearer \[masked key \w+\]\./,
  );
});

test("a rejected key is named by where it came from, since a stored one hides the others", async () => {
  const files = { "auth.json": { mock: { type: "api_key", key: "stale" } } };
  const reply = await mock("openai-completions", () => new Response("", { status: 401 }), { files }).ask();
  expect(reply.errorMessage).toContain("your key from auth.json");
});
