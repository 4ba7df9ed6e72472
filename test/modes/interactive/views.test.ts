import { expect, test } from "bun:test";
import { textResult } from "../../../src/core.ts";
import { Activity } from "../../../src/modules/tui/activity.ts";
import { messageLines } from "../../../src/modules/tui/views/message.ts";
import { finishedTool } from "../../../src/modules/tui/views/tool.ts";

const tools = [
  { name: "bash", effects: (args) => ({ ...args, subject: args.command }) },
  { name: "mcp", effects: () => ({ subject: "github/get_issue", detail: "number: 7" }) },
];
const VIEW = { width: 40, cwd: "/p", tools, painters: [], expandHint: "Ctrl+O shows all" };
const plain = (lines) => lines.map((line) => Bun.stripANSI(line));
const shown = (name, args, result = textResult(""), view = {}) =>
  plain(finishedTool({ id: "1", name, arguments: args }, result, { ...VIEW, ...view }));

test.each([6, 6000])("a command of %d lines keeps its last one", (count) => {
  const command = `${"echo step\n".repeat(count - 1)}rm -r build\n`;
  expect(shown("bash", { command })).toEqual(["● $ echo step", "  echo step", "  … Ctrl+O shows all", "  rm -r build"]);
});

test("keys that were typed into a job do not pass for a command", () => {
  expect(shown("bash", { command: "demo\n", detail: "(typed into job 4)" })).toEqual(["● $ demo (typed into job 4)"]);
});

test("every cut line has a mark, and says where the rest is", () => {
  const long = "x".repeat(5000);
  const diff = textResult("", false, { diff: `@@ -0,0 +1 @@\n+${long}` });
  for (const lines of [
    shown("other", {}, textResult(long)),
    shown("bash", { command: "c" }, textResult(long)),
    shown("other", {}, diff),
    plain(messageLines({ role: "user", content: long }, VIEW)),
  ]) {
    expect(lines.slice(-2)).toEqual([expect.stringMatching(/…$/), expect.stringContaining("Ctrl+O shows all")]);
  }
});

test("a command that ran outside the sandbox is marked, however long it is, and one that was refused is not", () => {
  const args = { command: "word ".repeat(100), unsandboxed: true };
  expect(shown("bash", args).at(-1)).toEndWith("outside the sandbox");
  expect(shown("bash", args, textResult("No.", true, { notRun: true })).join()).not.toContain("outside");
});

test("text for the model is left to the pager", () => {
  const started = textResult("To stop it: kill -- -1", false, { shown: "Job 1 started." });
  expect(shown("bash", { command: "c" }, started)).toEqual(["● $ c", "  Job 1 started."]);
  expect(shown("bash", { command: "c" }, started, { full: true })[1]).toContain("kill");
  const hinted = { content: ["out", "[Ask the user.]"].map((text) => ({ type: "text", text })) };
  expect(shown("bash", { command: "c" }, hinted)).toEqual(["● $ c", "  out"]);
  expect(shown("mcp", { tool: "get_issue" })).toEqual(["● mcp github/get_issue number: 7"]);
  const notice = {
    role: "custom",
    customType: "job",
    content: "Tell them.",
    display: true,
    details: { shown: "Done." },
  };
  expect(plain(messageLines(notice, VIEW))).toEqual(["◆ Done."]);
});

test("a painter draws a call's heading and result, and leaves what it declines", () => {
  const painters = [
    { call: ({ name }) => (name === "own" ? ["own call"] : undefined) },
    { result: () => ["own result"] },
  ];
  expect(shown("own", {}, undefined, { painters })).toEqual(["● own call", "  own result"]);
  expect(shown("bash", { command: "c" }, undefined, { painters })).toEqual(["● $ c", "  own result"]);
});

test("a call that is still arriving shows its path and its size", () => {
  const activity = new Activity(() => {});
  const stream = (assistantMessageEvent) => activity.handle({ type: "message_update", assistantMessageEvent });
  activity.handle({ type: "agent_start" });
  stream({ type: "toolcall_start", toolName: "write" });
  for (const delta of ['{"pa', 'th": "src/b\\u00e9', '.ts", "content": "', "x".repeat(12_000)])
    stream({ type: "toolcall_delta", delta });
  expect(activity.lines("")[0]).toContain("Preparing write src/bé.ts (12kB)");
  activity.stop();
});
