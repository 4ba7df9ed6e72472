// Lab 7: compaction as a protocol. A summary is a model's guess at what matters, so nothing exact may depend on it.
// The checkpoint carries the user's own words beside the summary, and hands them on to the next checkpoint.
//
// Try: add twenty long user messages before the first compaction. Which of them are still quoted?

import { expect, test } from "bun:test";
import { commitCompaction, convertToLlm, planCompaction, Session, textOf, userMessage } from "../src/index.ts";

const WINDOW = 8192;

function doSomeWork(session) {
  for (let step = 0; step < 20; step++) {
    const output = "compiling...\n".repeat(100);
    session.appendMessage({ role: "bashExecution", command: "make", output, exitCode: 0, timestamp: Date.now() });
  }
}

function compact(session) {
  const plan = planCompaction(session, WINDOW);
  // A real model would summarise `plan.messages`. This one forgets everything.
  const { tokensBefore, tokensAfter } = commitCompaction(session, plan, { text: "Work is under way." });
  console.log(`compacted from ${tokensBefore} to ${tokensAfter} tokens`);
  expect(tokensAfter).toBeLessThan(tokensBefore / 2);
}

test("a constraint survives two compactions by a summariser that drops it", () => {
  const session = Session.inMemory("/project");
  session.appendMessage(userMessage("Speed up the build. Never touch vendor/."));
  doSomeWork(session);
  compact(session);
  session.appendMessage(userMessage("Now cache the tests too."));
  doSomeWork(session);
  compact(session);

  const checkpoint = textOf(convertToLlm(session.buildContext().messages)[0].content);
  console.log(checkpoint);
  expect(checkpoint).toContain("Never touch vendor/.");
  expect(checkpoint).toContain("Now cache the tests too.");
  expect(session.entries().filter((entry) => entry.type === "message")).toHaveLength(42);
  console.log("lab 07 passed");
});
