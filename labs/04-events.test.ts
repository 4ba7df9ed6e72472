// Lab 4: events. A screen, a log and a session file are all just listeners, and the loop knows none of them.
//
// Try: call `agent.abort()` on the first `message_update`. Which events still come?

import { expect, test } from "bun:test";
import { Agent, fauxProvider } from "../src/index.ts";

test("a client rebuilds the reply from deltas, and the loop waits for a slow listener", async () => {
  const reply = "Deltas carry only what is new, so a long reply costs no more per word than a short one.";
  const saved = [];
  let savedBeforeRequest;
  const { provider, model } = fauxProvider([
    () => {
      savedBeforeRequest = [...saved];
      return reply;
    },
  ]);
  const agent = new Agent({ provider, model });

  const types = [];
  let screen = "";
  agent.subscribe((event) => {
    if (types.at(-1) !== event.type) types.push(event.type);
    if (event.assistantMessageEvent?.type === "text_delta") screen += event.assistantMessageEvent.delta;
  });
  agent.subscribe(async (event) => {
    if (event.type === "message_end") saved.push(await Promise.resolve(event.message.role));
  });

  await agent.prompt("Why deltas?");

  console.log(types.join("\n"));
  expect(types).toEqual([
    ...["agent_start", "turn_start"],
    ...["message_start", "message_end"],
    ...["message_start", "message_update", "message_end"],
    ...["turn_end", "agent_end", "agent_settled"],
  ]);
  expect(screen).toBe(reply);
  expect(savedBeforeRequest).toEqual(["user"]);
  console.log("lab 04 passed");
});
