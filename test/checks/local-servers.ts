// Runs the compiled binary against the real llama-server and `ollama serve`, on their usual ports, with nothing
// configured. It moves into a network namespace of its own first (Linux), so it never meets a server of yours.
//
// The two need a folder each: in one, Ollama loads llama.cpp's libraries and crashes.
//
//   micromamba create -p /tmp/llama -c conda-forge llama.cpp
//   micromamba create -p /tmp/ollama -c conda-forge ollama
//   bun test/checks/local-servers.ts /tmp/llama/bin/llama-server /tmp/ollama/bin/ollama

import { equal, match, ok } from "node:assert/strict";
import { join } from "node:path";
import { binary } from "../support/pith.ts";
import { afterTest, cleanUp, scratch, until, writeFiles } from "../support/scratch.ts";
import { tinyGguf } from "./tiny-gguf.ts";

const [llamaServer, ollamaProgram, inside] = process.argv.slice(2);
if (!ollamaProgram) throw new Error("Give the paths of llama-server and ollama.");
const pith = binary();
if (inside !== "--inside") {
  const again = [process.execPath, import.meta.path, llamaServer, ollamaProgram, "--inside"];
  const isolated = ["unshare", "-rn", "sh", "-c", 'ip link set lo up && exec "$@"', "sh", ...again];
  process.exit(Bun.spawnSync(isolated, { stdio: ["ignore", "inherit", "inherit"] }).exitCode);
}

const OLLAMA = "http://127.0.0.1:11434";
const OLLAMA_TEMPLATE = `<|im_start|>system
{{ .System }}{{ range .Tools }}{{ . }}{{ end }}<|im_end|>
{{ range .Messages }}{{ if ne .Role "system" }}<|im_start|>{{ .Role }}
{{ .Content }}{{ if .ToolCalls }}<tool_call>{{ range .ToolCalls }}{"name": "{{ .Function.Name }}", "arguments": {{ .Function.Arguments }}}{{ end }}</tool_call>{{ end }}<|im_end|>
{{ end }}{{ end }}<|im_start|>assistant
`;
const CALL = '<tool_call>\n{"name": "read", "arguments": {"path": "a.txt"}}\n</tool_call>';
const SUMMARY = "The user keeps writing about a fox.";
const prose = (bytes) => "the quick brown fox jumps over the lazy dog ".repeat(bytes / 44);
const promptOf = ({ usage }) => usage.input + usage.cacheRead;

async function serve(command, env, health) {
  const child = Bun.spawn(command, { env: { PATH: process.env.PATH, ...env }, stdout: "ignore", stderr: "ignore" });
  afterTest(() => {
    child.kill();
    return child.exited;
  });
  await until(
    () =>
      fetch(health).then(
        (response) => response.ok,
        () => false,
      ),
    `${command[0]} starts`,
  );
}

/** A user with an empty home. Random weights never stop talking, so replies are kept short. */
function user(provider, id, config = { modelOverrides: { [id]: { maxTokens: 24 } } }) {
  const HOME = scratch({ ".pith/models.json": { providers: { [provider]: config } } });
  const cwd = scratch();
  async function run(args, stdin = "") {
    const options = { cwd, env: { PATH: process.env.PATH, HOME }, stdin: Buffer.from(stdin), stderr: "pipe" };
    const child = Bun.spawn([pith, ...args], options);
    const [stdout, stderr, code] = await Promise.all([child.stdout.text(), child.stderr.text(), child.exited]);
    return { stdout, stderr, code };
  }
  async function say(text, ...args) {
    const { stdout, ...rest } = await run(["--mode", "json", ...args], text);
    const events = Bun.JSONL.parse(stdout);
    const replies = events.flatMap((e) =>
      e.type === "message_end" && e.message.role === "assistant" ? e.message : [],
    );
    return { ...rest, events, replies, reply: replies.at(-1) };
  }
  return { run, say, cwd };
}

async function check(name, body) {
  try {
    console.log(`ok    ${name}${await body().then((seen) => (seen ? `: ${seen}` : ""))}`);
  } catch (error) {
    console.log(`FAIL  ${name}: ${error.message}`);
    process.exitCode = 1;
  }
}

/** A session in which another vendor's model made two calls, one of them never answered. */
function sessionWithCalls(cwd) {
  const call = (id) => ({ type: "toolCall", id, name: "read", arguments: { path: "a\ud83d.txt" } });
  const usage = { input: 0, output: 0, cacheRead: 0, cacheWrite: 0, totalTokens: 0, cost: { total: 0 } };
  const origin = { api: "anthropic-messages", provider: "anthropic", model: "x", usage, stopReason: "toolUse" };
  const messages = [
    { role: "user", content: "Read both" },
    {
      role: "assistant",
      content: [{ type: "thinking", thinking: "Hm", thinkingSignature: "s" }, call("a"), call("b")],
      ...origin,
    },
    {
      role: "toolResult",
      toolCallId: "a",
      toolName: "read",
      content: [{ type: "text", text: "Text" }],
      isError: false,
    },
  ];
  const timestamp = new Date().toISOString();
  const entries = messages.map((message, index) => {
    return {
      type: "message",
      id: `e${index}`,
      parentId: index ? `e${index - 1}` : null,
      timestamp,
      message: { ...message, timestamp: 0 },
    };
  });
  const lines = [{ type: "session", version: 3, id: "calls", timestamp, cwd }, ...entries];
  return join(
    writeFiles(cwd, { "calls.jsonl": lines.map((line) => `${JSON.stringify(line)}\n`).join("") }),
    "calls.jsonl",
  );
}

async function commonChecks(provider, id, window) {
  const name = `${provider}/${id}`;
  await check(`${provider} is found, with its window`, async () => {
    match((await user("", "", {}).run(["--list-models"])).stdout, new RegExp(`${name} +${window} `));
  });
  await check(`doctor reports ${provider}`, async () => {
    const { stdout, code } = await user(provider, id).run(["doctor"]);
    equal(code, 0, stdout);
    match(stdout, new RegExp(`default model +${name}`));
  });
  await check(`${provider} streams a reply and counts it`, async () => {
    const { reply, events, stderr } = await user(provider, id).say("Hello");
    equal(reply?.stopReason, "length", reply?.errorMessage ?? stderr);
    ok(events.filter((event) => event.assistantMessageEvent?.type === "text_delta").length > 5);
    equal(reply.usage.output, 24);
    return `${promptOf(reply)} tokens in`;
  });
  await check(`${provider} accepts another model's calls`, async () => {
    const { say, cwd } = user(provider, id);
    const { reply, stderr } = await say("Go on", "--session", sessionWithCalls(cwd), "--model", name);
    equal(reply?.stopReason, "length", reply?.errorMessage ?? stderr);
  });
  await check(`${provider}'s overflow is an overflow`, async () => {
    // Digits cost a token each, so pith's estimate says that the second prompt fits. Ollama would rather drop the first.
    const { say } = user(provider, id);
    const digits = "1234567890".repeat(window / 18);
    equal((await say(digits)).reply?.stopReason, "length");
    const { replies, stderr } = await say(digits.slice(0, window / 2), "-c");
    equal(replies[0]?.failure?.kind, "overflow", replies[0]?.errorMessage ?? stderr);
    return replies[0].errorMessage;
  });
}

/** For a model that always says `SUMMARY`. */
function compactionCheck(provider, id, window) {
  return check(`a long session on ${provider} is compacted to fit`, async () => {
    const { say } = user(provider, id);
    let compactions = 0;
    for (let turn = 0; turn < 8; turn++) {
      const { reply, events, stderr } = await say(prose(window * 0.45), "-c");
      equal(reply?.stopReason, "stop", reply?.errorMessage ?? stderr);
      compactions += events.filter((event) => event.type === "compaction_end" && event.result).length;
    }
    ok(compactions > 0, "nothing was compacted");
    return `${compactions} times in 8 turns`;
  });
}

/** For a model that always says `CALL`. */
function callCheck(provider, id) {
  return check(`a call parsed by ${provider} runs, and its result is accepted`, async () => {
    const { say, cwd } = user(provider, id);
    writeFiles(cwd, { "a.txt": "The content" });
    const { replies, events, stderr } = await say("Read", "--max-turns", "2");
    equal(replies.map((reply) => reply.stopReason).join(), "toolUse,toolUse", JSON.stringify(replies) + stderr);
    match(JSON.stringify(events.find((event) => event.type === "tool_execution_end").result), /The content/);
  });
}

function gguf(says) {
  return join(scratch({ "tiny.gguf": tinyGguf(16_384, says) }), "tiny.gguf");
}

async function withLlamaCpp(says, checks) {
  const flags = ["-m", gguf(says), "--alias", "tiny", "-c", "8192", "-np", "1", "--jinja", "--port", "8080"];
  await serve([llamaServer, ...flags], {}, "http://127.0.0.1:8080/health");
  await checks("llama.cpp", "tiny", 8192).finally(cleanUp);
}

async function withOllama(says, checks) {
  const env = { HOME: scratch(), OLLAMA_NO_CLOUD: "1" };
  await serve([ollamaProgram, "serve"], env, OLLAMA);
  const cwd = scratch({ Modelfile: `FROM ${gguf(says)}\nTEMPLATE """${OLLAMA_TEMPLATE}"""\n` });
  const created = Bun.spawnSync([ollamaProgram, "create", "tiny"], { cwd, env });
  ok(created.success, String(created.stderr));
  await checks("ollama", "tiny:latest", 16_384).finally(cleanUp);
}

function cacheCheck(provider, id) {
  return check(`${provider} reuses its cache in a resumed session`, async () => {
    const { say } = user(provider, id);
    const [first, second] = [(await say(prose(2000))).reply, (await say("More", "-c")).reply];
    ok(second.usage.cacheRead >= promptOf(first) - 2, JSON.stringify(second.usage));
    return `${second.usage.cacheRead} of ${promptOf(second)} tokens`;
  });
}

async function ollamaWindowChecks(provider, id, window) {
  const models = [{ id: "tiny", contextWindow: 128_000, maxTokens: 24 }];
  const users = {
    found: user(provider, id),
    "set up for /v1": user("mine", "tiny", { baseUrl: `${OLLAMA}/v1`, models }),
  };
  await check("ollama, set up by its bare address, answers a short prompt", async () => {
    const { reply } = await user("mine", "tiny", { baseUrl: OLLAMA, models }).say("Hello");
    equal(reply.stopReason, "length", reply.errorMessage);
  });
  for (const [how, { say }] of Object.entries(users)) {
    await check(`ollama, ${how}, reads a prompt past its default 4096 tokens`, async () => {
      await fetch(`${OLLAMA}/api/generate`, { method: "POST", body: JSON.stringify({ model: id, keep_alive: 0 }) });
      const { reply, stderr } = await say(prose(20_000));
      ok(promptOf(reply) > 6000, reply.errorMessage ?? `${promptOf(reply)} tokens ${stderr}`);
      equal((await (await fetch(`${OLLAMA}/api/ps`)).json()).models[0].context_length, window);
      return `${promptOf(reply)} tokens`;
    });
  }
}

for (const [withServer, ownChecks] of [
  [withLlamaCpp, cacheCheck],
  [withOllama, ollamaWindowChecks],
]) {
  await withServer(undefined, (...model) => commonChecks(...model).then(() => ownChecks(...model)));
  await withServer(CALL, callCheck);
  await withServer(SUMMARY, compactionCheck);
}
