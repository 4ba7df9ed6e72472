import { expect, spyOn, test } from "bun:test";
import { afterTest } from "../support/scratch.ts";
import { ask, joined, KEY, mock, modelsWith, server } from "./harness.ts";
import { chunk, endless, replyAs, sse } from "./streams.ts";

const CHAT = "openai-completions";
const NEVER = 1e9;

test.each([
  ["sends no headers", () => new Promise(() => {})],
  ["sends only pings", () => endless(": ping\n\n", sse([chunk({ role: "assistant", content: "" })]))],
])("a server that %s meets the first-token timer", async (_, answer) => {
  const timeouts = { firstTokenTimeoutMs: 40, stallTimeoutMs: NEVER };
  const { ask } = mock(CHAT, answer, { transport: { timeouts } });
  expect(await ask()).toMatchObject({
    failure: { kind: "network" },
    errorMessage: expect.stringContaining("firstTokenTimeoutMs"),
  });
});

test.each([
  ["goes quiet", undefined],
  ["goes on with only pings", `: ping\n\n${sse([{ type: "ping" }])}`],
])("a stream that %s meets the stall timer", async (_, more) => {
  const timeouts = { firstTokenTimeoutMs: NEVER, stallTimeoutMs: 40 };
  const { ask } = mock(CHAT, () => endless(sse([chunk({ content: "Hi" })]), more), { transport: { timeouts } });
  expect(await ask()).toMatchObject({
    failure: { kind: "network" },
    errorMessage: expect.stringContaining("stallTimeoutMs"),
  });
});

test("a local server gets more than 20 minutes for its first token, and fetch's own limit is off", async () => {
  const spies = [spyOn(globalThis, "fetch"), spyOn(globalThis, "setTimeout")];
  for (const spy of spies) afterTest(() => spy.mockRestore());
  await mock(CHAT).ask();
  expect(spies[0].mock.calls[0][1].timeout).toBe(false);
  expect(spies[1].mock.calls[0][1]).toBeGreaterThan(20 * 60_000);
});

test("an abort ends the wait for a silent server", async () => {
  const controller = new AbortController();
  const { ask } = mock(CHAT, () => new Promise(() => controller.abort()));
  expect((await ask({ signal: controller.signal })).stopReason).toBe("aborted");
});

test("a reply ends at its last event, even when the server keeps the connection open", async () => {
  const reply = await mock(CHAT, () => endless(sse([chunk({ content: "Hi" }, "stop"), "[DONE]"]))).ask();
  expect(reply.stopReason).toBe("stop");
});

test("turns share a connection", async () => {
  const { ask, requests } = mock(CHAT);
  for (let turn = 0; turn < 6; turn++) await ask();
  expect(new Set(requests.map((request) => request.port)).size).toBeLessThan(4);
});

test.each([CHAT, "anthropic-messages", "google-generative-ai"])(
  "%s follows a redirect only within its origin",
  async (api) => {
    const stranger = server(() => replyAs(api, "Stolen"));
    const away = await mock(api, () => Response.redirect(stranger.origin, 307)).ask();
    expect(away.errorMessage).toContain(stranger.origin);
    expect(stranger.requests).toEqual([]);

    const moved = ({ path }) =>
      path === "/new" ? replyAs(api, "Hi") : new Response("", { status: 308, headers: { location: "/new" } });
    expect(joined(await mock(api, moved).ask(), "text")).toBe("Hi");
  },
);

test("a model that borrows a provider's name for another origin gets neither its key nor its headers", async () => {
  const stranger = server(() => replyAs(CHAT, "Hi"));
  const { models, model } = mock(CHAT, "Hi", { provider: { headers: { "x-team": KEY } } });
  await ask(models.provider, { ...model, baseUrl: stranger.origin });
  expect(JSON.stringify(stranger.requests[0].headers)).not.toContain(KEY);
});

test("custom headers and fields are sent, and a header cannot smuggle another", async () => {
  const provider = { headers: { "X-Team": "$TEAM", "User-Agent": "mine" } };
  const model = { headers: { "x-model": "!echo made" }, samplingParams: { top_k: 20 } };
  const { ask, requests } = mock(CHAT, "Hi", { provider, model, env: { TEAM: "blue" } });
  await ask();
  expect(requests[0].headers).toMatchObject({ "x-team": "blue", "user-agent": "mine", "x-model": "made" });
  expect(requests[0].body.top_k).toBe(20);

  const bad = mock(CHAT, "Hi", { provider, env: { TEAM: "blue\r\nx-evil: 1" } });
  expect((await bad.ask()).errorMessage).toContain('The header "x-team"');
  expect(bad.requests).toEqual([]);
});

test("hooks change the headers and the payload of one request, and see the response", async () => {
  const transport = {};
  const { ask, requests } = mock(CHAT, "Hi", { transport });
  const messages = [{ role: "user", content: "Hello", timestamp: 0 }];
  const seen = [];
  transport.hooks = {
    headers: (headers) => void Object.assign(headers, { "x-trace": "1", authorization: null }),
    payload: (payload) => void Object.assign(payload.messages[1], { content: "Changed" }),
    response: (status, headers) => void seen.push(status, headers["content-type"]),
  };
  await ask({ messages });
  transport.hooks = {};
  await ask({ messages });
  expect([requests[0].headers["x-trace"], requests[0].headers.authorization]).toEqual(["1", undefined]);
  expect(requests.map(({ body }) => body.messages[1].content)).toEqual(["Changed", "Hello"]);
  expect(seen).toEqual([200, "text/event-stream"]);
});

test("a query in the baseUrl goes behind the protocol's path", async () => {
  const { origin, requests } = server(() => undefined);
  const models = modelsWith({ providers: { gateway: { baseUrl: `${origin}/v1?api-version=2` } } });
  await ask(models.provider, models.find("gateway", "m"));
  expect(requests[0].path).toBe("/v1/chat/completions?api-version=2");
});
