// Lab 1: the loop. A model cannot run anything. It asks for a tool, and it has to be called again to read the result.
//
// Try: make the model ask for `{ left: "two", right: 3 }`, and read what the loop tells it.

import { expect, test } from "bun:test";
import { Type } from "@sinclair/typebox";
import { Agent, fauxProvider, textOf, textResult } from "../src/index.ts";

const sum = {
  name: "sum",
  description: "Add two numbers.",
  parameters: Type.Object({ left: Type.Number(), right: Type.Number() }),
  execute: async (_callId, { left, right }) => textResult(String(left + right)),
};

test("a tool call takes two provider calls", async () => {
  // The faux provider plays a script, so the lab needs no key and always goes the same way.
  const { provider, model, requests } = fauxProvider([
    { calls: [{ name: "sum", args: { left: 2, right: 3 } }] },
    (request) => `The sum is ${textOf(request.messages.at(-1).content)}.`,
  ]);
  const agent = new Agent({ provider, model, tools: [sum] });

  await agent.prompt("What is 2 + 3?");

  const { messages } = agent.state;
  for (const { role, content } of messages) console.log(role.padEnd(10), textOf(content) || JSON.stringify(content));
  console.log(`provider calls: ${requests.length}`);

  expect(messages.map((message) => message.role)).toEqual(["user", "assistant", "toolResult", "assistant"]);
  expect(textOf(messages.at(-1).content)).toBe("The sum is 5.");
  expect(requests).toHaveLength(2);
  console.log("lab 01 passed");
});
