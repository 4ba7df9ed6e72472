// Lab 3: the append tree. What is stored and what the model sees are two questions.
// Nothing is ever deleted: the context is the path from the leaf back to the root, or to the latest checkpoint.
//
// Try: at the end, `session.moveTo(oldBranch)`. What is the context now, and where did the summary go?

import { expect, test } from "bun:test";
import { Session, userMessage } from "../src/index.ts";

test("a branch and a summary change the context, and lose nothing", () => {
  const session = Session.inMemory("/project");
  const context = () => session.buildContext().messages;

  const ancestor = session.appendMessage(userMessage("Add a cache."));
  const oldBranch = session.appendMessage(userMessage("Keep it on disk."));
  session.moveTo(ancestor);
  const latest = userMessage("Keep it in memory.");
  session.appendMessage(latest);

  const afterMove = context().map((message) => message.content);
  console.log("after the move:", afterMove);
  expect(afterMove).toEqual(["Add a cache.", "Keep it in memory."]);
  expect(session.entry(oldBranch).message.content).toBe("Keep it on disk.");

  // The entry carries its own copy of the recent messages, so building the context can stop at it.
  session.append({ type: "compaction", summary: "We are adding a cache.", retainedTail: [latest], tokensBefore: 900 });

  const roles = context().map((message) => message.role);
  console.log("after the summary:", roles);
  expect(roles).toEqual(["compactionSummary", "user"]);

  for (const { id, parentId, type } of session.entries()) console.log(`stored: ${id} <- ${parentId} ${type}`);
  console.log("lab 03 passed");
});
