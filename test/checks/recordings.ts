// Replays recorded vendor streams over HTTP, and compares what pith decodes with the folder's expected.json.
//
//   bun test/checks/recordings.ts FOLDER

import { deepEqual, equal, ok } from "node:assert/strict";
import { join } from "node:path";
import { toolCallsOf, userMessage } from "../../src/index.ts";
import { AllModels } from "../../src/modules/providers/models.ts";

const folder = process.argv[2];
if (!folder) throw new Error("Give the folder that holds expected.json and the recordings.");

let body = new Uint8Array();
let sent = "";
const server = Bun.serve({
  hostname: "127.0.0.1",
  port: 0,
  async fetch(request) {
    sent = await request.text();
    return new Response(body, { headers: { "content-type": "text/event-stream" } });
  },
});

/** A .jsonl recording has lost its framing. */
async function framed(name) {
  const file = Bun.file(join(folder, name));
  if (name.endsWith(".sse")) return file.bytes();
  const lines = (await file.text()).split("\n").filter(Boolean);
  if (name.startsWith("openai-completions")) lines.push("[DONE]");
  return Buffer.from(lines.map((line) => `data: ${line}\n\n`).join(""));
}

async function check(name, expected) {
  const models = new AllModels({ home: folder, env: {} });
  models.registerProvider("recorded", { api: name.split("/")[0], baseUrl: server.url.href, models: [{ id: "m" }] });
  const model = models.find("recorded", "m");
  const ask = (messages) =>
    models.provider({ model, systemPrompt: "", tools: [], thinkingLevel: "off", messages }, () => {});
  body = await framed(name);
  const reply = await ask([userMessage("Hello")]);

  const joined = (type) => reply.content.map((block) => block[type] ?? "").join("");
  equal(joined("text"), expected.text);
  equal(joined("thinking"), expected.thinking);
  equal(reply.rawStopReason ?? null, expected.stopReason);
  const { input = 0, output = 0, cacheRead = 0, cacheWrite = 0 } = expected.usage ?? {};
  const { cost: _cost, totalTokens: _total, ...usage } = reply.usage;
  deepEqual(usage, { input, output, cacheRead, cacheWrite });
  const calls = toolCallsOf(reply).map((call, index) => ({
    id: expected.toolCalls[index]?.id === null && call.id ? null : call.id,
    name: call.name,
    arguments: call.argumentsError ? null : call.arguments,
  }));
  deepEqual(
    calls,
    expected.toolCalls.map(({ rawArguments: _, ...call }) => call),
  );

  const complaint = expected.error?.message ?? expected.refusal;
  equal(reply.stopReason === "error", complaint !== undefined, reply.errorMessage);
  if (complaint) ok(reply.errorMessage.includes(complaint), reply.errorMessage);

  // Each signature must be in the next request, whole.
  await ask([userMessage("Hello"), reply, userMessage("Go on")]);
  const strings = [];
  JSON.parse(sent, (_key, value) => {
    if (typeof value === "string") strings.push(value);
    return value;
  });
  for (const { length, endsWith } of expected.replayBlobs) {
    ok(
      strings.some((one) => one.length === length && one.endsWith(endsWith)),
      `…${endsWith} was not replayed`,
    );
  }
}

const recordings = Object.entries(await Bun.file(join(folder, "expected.json")).json());
let passed = 0;
for (const [name, expected] of recordings) {
  await check(name, expected).then(
    () => passed++,
    (error) => console.error(`${name}: ${error.message}`),
  );
}
console.log(`${passed} of ${recordings.length} recordings decode as expected`);
process.exit(passed === recordings.length && passed > 0 ? 0 : 1);
