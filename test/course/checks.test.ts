// The checks pass right solutions, and stop wrong ones at the check that names the mistake.

import { expect, test } from "bun:test";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { seeded } from "../../labs/course/checks/kit.ts";
import { Terminal } from "../../labs/course/checks/terminal.ts";
import { STAGES } from "../../labs/course/stages.ts";
import { emulator } from "../support/emulator.ts";
import { COURSE, changed, checkIn, solved, sourceOf } from "./support.ts";

test.each(STAGES)("the worked answer of $name passes", async ({ name }) => {
  expect(await checkIn(solved(), name)).toEqual({ code: 0, output: expect.stringMatching(/all \d+ checks pass/) });
});

test.each(STAGES)("the skeleton of $name loads, and fails the first check after that", async ({ name, file }) => {
  const { code, output } = await checkIn(solved({ [file]: sourceOf("starter", file) }), name);
  expect(output).toMatch(new RegExp(`Next, check 2 of[\\s\\S]*is not written yet \\(${file}, line \\d+\\)`));
  expect(code).toBe(1);
});

test("the learner's files and the answers import nothing of pith's", () => {
  for (const kind of ["starter", "answers"]) {
    for (const file of readdirSync(join(COURSE, kind), { recursive: true }).filter((name) => name.endsWith(".ts"))) {
      const paths = [...sourceOf(kind, file).matchAll(/from "(.+)";/g)].map(([, path]) => path);
      expect(paths.filter((path) => !/^(node:|\.\.?\/(given\/|starter\/)?[\w-]+\.ts$)/.test(path))).toEqual([]);
    }
  }
});

/** The stage, the mistake, the change to the answer that makes it, and what the report must say. */
const MISTAKES = [
  [1, "passing the arguments unparsed", ["JSON.parse(call.arguments)", "call.arguments"], /did not get the parsed/],
  [1, "not awaiting the tool", ["await tool.run", "tool.run"], /runs the tool[\s\S]*Promise/],
  [
    1,
    "throwing a tool's error on",
    ["return failure(call, messageOf(error))", "throw error"],
    /not JSON give an error result[\s\S]*SyntaxError/,
  ],
  [
    1,
    "not awaiting the context",
    ["await setup.context", "setup.context"],
    /not given the messages[\s\S]*`await` missing/,
  ],
  [1, "never finishing", ["reply.calls.length === 0 &&", "!reply.calls &&"], /asked once too often/],
  [1, "a typo that the loop catches", ["setup.append(reply)", "setup.apend(reply)"], /bug of its own[\s\S]*apend/],
  [1, "pushing onto the context", ["setup.append(reply)", "messages.push(reply)"], /tried to change an array/],
  [1, "dropping the reply", ["setup.append(reply);", ""], /appends its reply[\s\S]*Expected.*\n.*assistant: It is 5/],
  [1, "running a truncated call", ["reply.truncated ?", "false ?"], /truncated reply runs[\s\S]*delete ran/],
  [
    1,
    "calling an abort a failure",
    ['if (!signal.aborted) return { kind: "failed"', 'return { kind: "failed"'],
    /as aborted/,
  ],
  [1, "asking after an abort", ["if (signal.aborted) break;", ""], /Next.*no request is sent after an abort/],
  [
    1,
    "leaving calls open",
    ["of reply.calls) {", "of reply.calls) { if (signal.aborted) break;"],
    /still gets a result/,
  ],
  [1, "keeping the signal from the context", ["setup.context(signal)", "setup.context()"], /context was not given/],
  [1, "taking every throw for an Error", ["error instanceof Error ?", "true ?"], /a tool that throws[\s\S]*No room/],
  [1, "finishing after an abort", [" && !signal.aborted) return", ") return"], /as aborted[\s\S]*still returns/],
  [1, "asking again after cut text", ["=== 0 &&", "=== 0 && !reply.truncated &&"], /truncated reply with no calls/],
  [2, "keeping the signal from the context", ["setup.context(signal)", "setup.context()"], /context was not given/],
  [2, "emptying the queues at a prompt", ["    try {", "    this.takeQueued(); try {"], /queued before a prompt/],
  [2, "clearing running too soon", ["return await this.run", "return this.run"], /running, just after the call/],
  [2, "allowing two runs", ["if (this.running) throw", "if (false) throw"], /a prompt during a run is refused/],
  [2, "appending steering at once", ["this.steering.push(text)", "this.say(text)"], /steering enters after the tool/],
  [2, "losing late steering", ["if (this.steering.length > 0) continue;", ""], /last reply is not lost/],
  [2, "taking the newest follow-up", ["followUps.shift()", "followUps.pop()"], /one at a time/],
  [2, "going on after a failure", ['ending.kind !== "finished"', 'ending.kind === "aborted"'], /a failed run stops/],
  [3, "a path from the leaf up", ["path.reverse()", "path"], /from the root down[\s\S]*Got +\[ "C", "B", "A" \]/],
  [3, "a list for a tree", ["return path.reverse()", "return [...this.entries.values()]"], /starts a branch/],
  [3, "moving to any id", ["id !== null && !this.entries.has(id)", "false"], /moveTo did not throw/],
  [3, "an entry over many lines", ["JSON.stringify(entry)", "JSON.stringify(entry, null, 1)"], /writes one line/],
  [3, "ids from a counter", ["crypto.randomUUID()", "String((this.count = (this.count ?? 0) + 1))"], /id of a saved/],
  [3, "appending to half a line", ['saved !== "" && !saved.endsWith("\\n")', "false"], /half a line from a crash/],
  [
    3,
    "ids from the number of entries",
    ["crypto.randomUUID()", "String(this.entries.size)"],
    /damaged.*[\s\S]*id of a saved/,
  ],
  [
    3,
    "counting on every parent",
    [
      "; entry; entry = this.find(entry.parentId)) path.push(entry);",
      "; entry; entry = entry.parentId && this.find(entry.parentId).valueOf()) path.push(entry);",
    ],
    /a damaged line in the middle[\s\S]*TypeError/,
  ],
  [
    3,
    "trusting a line that parses",
    ['!saved.endsWith("\\n")', "!/}}\\n?$/.test(saved)"],
    /lacks only its last line end/,
  ],
  [
    4,
    "escaping the quotes",
    ["checkpoint.quotes.map(", "checkpoint.quotes.map((quote) => JSON.stringify(quote)).map("],
    /exactly as they were said/,
  ],
  [4, "forgetting the tail", ["[...item.retainedTail]", "[]"], /stands in for everything/],
  [4, "pushing onto the stored tail", ["[...item.retainedTail]", "item.retainedTail"], /tried to change an array/],
  [4, "using the first checkpoint", ["checkpoint = item", "checkpoint ??= item"], /only the last checkpoint/],
  [4, "an off-by-one budget", ["<= keepTokens", "< keepTokens"], /longest tail[\s\S]*Expected +2\n +Got +3/],
  [4, "cutting before a result", [' && message.role !== "tool"', ""], /never starts with a tool result/],
  [4, "dropping earlier quotes", ["...(checkpoint?.quotes ?? []), ", ""], /rule survives[\s\S]*list of quotes/],
  [4, "keeping an empty summary", ['summary.trim() === ""', "false"], /compact did not throw/],
  [5, "forgetting half a line", ["this.unfinishedLine + lines[0]", "lines[0]"], /waits for its empty line/],
  [5, "trimming the value", ['.replace(/^ /, "")', ".trim()"], /less one space/],
  [5, "dropping empty data", ["this.data.length > 0", 'this.data.join("")'], /empty data still counts/],
  [5, "keeping the name", ['this.name = "";', ""], /names one event/],
  [5, "decoding each chunk alone", [", { stream: true }", ""], /character can be split[\s\S]*\\xc3/],
  [5, "splitting only at line feeds", ["/\\r\\n|\\r|\\n/", '"\\n"'], /can also end with/],
  [5, "two line ends for a split CRLF", ['decoded.endsWith("\\r")', "false"], /is one line end/],
  [
    5,
    "a dot that stops at U+2028",
    ["line.slice(field.length + 1)", '(line.match(/:(.*)/)?.[1] ?? "")'],
    /less one space[\s\S]*Given +push\("data: one\\u2028line[\s\S]*dot stops at/,
  ],
  [6, "a line feed with no return", ['ERASE_ROW = "\\r', 'ERASE_ROW = "'], /first frame draws/],
  [6, "not erasing a row", ['"\\r\\x1b[K"', '"\\r"'], /takes the place of the last[\s\S]*Doneing 10s/],
  [6, "moving up by 0", ["distance < 0", "distance <= 0"], /first frame draws/],
  [6, "clearing the screen", ['"\\r\\x1b[J"', '"\\x1b[2J"'], /do not allow[\s\S]*Got +"\\x1b\[2J"/],
  [6, "leaving old rows", ["rows.length < this.drawn.length", "false"], /grows and shrinks/],
  [6, "diffing against erased rows", ["      this.drawn = [];", ""], /finished lines stay above/],
  [6, "redrawing every row", ["line !== this.drawn[index]", "String(rows) !== String(this.drawn)"], /was sent again/],
  [6, "moving down without scrolling", ['"\\n".repeat(distance)', '"\\x1b[B".repeat(distance)'], /at the bottom/],
  [6, "letting a row wrap", ["line.slice(0, this.size.columns - 1)", "line"], /a wide live line is cut/],
  [6, "a live area as tall as it likes", [".slice(-(this.size.rows - 1))", ""], /a tall live area/],
];

test.each(MISTAKES)("stage %d catches %s", async (number, _, edit, expected) => {
  const { code, output } = await checkIn(solved(changed(number, edit)), String(number));
  expect(output.slice(output.indexOf("Next, check"))).toMatch(expected);
  expect(output).toMatch(/\n {2}Problem [\s\S]*\n {2}Hint /);
  expect(code).toBe(1);
});

/** Built in other ways than the worked answers. */
const OTHER_SOLUTIONS = {
  "1-loop.ts": `
    const refuse = (call, text) => ({ isError: true, text, callId: call.id, role: "tool" });
    export const runTool = (call, tools, signal) => Promise.resolve()
      .then(() => (signal.throwIfAborted(), tools.filter((tool) => tool.name === call.name)))
      .then(([tool]) => tool?.run(JSON.parse(call.arguments), signal) ?? Promise.reject(call.name + "?"))
      .then((text) => ({ ...refuse(call, text), isError: false }), (error) => refuse(call, "Oh: " + error));
    export async function runLoop(setup, signal) {
      try {
        const messages = await setup.context(signal);
        signal.throwIfAborted();
        const reply = await setup.model(messages, signal);
        setup.append(reply);
        const results = [];
        for (const call of reply.calls) results.push(reply.truncated ? refuse(call, "Cut") : await runTool(call, setup.tools, signal));
        for (const result of results) setup.append(result);
        signal.throwIfAborted();
        return results.length ? runLoop(setup, signal) : { kind: "finished" };
      } catch (error) {
        return signal.aborted ? { kind: "aborted" } : { kind: "failed", reason: String(error) };
      }
    }`,
  "3-tree.ts": `
    export class Tree {
      constructor(saved, write) {
        this.write = write;
        this.all = saved.split("\\n").flatMap((line) => { try { return [JSON.parse(line)]; } catch { return []; } });
        this.leaf = this.all.at(-1)?.id ?? null;
        if (/[^\\n]$/.test(saved)) write("\\n");
      }
      append(item) {
        const entry = { item, parentId: this.leaf, id: String(Number(this.all.at(-1)?.id ?? 0) + 1) };
        this.all.push(entry);
        this.write(JSON.stringify(entry));
        this.write("\\n");
        this.leaf = entry.id;
        return entry;
      }
      get(id) { return this.all.find((entry) => entry.id === id); }
      path(entry = this.get(this.leaf)) { return entry ? [...this.path(this.get(entry.parentId) ?? null), entry] : []; }
      moveTo(id) { if (id !== null && !this.get(id)) throw "unknown"; this.leaf = id; }
      tips() { return this.all.filter(({ id }) => this.all.every(({ parentId }) => parentId !== id)); }
    }`,
  "5-sse.ts": `
    export class SseDecoder {
      bytes = [];
      count = 0;
      push(chunk) {
        this.bytes.push(...chunk);
        const text = new TextDecoder().decode(new Uint8Array(this.bytes)).replace(/\\r\\n?/g, "\\n");
        const events = text.split("\\n\\n").slice(0, -1).flatMap((block) => {
          const values = (name) => block.split("\\n").filter((line) => line.split(":")[0] === name)
            .map((line) => line.replace(/^\\w+:? ?/, ""));
          return values("data").length ? [{ data: values("data").join("\\n"), event: values("event").pop() || "message" }] : [];
        });
        const fresh = events.slice(this.count);
        this.count = events.length;
        return fresh;
      }
    }`,
  "6-renderer.ts": `
    export class Renderer {
      old = [];
      constructor(size) { this.size = size; }
      frame(finished, live) {
        const rows = live.slice(1 - this.size.rows).map((line) => line.slice(0, this.size.columns - 1));
        if (!finished.length && JSON.stringify(rows) === JSON.stringify(this.old)) return "";
        let out = "\\x1b[?2026h\\r" + "\\x1b[F".repeat(Math.max(this.old.length - 1, 0));
        if (finished.length) out += "\\x1b[0J" + finished.join("\\r\\n") + "\\r\\n";
        out += rows.map((row, index) => (!finished.length && row === this.old[index] ? "" : "\\x1b[2K" + row)).join("\\n\\r");
        this.old = rows;
        return out + "\\x1b[" + (rows.at(-1).length + 1) + "G\\x1b[J\\x1b[?2026l";
      }
    }`,
  ...changed(
    2,
    ["if (this.steering.length > 0) continue;", ""],
    ["this.followUps.shift()", "this.steering.shift() ?? this.followUps.shift()"],
  ),
  ...changed(4, [
    '[{ role: "user", text }',
    '[{ role: "user", text: [...checkpoint.quotes, checkpoint.summary].join() }',
  ]),
};

test("other right solutions pass", async () => {
  expect(await checkIn(solved(OTHER_SOLUTIONS))).toEqual({ code: 0, output: expect.stringContaining("make an agent") });
});

test("the terminal model agrees with an emulator on random output", async () => {
  const random = seeded(1);
  const moves = ["A", "2A", "0A", "B", "9B", "C", "3C", "2D", "E", "F", "3G", "K", "2K", "J", "1m"].map(
    (end) => `\x1b[${end}`,
  );
  // Terminals differ in what they erase or move just after the last column, so a full row is followed by a return.
  const pieces = [...moves, "\r", "\n", "\r\n", "\rab", "\r12345678\r", "\r1234567890"];
  for (let round = 0; round < 200; round++) {
    const output = random.listOf(25, () => random.pick(pieces)).join("");
    const [model, real] = [new Terminal({ columns: 8, rows: 4 }), emulator(8, 4)];
    expect(model.write(output)).toBeUndefined();
    await real.write(output);
    const buffer = real.terminal.buffer.active;
    const rows = Array.from({ length: buffer.length }, (_, row) => buffer.getLine(row).translateToString().trimEnd());
    expect([model.lines().join("\n").trimEnd(), model.row, model.column], JSON.stringify(output)).toEqual([
      rows.join("\n").trimEnd(),
      buffer.baseY + buffer.cursorY,
      buffer.cursorX,
    ]);
  }
});
