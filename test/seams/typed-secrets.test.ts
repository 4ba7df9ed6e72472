// A prompt is only one of the ways in which words reach the model and the session. The others mask secrets too.

import { expect, test } from "bun:test";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { hasSandbox } from "../sandbox/support.ts";
import { bash, callSpace } from "../support/calls.ts";
import { inTerminal } from "../support/terminal.ts";

const TOKEN = `ghp_${"madeUp0123".repeat(4).slice(0, 36)}`;
const MASK = /\[masked key \w+\]/;

/** Checks the requests and every file that pith keeps, and gives the mask that stands in one of them. */
function maskIn({ home, requests }) {
  const files = [...new Bun.Glob("**/*.jsonl").scanSync({ cwd: home, absolute: true })];
  const all = JSON.stringify(requests) + files.map((path) => readFileSync(path, "utf8")).join("");
  expect(all.includes(TOKEN)).toBe(false);
  expect(all).toMatch(MASK);
  return all.match(MASK)[0];
}

test("a pin is masked, and the model can use its mask", async () => {
  const space = callSpace();
  const pith = space.attended(["--sandbox", "off"]);
  await pith.send({ type: "prompt", message: `/pin deploy with ${TOKEN}` });
  await pith.play([(body) => bash(`printf %s '${JSON.stringify(body).match(MASK)?.[0]}' > used`)]);
  maskIn(space);
  expect(readFileSync(join(space.cwd, "used"), "utf8")).toBe(TOKEN);
});

test("the reason for a refusal is masked", async () => {
  const space = callSpace({ settings: { permissions: { ask: ["bash"] } } });
  const pith = space.attended();
  await pith.start([bash("true")]);
  await pith.answer("No, and say why");
  await pith.answer(`use ${TOKEN}`);
  expect((await pith.finish())[0]).toContain(`use ${maskIn(space)}`);
});

test.skipIf(!hasSandbox)("an answer to a plan is masked", async () => {
  const ui = inTerminal({ script: ["Plan one.", "Plan two."] });
  ui.send("/plan deploy");
  await ui.shows("Carry out this plan?");
  ui.type(`use ${TOKEN}\r`);
  await ui.shows("Plan two.");
  expect(ui.requests[1].messages.at(-1).content).toBe(`use ${maskIn(ui)}`);
});

test.each([
  ["a session's name", () => ({ type: "set_session_name", name: TOKEN })],
  ["a label", (entryId) => ({ type: "set_label", entryId, label: TOKEN })],
  ["the instructions for a summary", () => ({ type: "compact", customInstructions: TOKEN })],
])("%s is masked", async (_what, commandFor) => {
  const space = callSpace();
  const pith = space.attended();
  await pith.play([]);
  await pith.play([]);
  const { data } = await pith.send({ type: "get_entries" });
  expect(await pith.send(commandFor(data.leafId))).toMatchObject({ success: true });
  maskIn(space);
});

test.each(["--system-prompt", "--append-system-prompt"])("a file for %s is masked", async (flag) => {
  const space = callSpace({ files: { "notes.md": `Deploy with ${TOKEN}` } });
  await space.headless([], [flag, "notes.md"]);
  maskIn(space);
});

test.each([
  ["a message", 'pi.on("session_start", () => pi.sendMessage(message))'],
  ["a message for the run", 'pi.on("before_agent_start", () => ({ message }))'],
  ["the reason for a block", 'pi.on("tool_call", () => ({ block: true, reason: message.content }))'],
])("%s from an extension is masked", async (_what, body) => {
  const message = JSON.stringify({ customType: "note", content: TOKEN, display: false });
  const space = callSpace({
    config: { "extensions/a.ts": `const message = ${message};\nexport default (pi) => void ${body};` },
  });
  await space.headless([bash("true")]);
  maskIn(space);
});
