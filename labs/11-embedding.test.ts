// Lab 11: all of pith inside your own program, with a tool of your own. Commands go in and events come out, the same
// ones that the terminal UI and RPC mode use. Sessions, compaction, retries and the sandbox come with it.
//
// Try: drop `provider`, and give `model: "sonnet"` and `env: process.env` to use a real model. This needs a key.

import { expect, test } from "bun:test";
import { Type } from "@sinclair/typebox";
import { App, fauxProvider, textOf, textResult } from "../src/index.ts";
import { scratch } from "../test/support/scratch.ts";

const { provider, model } = fauxProvider([
  { calls: [{ name: "ticket", args: { number: 7 } }] },
  (request) => `Found it. ${textOf(request.messages.at(-1).content)}`,
]);

test("an embedded pith calls a custom tool", async () => {
  const ticket = {
    name: "ticket",
    description: "Look up a ticket.",
    parameters: Type.Object({ number: Type.Integer() }),
    execute: async (_callId, { number }) => textResult(`Ticket ${number} is about a slow login.`),
  };
  const home = scratch();
  const app = new App({
    cwd: scratch(),
    home,
    env: { HOME: home },
    mode: "print",
    provider,
    model,
    customTools: [ticket],
  });
  app.subscribe((event) => {
    if (event.type === "tool_execution_start") console.log(`calling ${event.toolName}`, event.args);
  });

  await app.send({ type: "prompt", message: "What is ticket 7 about?" });
  await app.send({ type: "wait_for_idle" });
  const { text } = await app.send({ type: "get_last_assistant_text" });
  await app.close();

  console.log(text);
  expect(text).toBe("Found it. Ticket 7 is about a slow login.");
  console.log("lab 11 passed");
});
