// Lab 9: an extension is middleware in the same process. This one sees each call before it runs, and can say no.
// The model reads the reason as the call's result. It is policy, not a boundary: `bash` could still write the file.
//
// Try: make the handler throw instead. Does the write go through?

import { expect, test } from "bun:test";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { App, fauxProvider, textOf } from "../src/index.ts";
import { scratch } from "../test/support/scratch.ts";

const GUARD = `
export default function (pith) {
  pith.on("tool_call", ({ toolName, input }) => {
    if (toolName === "write" && input.path.endsWith(".lock")) return { block: true, reason: "Lock files are generated." };
  });
}`;

test("a blocked call does not run, and the rest of its batch does", async () => {
  const cwd = scratch();
  const home = scratch({ "extensions/guard.ts": GUARD });
  const write = (path) => ({ name: "write", args: { path, content: "hello" } });
  const { provider, model } = fauxProvider([{ calls: [write("bun.lock"), write("notes.txt")] }, "One of two."]);
  const app = new App({ cwd, home, env: { HOME: home }, mode: "print", provider, model });

  const results = [];
  app.subscribe((event) => {
    if (event.type === "message_end" && event.message.role === "toolResult")
      results.push(textOf(event.message.content));
  });
  await app.send({ type: "prompt", message: "Write both files." });
  await app.send({ type: "wait_for_idle" });
  await app.close();

  console.log(results.join("\n"));
  expect(results[0]).toContain("Lock files are generated.");
  expect(existsSync(join(cwd, "bun.lock"))).toBe(false);
  expect(existsSync(join(cwd, "notes.txt"))).toBe(true);
  console.log("lab 09 passed");
});
