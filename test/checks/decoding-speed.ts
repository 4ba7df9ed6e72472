// Shows that decoding is linear on each protocol, and what a long history adds to a request. It times, so it is opt-in.
//
//   bun test/checks/decoding-speed.ts

import { prepare } from "../../src/core/model/request.ts";
import { toolCallsOf, userMessage } from "../../src/index.ts";
import { mock, resultFor, TOOL } from "../model/harness.ts";
import { APIS, eventsOf, frame, streamed } from "../model/streams.ts";
import { cleanUp } from "../support/scratch.ts";

const MAX_GROWTH = 20;
const code = (bytes) => 'if (name === "é") { return [1, 2]; }\n'.repeat(bytes / 38);
const REPLIES = {
  text: (bytes) => ({ text: code(bytes) }),
  thinking: (bytes) => ({ thinking: code(bytes), text: "Done" }),
  write: (bytes) => ({ calls: [{ name: "write", args: { path: "a.ts", content: code(bytes) } }] }),
};

async function fastest(work) {
  let best = Infinity;
  for (let round = 0; round < 5; round++) {
    const start = performance.now();
    await work();
    best = Math.min(best, performance.now() - start);
  }
  return Number(best.toFixed(1));
}

function decodingTime(api, reply) {
  const body = Buffer.from(frame(api, eventsOf(api, reply)));
  const { models, model } = mock(api, () => streamed(body));
  const request = { model, systemPrompt: "", messages: [], tools: [], thinkingLevel: "off" };
  return fastest(async () => {
    const { errorMessage } = await models.provider(request, () => {});
    if (errorMessage) throw new Error(errorMessage);
  });
}

async function encodingTime(api, turns) {
  const { ask, model, models } = mock(api, REPLIES.write(200));
  const reply = await ask();
  const messages = [userMessage("Go")];
  for (let turn = 0; turn < turns; turn++) {
    const call = { ...toolCallsOf(reply)[0], id: `call_${turn}` };
    messages.push({ ...reply, content: [call] }, resultFor(call, [{ type: "text", text: code(800) }]));
  }
  const request = { model, systemPrompt: "", messages, tools: [TOOL], thinkingLevel: "off" };
  const { encode } = await models.protocolOf(model);
  return fastest(() => JSON.stringify(encode(prepare(request)).payload));
}

const rows = [];
for (const api of APIS) {
  for (const [kind, make] of Object.entries(REPLIES)) {
    const [small, large] = [await decodingTime(api, make(200_000)), await decodingTime(api, make(2_000_000))];
    rows.push({ api, work: `${kind}, 200 KB`, ms: small, "ms for ten times that": large });
    if (large > Math.max(small, 2) * MAX_GROWTH) process.exitCode = 1;
  }
  rows.push({
    api,
    work: "encode 100 turns",
    ms: await encodingTime(api, 100),
    "ms for ten times that": await encodingTime(api, 1000),
  });
  await cleanUp();
}
console.table(rows);
