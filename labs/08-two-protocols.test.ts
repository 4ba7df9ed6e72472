// Lab 8: one history, two protocols. No wire format is stored: each request is made afresh from the same messages.
// On the way it is repaired for its model, so a switch of models in the middle of a task is nothing special.
//
// Try: send it through src/modules/providers/protocols/gemini.ts as well, to a model whose `api` is "google-generative-ai". What
// does it get in place of a signature?

import { expect, test } from "bun:test";
import * as chat from "../src/core/model/chat.ts";
import { pendingReply } from "../src/core/model/messages.ts";
import { prepare } from "../src/core/model/request.ts";
import { fauxProvider, userMessage } from "../src/index.ts";
import * as anthropic from "../src/modules/providers/protocols/anthropic.ts";

const base = fauxProvider([]).model;
const claude = { ...base, provider: "anthropic", id: "claude", api: "anthropic-messages" };
const local = { ...base, provider: "local", id: "qwen", api: "openai-completions" };

// Claude thought and called a tool. Then the process died, so the call has no result.
const messages = [
  userMessage("Run the tests."),
  {
    ...pendingReply(claude),
    stopReason: "toolUse",
    content: [
      { type: "thinking", thinking: "make will do.", thinkingSignature: "signed-by-claude" },
      { type: "toolCall", id: "toolu_01", name: "bash", arguments: { command: "make test" } },
    ],
  },
  userMessage("Go on."),
];

function wireMessages(protocol, model) {
  const request = prepare({ model, messages, systemPrompt: "Be brief.", tools: [], thinkingLevel: "low" });
  const { payload } = protocol.encode(request);
  const sent = payload.messages ?? payload.contents; // The second is Gemini's name.
  console.log(`${model.api}:\n${sent.map((message) => `  ${JSON.stringify(message)}`).join("\n")}`);
  return sent;
}

test("each protocol gets its own shape, an answer to every call, and only its own signatures", () => {
  const toClaude = wireMessages(anthropic, claude);
  const toLocal = wireMessages(chat, local);

  expect(toClaude.map((message) => message.role)).toEqual(["user", "assistant", "user"]);
  expect(toClaude[2].content[0]).toMatchObject({ type: "tool_result", tool_use_id: "toolu_01", is_error: true });
  expect(JSON.stringify(toClaude)).toContain("signed-by-claude");

  expect(toLocal.map((message) => message.role)).toEqual(["system", "user", "assistant", "tool", "user"]);
  expect(toLocal[3].tool_call_id).toBe(toLocal[2].tool_calls[0].id);
  expect(JSON.stringify(toLocal)).not.toContain("signed-by-claude");
  console.log("lab 08 passed");
});
