// Lab 5: a reply that hits the output limit. Its last call may be half a file, and the calls before it may depend on
// the ones that never came. So none of them runs, and each gets a result that says why.
//
// Try: remove `stopReason: "length"`. What is left of notes.txt, and what happens to the broken call?

import { expect, test } from "bun:test";
import { Agent, createTools, fauxProvider, memoryOperations, textOf } from "../src/index.ts";

test("a truncated reply runs nothing", async () => {
  const operations = memoryOperations({ "notes.txt": "chapter one" });
  const { provider, model } = fauxProvider([
    {
      // The model means to move a chapter. The first call is whole, and the second is cut.
      calls: [
        { name: "edit", args: { path: "notes.txt", edits: [{ oldText: "chapter one", newText: "moved" }] } },
        { name: "write", args: '{"path":"one.txt","content":"chap' },
      ],
      stopReason: "length",
    },
    "I will send smaller pieces.",
  ]);
  const agent = new Agent({ provider, model, tools: createTools({ operations }) });

  await agent.prompt("Move chapter one to its own file.");

  const results = agent.state.messages.filter((message) => message.role === "toolResult");
  for (const { toolName, content } of results) console.log(`${toolName}: ${textOf(content)}`);
  expect(results.map((result) => result.isError)).toEqual([true, true]);
  expect(await operations.list("/project")).toEqual(["notes.txt"]);
  expect(String(await operations.readFile("/project/notes.txt"))).toBe("chapter one");
  console.log("lab 05 passed");
});
