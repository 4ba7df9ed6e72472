// Lab 2: two queues. Steering changes the task that is under way; a follow-up waits until that task would stop.
//
// Try: make the second reply another `work` call, and add one more reply. Which message moves to a later turn?

import { expect, test } from "bun:test";
import { Type } from "@sinclair/typebox";
import { Agent, fauxProvider, textOf, textResult } from "../src/index.ts";

const work = {
  name: "work",
  description: "Do some work.",
  parameters: Type.Object({}),
  execute: async () => textResult("done"),
};

test("steering enters before the follow-up, whichever was queued first", async () => {
  const { provider, model } = fauxProvider([
    { calls: [{ name: "work", args: {} }] },
    "Switched.",
    "Here is a summary.",
  ]);
  const agent = new Agent({ provider, model, tools: [work] });

  let turns = 0;
  const arrivals = [];
  agent.subscribe((event) => {
    // An event says when the tool is running, so no timer has to guess it.
    if (event.type === "tool_execution_start" && turns === 1) {
      agent.followUp("Afterwards, sum it up.");
      agent.steer("Use tabs instead.");
    }
    if (event.type === "turn_start") turns++;
    if (event.type === "message_end" && event.message.role === "user") {
      arrivals.push(`turn ${turns}: ${textOf(event.message.content)}`);
    }
  });

  await agent.prompt("Format the file.");

  console.log(arrivals.join("\n"));
  expect(arrivals).toEqual(["turn 1: Format the file.", "turn 2: Use tabs instead.", "turn 3: Afterwards, sum it up."]);
  expect(turns).toBe(3);
  expect(agent.steering.messages).toEqual([]);
  expect(agent.followUps.messages).toEqual([]);
  console.log("lab 02 passed");
});
