// Lab 7: compaction as a protocol. A summary is a model's guess at what matters, so nothing exact may depend on it.
// The checkpoint carries the user's own words beside the summary, and hands them on to the next checkpoint.
//
// Try: work on twenty long prompts before the first compaction. Which of them are still quoted?

import { expect, test } from "bun:test";
import { Agent, commitCompaction, convertToLlm, fauxProvider, planCompaction, Session, textOf } from "../src/index.ts";

const WINDOW = 8192;

/** A real loop, whose every message goes into the session. The model talks a lot. */
async function work(session, prompt) {
  const { provider, model } = fauxProvider(["Thinking aloud. ".repeat(1500)]);
  const agent = new Agent({ provider, model, messages: session.buildContext().messages });
  agent.subscribe((event) => {
    if (event.type === "message_end") session.appendMessage(event.message);
  });
  await agent.prompt(prompt);
}

function compact(session) {
  const plan = planCompaction(session, WINDOW);
  // A real model would summarise `plan.messages`. This one forgets everything.
  const { tokensBefore, tokensAfter } = commitCompaction(session, plan, { text: "Work is under way." });
  console.log(`compacted from ${tokensBefore} to ${tokensAfter} tokens`);
  expect(tokensAfter).toBeLessThan(tokensBefore / 2);
}

test("a constraint survives two compactions by a summariser that drops it", async () => {
  const session = Session.inMemory("/project");
  await work(session, "Speed up the build. Never touch vendor/.");
  compact(session);
  await work(session, "Now cache the tests too.");
  compact(session);

  const checkpoint = textOf(convertToLlm(session.buildContext().messages)[0].content);
  console.log(checkpoint);
  expect(checkpoint).toContain("Never touch vendor/.");
  expect(checkpoint).toContain("Now cache the tests too.");
  expect(session.entries().filter((entry) => entry.type === "message")).toHaveLength(4);
  console.log("lab 07 passed");
});
