// Choosing and switching models, as users of the compiled binary meet it.

import { expect, test } from "bun:test";
import { chmodSync } from "node:fs";
import { join } from "node:path";
import { isWatchedFromOutside } from "../sandbox/support.ts";
import { workspace } from "../support/pith.ts";
import { rpcClient } from "../support/rpc.ts";
import { afterTest, until } from "../support/scratch.ts";
import { KEY, server } from "./harness.ts";
import { llamaCpp, ollama, serverWith } from "./local-servers.ts";
import { APIS, replyAs } from "./streams.ts";

const CHAT = "openai-completions";
const LONG = "A sentence of ordinary words. ".repeat(500);
const configured = (providers, more = {}) =>
  workspace({ ...more, config: { "models.json": { providers }, ...more.config } });

/** One provider for each protocol, named after it. Each calls `bash` once, then answers with its name. */
function everyProtocol() {
  const servers = {};
  const providers = {};
  for (const api of APIS) {
    const calling = { thinking: "Hm", calls: [{ name: "bash", args: { command: `echo ran-$((1+1))-${api}` } }] };
    servers[api] = server(({ number }) => replyAs(api, number === 0 ? calling : api));
    providers[api] = {
      api,
      baseUrl: servers[api].origin,
      models: [{ id: "m", reasoning: true, contextWindow: 50_000 }],
    };
  }
  return { ...configured(providers), servers };
}

test("one session goes through every protocol, and resumes with its last model and level", async () => {
  const { run, servers } = everyProtocol();
  for (const api of APIS.toReversed()) {
    expect(await run(["-c", "-p", "Go", "--model", `${api}/m:high`])).toMatchObject({ code: 0, stdout: `${api}\n` });
  }
  for (const api of APIS) expect(servers[CHAT].requests[1].text).toContain(`ran-2-${api}`);
  await run(["-c", "-p", "Go", "--model", "openai-responses/m"]);
  expect((await run(["-c", "-p", "Go"])).stdout).toBe("openai-responses\n");
  expect(servers["openai-responses"].requests.at(-1).body.reasoning.effort).toBe("high");
});

test("a switch made while a reply streams is the model that the session resumes with", async () => {
  const held = Promise.withResolvers();
  const other = server(() => replyAs(CHAT, "Other"));
  const slow = server(() => held.promise.then(() => replyAs(CHAT, "Slow")));
  const models = [{ id: "m" }];
  const space = configured({ slow: { baseUrl: slow.origin, models }, other: { baseUrl: other.origin, models } });
  const rpc = rpcClient(space);
  await rpc.send({ type: "prompt", message: "Go" });
  await until(() => slow.requests.length > 0, "the request");
  await rpc.send({ type: "set_model", provider: "other", modelId: "m" });
  held.resolve();
  await rpc.next("agent_end");
  rpc.child.stdin.end();
  await rpc.child.exited;
  expect((await space.run(["-c", "-p", "Go"])).stdout).toBe("Other\n");
});

test("the model and thinking commands answer as Pi's do", async () => {
  const rpc = rpcClient(everyProtocol());
  const data = async (type, more) => (await rpc.send({ type, ...more })).data;
  expect((await data("get_available_models")).models.map((model) => model.provider)).toEqual(APIS);
  expect(await data("cycle_model")).toMatchObject({
    model: { provider: APIS[1] },
    thinkingLevel: "medium",
    isScoped: false,
  });
  expect(await data("cycle_thinking_level")).toEqual({ level: "high" });
  expect(await data("set_model", { provider: CHAT, modelId: "m" })).toMatchObject({ provider: CHAT, id: "m" });
  expect(await data("get_available_thinking_levels")).toEqual({ levels: ["off", "minimal", "low", "medium", "high"] });
  await data("prompt", { message: "/model anthropic" });
  await data("prompt", { message: "/thinking low" });
  expect(await data("get_state")).toMatchObject({ thinkingLevel: "low", messageCount: 0 });
  await data("set_thinking_level", { level: "max" });
  expect(await data("get_state")).toMatchObject({ model: { provider: "anthropic-messages" }, thinkingLevel: "high" });
  expect((await rpc.send({ type: "set_model", provider: "xai", modelId: "grok-4.7" })).error).toContain("XAI_API_KEY");
  expect((await rpc.send({ type: "set_model", provider: "nobody", modelId: "m" })).error).toContain("no provider");
});

test.each([
  [[], "pith login"],
  [["--model", "sonnet"], "set ANTHROPIC_API_KEY"],
  [["--model", "ollama/coder"], "No ollama server answers"],
  [["--model", "nonsense"], "--list-models"],
])("with nothing set up, %j says what to do", async (args, words) => {
  const { code, stdout, stderr } = await configured({}).run(["-p", "Hello", ...args]);
  expect([code, stdout]).toEqual([1, ""]);
  expect(stderr).toContain(words);
});

test("a local default that is down is never replaced by a model elsewhere", async () => {
  const space = workspace({
    script: ["Hi"],
    config: { "settings.json": { defaultProvider: "ollama", defaultModel: "coder" } },
  });
  expect(await space.run(["-p", "Hello"])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("No ollama server"),
  });
  expect(space.requests).toEqual([]);
});

test("a stalled stream is asked for again, and the call of a cut one never runs", async () => {
  const script = [{ text: "Thinking it over", hold: new Promise(() => {}) }, "Done"];
  const stalled = workspace({ script, config: { "settings.json": { retry: { stallTimeoutMs: 50 } } } });
  expect((await stalled.run(["-p", "Go"])).stdout).toBe("Done\n");

  const whole = await replyAs(CHAT, { calls: [{ name: "write", args: { path: "made", content: "x" } }] }).text();
  const cut = whole.split("\n\n").slice(0, -4).join("\n\n");
  const space = workspace({ script: [new Response(cut), "Done"] });
  expect((await space.run(["-p", "Go"])).stdout).toBe("Done\n");
  expect(await Bun.file(join(space.cwd, "made")).exists()).toBe(false);
});

test("HTTP_PROXY carries requests for other hosts, and never those for loopback", async () => {
  const proxy = server(() => replyAs(CHAT, "Proxied"));
  const near = server(() => replyAs(CHAT, "Direct"));
  const providers = { far: { baseUrl: "http://models.invalid/v1" }, near: { baseUrl: near.origin } };
  const { run } = configured(providers, { env: { HTTP_PROXY: proxy.origin } });
  expect((await run(["-p", "Hello", "--model", "far/m"])).stdout).toBe("Proxied\n");
  expect((await run(["-p", "Hello", "--model", "near/m"])).stdout).toBe("Direct\n");
});

test.each(["http", "https"])("a proxy that wants a password for %s is named, and asked only once", async (scheme) => {
  let asked = 0;
  const data = (socket) => {
    asked++;
    socket.end("HTTP/1.1 407 Proxy Authentication Required\r\ncontent-length: 0\r\n\r\n");
  };
  const proxy = Bun.listen({ hostname: "127.0.0.1", port: 0, socket: { data } });
  afterTest(() => proxy.stop(true));
  const env = { ALL_PROXY: `http://127.0.0.1:${proxy.port}` };
  const { run } = configured({ far: { baseUrl: `${scheme}://models.invalid/v1` } }, { env });
  expect((await run(["-p", "Hello", "--model", "far/m"])).stderr).toMatch(/Your proxy .*407.*PASSWORD/);
  expect(asked).toBe(1);
});

test("a SOCKS proxy is reported as one that pith cannot use", async () => {
  const env = { HTTPS_PROXY: server(() => {}).origin.replace("http", "socks5") };
  const { run } = configured({ far: { baseUrl: "https://models.invalid/v1" } }, { env });
  expect((await run(["-p", "Hello", "--model", "far/m"])).stderr).toMatch(/^pith: A SOCKS proxy.*\n$/);
  expect((await run(["doctor"])).stdout).toMatch(/problem +proxy .*SOCKS/);
});

test.each([
  ["ollama", "Short", 128_000],
  ["mine", LONG, undefined],
])(
  "Ollama set up through /v1 as %s gets a real window before anything could be cut",
  async (name, prompt, contextWindow) => {
    const served = ollama();
    await configured({ [name]: { baseUrl: `${served.origin}/v1`, models: [{ id: "coder", contextWindow }] } }).run([
      "-p",
      prompt,
    ]);
    expect(served.requests.at(-1)).toMatchObject({
      path: "/api/chat",
      body: { truncate: false, options: { num_ctx: 32_768 } },
    });
  },
);

test("a short run with a known model sends nothing but its request", async () => {
  const served = llamaCpp();
  const env = { PITH_LOCAL_SERVERS: served.origin };
  await configured({ mine: { baseUrl: `${served.origin}/v1`, models: [{ id: "m" }] } }, { env }).run(["-p", "Short"]);
  expect(served.requests.map(({ path }) => path)).toEqual(["/v1/chat/completions"]);
});

test("a server that reads far less than it was sent is reported, and its loaded window is used", async () => {
  const served = llamaCpp(8192, {
    "/v1/chat/completions": () => replyAs(CHAT, { text: "Hi", usage: { input: 1000 } }),
  });
  const rpc = rpcClient(
    configured({ mine: { baseUrl: `${served.origin}/v1`, models: [{ id: "m", contextWindow: 128_000 }] } }),
  );
  await rpc.send({ type: "prompt", message: LONG });
  expect((await rpc.next((record) => record.method === "notify")).message).toContain("read only 1000");
  await rpc.next("agent_settled");
  expect((await rpc.send({ type: "get_state" })).data.model.contextWindow).toBe(8192);
});

test("a single-slot server gets one request at a time, summaries included", async () => {
  let open = 0;
  let most = 0;
  const calling = { calls: [{ name: "bash", args: { command: "yes words $$ | head -300" } }] };
  async function answer({ body, number }) {
    most = Math.max(most, ++open);
    await new Promise(setImmediate);
    open--;
    return replyAs(CHAT, {
      ...(body.tools && number < 24 ? calling : { text: "Words" }),
      usage: { input: 0, output: 0 },
    });
  }
  const served = llamaCpp(8192, { "/v1/chat/completions": answer });
  const { stdout } = await configured({}, { env: { PITH_LOCAL_SERVERS: served.origin } }).run(["--mode", "json", "Go"]);
  expect(stdout).toContain('"compaction_end"');
  expect(most).toBe(1);
});

test("--list-models shows what can be used, or else the catalog", async () => {
  const env = { XAI_API_KEY: KEY, PITH_LOCAL_SERVERS: llamaCpp().origin };
  const { stdout } = await workspace({ env }).run(["--list-models"]);
  expect(stdout).toMatch(/mock\/m .*xai\/grok-4.7 +500000 .*llama.cpp\/coder.gguf +8192 /s);
  expect(stdout).not.toContain("claude");
  const searched = await workspace().run(["--list-models", "opus"]);
  expect(searched).toMatchObject({
    stdout: expect.stringContaining("claude-opus-5-6"),
    stderr: expect.stringContaining("pith login"),
  });
});

test.skipIf(isWatchedFromOutside)("doctor says what it found, and shows no secret", async () => {
  const env = {
    XAI_API_KEY: KEY,
    PITH_LOCAL_SERVERS: llamaCpp(4096).origin,
    HTTPS_PROXY: "http://me:password@proxy.invalid",
  };
  const { stdout, code } = await workspace({ env }).run(["doctor"]);
  expect(code).toBe(0);
  for (const words of ["key from XAI_API_KEY", "4096 tokens", "HTTPS_PROXY", /default model +mock\/m/])
    expect(stdout).toMatch(words);
  expect(stdout).not.toMatch(/made-up|password/);
});

test("doctor names each problem", async () => {
  const gone = serverWith({});
  await gone.stop();
  const models = [{ id: "m" }];
  const providers = {
    down: { baseUrl: gone.origin, models },
    unset: { baseUrl: gone.origin, apiKey: "$NOPE", models },
  };
  const space = configured(providers, {
    config: {
      "auth.json": { xai: { key: "!exit 4" }, groq: { apiKey: KEY }, gemini: KEY },
      "settings.json": { retyr: 1 },
    },
  });
  chmodSync(join(space.home, "auth.json"), 0o644);
  const { stdout, code } = await space.run(["doctor"]);
  expect(code).toBe(1);
  for (const words of ["retyr", "chmod 600", "server is running", "NOPE", "exit code 4", '"groq" holds no "key"'])
    expect(stdout).toMatch(new RegExp(`problem .*${words}`));
  expect(stdout).toContain('"gemini" is not the name of a provider');
  expect((await workspace({ config: { "models.json": "{oops" } }).run(["doctor"])).stdout).toMatch(
    /problem +models.json .*not valid JSON/,
  );
});

test.each(["localhost:4000", "127.0.0.1:4000"])(
  "%s in a vendor's address variable is named, and spoils no other",
  async (address) => {
    const { run } = workspace({ script: ["Hi"], env: { ANTHROPIC_API_KEY: KEY, ANTHROPIC_BASE_URL: address } });
    expect((await run(["-p", "Go", "--model", "opus"])).stderr).toContain("https://. Check ANTHROPIC_BASE_URL.");
    expect((await run(["doctor"])).stdout).toMatch(/problem +anthropic .*ANTHROPIC_BASE_URL/);
    expect(await run(["--list-models"])).toMatchObject({ code: 0, stdout: expect.stringContaining("mock/m") });
  },
);

test("a name that is no exact id says what it chose, and an exact one says nothing", async () => {
  const { run } = workspace({ script: () => "Hi", model: { id: "coder-large" } });
  expect((await run(["-p", "Go", "--model", "large"])).stderr).toBe('pith: Using mock/coder-large for "large".\n');
  expect((await run(["-p", "Go", "--model", "coder-large:off"])).stderr).toBe("");
});

test("reasoning that ends in a lone closing tag is not printed as the answer", async () => {
  const { run } = workspace({ script: ["The user greets me.\n</think>\n\nHello."] });
  expect((await run(["-p", "Hi"])).stdout).toBe("Hello.\n");
});

test("under a template that drops the system prompt after a result, the user's first message holds it", async () => {
  const chat_template = "{%- if loop.last and system_message is defined %}";
  const replies = [{ calls: [{ name: "read", args: { path: "a" } }] }, "Done"];
  const served = llamaCpp(8192, {
    "/props": { default_generation_settings: { n_ctx: 8192 }, chat_template },
    "/v1/chat/completions": () => replyAs(CHAT, replies.shift()),
  });
  const files = { a: "A", "AGENTS.md": "House rules" };
  await configured({}, { files, env: { PITH_LOCAL_SERVERS: served.origin } }).run(["-p", "Go on"]);
  const { messages } = served.requests.at(-1).body;
  expect(messages.map(({ role }) => role)).toEqual(["user", "assistant", "tool"]);
  expect(messages[0].content).toMatch(/House rules.*Go on/s);
});

test("a llama.cpp template that shows no tools is pointed out, at the start and by doctor", async () => {
  const props = { default_generation_settings: { n_ctx: 8192 }, chat_template_caps: { supports_tools: false } };
  const { run } = configured({}, { env: { PITH_LOCAL_SERVERS: llamaCpp(8192, { "/props": props }).origin } });
  expect(await run(["-p", "Go"])).toMatchObject({ stdout: "Hi\n", stderr: expect.stringContaining("shows no tools") });
  expect((await run(["doctor"])).stdout).toContain("shows no tools");
});
