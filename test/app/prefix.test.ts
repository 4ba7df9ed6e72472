import { expect, test } from "bun:test";
import { workspace } from "../support/pith.ts";
import { writeFiles } from "../support/scratch.ts";

const system = (request) => request.messages[0].content;
const count = (request, text) => JSON.stringify(request.messages).split(text).length - 1;

test("instructions that change between runs are appended once, and the prompt stays", async () => {
  const pith = workspace({ script: () => "ok", files: { "AGENTS.md": "Use tabs." } });
  await pith.run(["-p", "one"]);
  writeFiles(pith.cwd, { "AGENTS.md": "Use spaces." });
  await pith.run(["-p", "-c", "two"]);
  await pith.run(["-p", "-c", "three"]);
  expect(new Set(pith.requests.map(system)).size).toBe(1);
  expect(pith.requests.map((request) => count(request, "Use spaces."))).toEqual([0, 1, 1]);
});

test("a prompt or tools that the user asks for start a new prefix", async () => {
  const pith = workspace({ script: () => "ok" });
  await pith.run(["-p", "one"]);
  await pith.run(["-p", "-c", "--append-system-prompt", "Be brief.", "two"]);
  await pith.run(["-p", "-c", "--tools", "read", "three"]);
  expect(system(pith.requests[1])).toContain("Be brief.");
  expect(pith.requests.map((request) => request.tools.length)).toEqual([4, 4, 1]);
});

test("a session keeps its own system prompt when it is resumed without the option", async () => {
  const pith = workspace({ script: () => "ok" });
  await pith.run(["-p", "--system-prompt", "You review code.", "--append-system-prompt", "Be brief.", "one"]);
  await pith.run(["-p", "-c", "two"]);
  expect(system(pith.requests[1])).toBe(system(pith.requests[0]));
  expect(pith.requests[1].messages.map((message) => message.role)).toEqual(["system", "user", "assistant", "user"]);
});
