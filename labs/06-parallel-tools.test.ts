// Lab 6: a batch of calls runs in parallel. The loop keeps the results in call order, so timing never changes the
// context. It knows nothing of files: the lock that keeps two changes to one file apart belongs to the tools.
//
// Try: give the second edit the path "b.txt" and the oldText "b". Which calls now finish before the slow one?

import { expect, test } from "bun:test";
import { Agent, createTools, fauxProvider, memoryOperations } from "../src/index.ts";

const edit = (id, path, oldText, newText) => ({ id, name: "edit", args: { path, edits: [{ oldText, newText }] } });

test("calls finish in any order, changes to one file take turns, and results keep call order", async () => {
  const disk = memoryOperations({ "a.txt": "one", "b.txt": "b", "c.txt": "c" });
  // Writing a.txt is slow: it lasts until the last call has finished.
  const lastCallDone = Promise.withResolvers();
  async function writeFile(path, content) {
    if (path.endsWith("a.txt")) await lastCallDone.promise;
    await disk.writeFile(path, content);
  }
  const calls = [
    edit("slow", "a.txt", "one", "two"),
    edit("same-file", "./a.txt", "two", "three"),
    edit("other-file", "c.txt", "c", "C"),
  ];
  const { provider, model } = fauxProvider([{ calls }, "Done."]);
  const agent = new Agent({ provider, model, tools: createTools({ operations: { ...disk, writeFile } }) });

  const finished = [];
  agent.subscribe((event) => {
    if (event.type !== "tool_execution_end") return;
    finished.push(event.toolCallId);
    if (event.toolCallId === "other-file") lastCallDone.resolve();
  });

  await agent.prompt("Make three edits.");

  const inContext = agent.state.messages.flatMap((message) => message.toolCallId ?? []);
  console.log(`finished:   ${finished.join(", ")}\nin context: ${inContext.join(", ")}`);
  expect(finished).toEqual(["other-file", "slow", "same-file"]);
  expect(inContext).toEqual(["slow", "same-file", "other-file"]);
  // The second edit found "two", so it read the file only after the first had written it.
  expect(String(await disk.readFile("/project/a.txt"))).toBe("three");
  console.log("lab 06 passed");
});
