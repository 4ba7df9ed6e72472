// The course's command: the learner's folder, and what it says about code that misbehaves.

import { expect, test } from "bun:test";
import {
  appendFileSync,
  cpSync,
  existsSync,
  readdirSync,
  readFileSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { checkStage } from "../../labs/course/checker/check.ts";
import { STAGES } from "../../labs/course/stages.ts";
import { scratch } from "../support/scratch.ts";
import { COURSE, changed, checkIn, course, runCommand, solved, sourceOf } from "./support.ts";

test("the first run copies the skeletons, and no later run overwrites a file", async () => {
  const cwd = scratch();
  expect((await course(cwd)).output).toStartWith("Your files are in my-agent/.");
  const path = (name) => join(cwd, "my-agent", name);
  expect(readFileSync(path("3-tree.ts"), "utf8")).toBe(sourceOf("starter", "3-tree.ts"));

  const mine = ["1-loop.ts", "agent.ts", "given/tools.ts", "tsconfig.json"];
  for (const name of mine) writeFileSync(path(name), "// Mine.\n");
  rmSync(path("3-tree.ts"));
  expect((await course(cwd)).output).toStartWith("Copied afresh into my-agent/: 3-tree.ts\n");
  expect(mine.map((name) => readFileSync(path(name), "utf8"))).toEqual(mine.map(() => "// Mine.\n"));

  expect((await course(path("given"))).output).toContain("the loop: ../1-loop.ts");
  expect(existsSync(path("given/my-agent"))).toBe(false);
});

test("in a clone, the learner's folder is at the top, and hidden from git and from the tests", async () => {
  const clone = scratch({ "docs/page.md": "" });
  for (const name of ["labs", "package.json"])
    cpSync(join(COURSE, "../..", name), join(clone, name), { recursive: true });
  for (const name of ["node_modules", "src", "test"]) symlinkSync(join(COURSE, "../..", name), join(clone, name));
  const env = { npm_lifecycle_event: "course", INIT_CWD: join(clone, "docs") };
  const { code } = await runCommand([process.execPath, "labs/course/main.ts", "lab", "1"], { cwd: clone, env });
  expect([code, readFileSync(join(clone, "my-agent/.gitignore"), "utf8")]).toEqual([0, "*\n"]);
  expect(readdirSync(join(clone, "my-agent/labs"))).toEqual(["01-loop.ts"]);
});

test("with no stage named, it goes on at the first that does not pass, and reports only that one", async () => {
  const skeletons = Object.fromEntries([STAGES[2], STAGES[4]].map(({ file }) => [file, sourceOf("starter", file)]));
  const { code, output } = await checkIn(solved(skeletons));
  expect(output).toMatch(/Stage 2 of 6.*checks pass\.\nStage 3 of 6, the append tree: 3-tree\.ts\n/);
  expect([code, output.match(/Problem/g).length, output.includes("Stage 5")]).toEqual([1, 1, false]);
});

test("stage 2 sends the learner back to stage 1, and the agent waits for all six", async () => {
  const folder = solved({ "1-loop.ts": sourceOf("starter", "1-loop.ts") });
  expect((await checkIn(folder, "2")).output).toMatch(/Stage 1 of 6[\s\S]*Stage 2 builds on this one/);
  expect(await checkIn(folder, "run")).toEqual({ code: 1, output: expect.stringContaining("needs all six stages") });
});

test.each([
  [["7"], 'There is no stage "7"'],
  [["answer"], "Name a stage"],
  [["lab", "99"], 'There is no lab "99"'],
  [["1", "2"], '"2" is one argument too many'],
  [["--fast"], "--fast"],
  [["--dir", "/dev/null/mine"], "Choose another folder with --dir"],
])("%j is refused, and makes no folder", async (args, reason) => {
  const cwd = scratch();
  expect(await course(cwd, ...args)).toEqual({ code: 2, output: expect.stringContaining(reason) });
  expect(readdirSync(cwd)).toEqual([]);
});

const loopWith = (body) => `export async function runTool(call, tools) {\n${body}\n}\nexport function runLoop() {}`;

test.each([
  ["a syntax error", loopWith("const = 1;"), /syntax error in 1-loop\.ts, line 2.*\n +Got +const = 1;/],
  ["a missing bracket", loopWith("if (call) {"), /syntax error in 1-loop\.ts/],
  ["a missing import", `import "left-pad";`, /imports "left-pad", which was not found/],
  ["a missing export", "export function runTool() {}\nfunction runLoop() {}", /does not export runLoop/],
  ["an empty file", "", /does not export runTool/],
  ["a throw", loopWith("return call.nothing.here;"), /\(1-loop\.ts, line 2\)\.\n +Got +TypeError/],
  ["a thrown string", loopWith('throw "oops";'), /Your code threw "oops"/],
  [
    "a rejection that nobody awaits",
    loopWith('Promise.reject(new Error("lost")); await new Promise(setImmediate);'),
    /missing `await`/,
  ],
  ["a promise that never settles", loopWith("await new Promise(() => {});"), /Given.*\n.*promise that never settles/],
  ["a file that never finishes loading", "await new Promise(() => {});", /the file loads[\s\S]*never settles/],
  ["an endless loop", loopWith("while (true) {}"), /Given.*\n.*loop that never ends/],
  [
    "an endless loop that awaits and prints",
    loopWith('while (true) console.log(await "x");'),
    /never ends\.\n +Printed +x/,
  ],
  ["endless recursion", loopWith("const deeper = () => 1 + deeper(); deeper();"), /Maximum call stack/],
  ["a change to an input", loopWith("tools.pop();"), /tried to change.*\(1-loop\.ts, line 2\)/],
  ["an exit", loopWith("process.exit(0);"), /ended the process/],
  ["printing", loopWith('console.log("at", call.id); console.error("\\x1b[2J");'), /Printed +at c1\n +\\u001b\[2J\n/],
])("%s gets a plain report", async (_, source, expected) => {
  const { code, output } = await checkIn(solved({ "1-loop.ts": source }), "1");
  expect(output).toMatch(expected);
  expect(output).not.toMatch(/\n +at .*:\d+|child\.ts|\x1b/);
  expect([code, output.split("\n").length < 40]).toEqual([1, true]);
});

test("a wait that a timer keeps alive is stopped at the time limit", async () => {
  const folder = solved({ "1-loop.ts": loopWith("await new Promise(() => setInterval(() => {}, 1000));") });
  const { failure } = await checkStage(STAGES[0], folder, 0.2);
  expect(failure.problem).toContain("not done after 0.2 seconds");
});

test("a stage can be named by its file's path", async () => {
  expect(await checkIn(solved(), "./3-tree.ts")).toEqual({ code: 0, output: expect.stringContaining("Stage 3 of 6") });
});

test("an editor finds no error in a new folder, and does find one in a tool of the learner's", async () => {
  const cwd = scratch();
  await course(cwd);
  const tsc = [process.execPath, join(COURSE, "../../node_modules/typescript/bin/tsc"), "-p", "my-agent"];
  expect(await runCommand(tsc, { cwd })).toEqual({ code: 0, output: "" });
  appendFileSync(join(cwd, "my-agent/given/tools.ts"), 'tools.push({ name: "half" });\n');
  expect((await runCommand(tsc, { cwd })).output).toMatch(/given\/tools\.ts.*DescribedTool/);
});

test("a right solution passes when it prints, and when it is saved with a BOM and CRLF", async () => {
  const noisy = changed(5, ["const decoded", 'console.log(chunk); process.stdout.write("no line end"); const decoded']);
  const folder = solved({ "5-sse.ts": `\ufeff${noisy["5-sse.ts"].replaceAll("\n", "\r\n")}` });
  expect(await checkIn(folder, "sse")).toEqual({ code: 0, output: expect.not.stringContaining("no line end") });
});
