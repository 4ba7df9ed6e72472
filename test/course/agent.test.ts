// The worked answers, joined by the given files, as an agent in a terminal.

import { expect, test } from "bun:test";
import { call, chatServer } from "../support/chat-server.ts";
import { writeFiles } from "../support/scratch.ts";
import { ctrl, inTerminal, KEYS, paste } from "../support/terminal.ts";
import { MAIN, solved } from "./support.ts";

async function start({ cwd = solved(), env = {}, script, args = ["--unchecked"] } = {}) {
  const server = script && chatServer(script);
  const settings = server && { OPENAI_BASE_URL: server.baseUrl, OPENAI_MODEL: "m" };
  const place = { cwd, env: { ...settings, ...env }, requests: server?.requests };
  const ui = inTerminal({ place, command: [...MAIN, "--dir", ".", "run", ...args] });
  await ui.shows("[idle");
  /** Sends a line, and waits until its outcome shows with the agent idle below it. */
  async function say(line, outcome) {
    ui.type(`${line}\r`);
    await ui.shows(new RegExp(`${outcome.source}.*\\n\\[idle.*\\n>$`));
  }
  return { ...ui, say };
}

const lastTexts = (request, count) => request.messages.slice(-count).map(({ content }) => content);

test("with no settings, the scripted model calls a tool, and the session goes on after a restart", async () => {
  const first = await start({ args: [], env: { HTTP_PROXY: "http://127.0.0.1:1", OPENAI_API_KEY: "made-up-key" } });
  await first.say("add 2 and 3", /> add 2 and 3\nI will add\.\n\* add {"a":2,"b":3}\n {2}result: 5\nThe tool said “5”/);
  await first.say("read ../secret.ts", /error: The argument file must be one of 1-loop[\s\S]*The tool said[\s\S]*/);
  first.type(ctrl("c"));
  expect(await first.child.exited).toBe(0);

  const second = await start({ cwd: first.cwd });
  await second.say("你好", /heard “你好”\. Messages in my context: 9/);
});

test("Ctrl+C interrupts a tool, and what was queued comes back to the draft", async () => {
  const ui = await start();
  ui.type("wait 600\r");
  await ui.shows("* wait");
  ui.type("/later then this\r/go 1\r");
  await ui.shows("Wait until the agent is idle");
  ui.type(ctrl("u") + ctrl("c"));
  await ui.shows(/error: .*\nInterrupted\.\n\[idle.*\n> then this$/);
  ui.type(ctrl("c"));
  await ui.shows(/Interrupted\.\nNot sent: then this/);
});

test("steering and follow-ups reach a server in their order, with the key", async () => {
  const hold = Promise.withResolvers();
  const script = [
    { text: "Starting.", hold: hold.promise, ...call("add", { a: 1, b: 2 }) },
    (_body, _number, request) => `Steered. ${request.headers.get("authorization")}`,
    "Followed\x1b[2J up.",
  ];
  const ui = await start({ script, env: { OPENAI_API_KEY: "made-up-key" } });
  ui.type("go\r");
  await ui.shows("Starting.");
  ui.type("/later write the docs\ruse tabs\r");
  await ui.shows("(queued as steering: use tabs)");
  hold.resolve();
  await ui.shows(/result: 3\n> use tabs\nSteered\. Bearer made-up-key\n> write the docs\nFollowed\[2J up\./);
  expect(lastTexts(ui.requests[1], 2)).toEqual(["3", "use tabs"]);
  expect(ui.requests[0].tools.map((tool) => tool.function.name)).toEqual(["add", "wait", "read"]);
});

test("/go returns to before a prompt, and then to the end of the old branch", async () => {
  const ui = await start({ script: ["One.", "Two.", "Other.", "Back."] });
  await ui.say("first", /One/);
  await ui.say("second", /Two/);
  await ui.say("/tree", /2\. before > second\n3\. the end of a branch: Two/);
  await ui.say("/go 2", /before > second/);
  await ui.say("instead", /Other/);
  await ui.say("/go 9", /takes a number/);
  await ui.say("/go 3", /the end of a branch: Two/);
  await ui.say("again", /Back/);
  expect(lastTexts(ui.requests[2], 3)).toEqual(["first", "One.", "instead"]);
  expect(lastTexts(ui.requests[3], 3)).toEqual(["second", "Two.", "again"]);
});

test("it compacts near the window and on /compact, and the user's words survive both", async () => {
  let summaries = 0;
  const script = ({ tools, messages }) =>
    tools ? (messages.at(-1).content === "more" ? "word ".repeat(70) : "Yes.") : `Summary ${++summaries}.`;
  const ui = await start({ script, env: { CONTEXT_WINDOW: "100" } });
  await ui.say("never touch the lock file", /Yes/);
  await ui.say("more", /word/);
  await ui.say("next", /Compacted\. The summary: Summary 1\.\nYes/);
  await ui.say("/compact", /Summary 2/);
  await ui.say("last", /> last\nYes/);
  expect(ui.requests.at(-1).messages[1].content).toMatch(/Summary 2[\s\S]*never touch the lock file/);
});

test("a server's refusal and a cut stream are shown, and the next prompt works", async () => {
  const cut = new Response('data: {"choices":[{"delta":{"content":"Hal"}}]}\n\n');
  const ui = await start({ script: [new Response("No such model", { status: 404 }), cut, "Fine."] });
  await ui.say("one", /Failed: The server answered 404: No such model/);
  await ui.say("two", /> two\nFailed: The server's stream ended before the reply did/);
  await ui.say("three", /Fine/);
});

test("a call that a crash left open gets a result before the next request", async () => {
  const item = { role: "assistant", text: "", calls: [{ id: "c1", name: "wait", arguments: "{" }], truncated: false };
  const cwd = writeFiles(solved(), { "session.jsonl": `${JSON.stringify({ id: "a", parentId: null, item })}\n{"id":` });
  const ui = await start({ cwd, script: ["Fine."] });
  await ui.say("hello", /Fine/);
  expect(ui.requests[0].messages.slice(1)).toMatchObject([
    { tool_calls: [{ id: "c1", function: { arguments: "{}" } }] },
    { role: "tool", tool_call_id: "c1" },
    { role: "user" },
  ]);
});

/** A session file in which each item is a child of the one before. */
function sessionLines(...items) {
  return items.map((item, index) =>
    JSON.stringify({ id: `e${index}`, parentId: index ? `e${index - 1}` : null, item }),
  );
}

const said = (text) => ({ role: "user", text });
const answered = (text, ...calls) => ({ role: "assistant", text, calls, truncated: false });

test("a session saved with a BOM, CRLF and stray lines goes on, and /new leaves it", async () => {
  const text = `\ufeff${[...sessionLines(said("one"), answered("One.")), "", "null", "{}"].join("\r\n")}`;
  const ui = await start({ cwd: solved({ "session.jsonl": text }), script: ["Two.", "Fresh."] });
  await ui.say("two", /Two/);
  await ui.say("/new", /new conversation/);
  await ui.say("three", /Fresh/);
  expect(ui.requests.map((request) => request.messages.slice(1).map(({ content }) => content))).toEqual([
    ["one", "One.", "two"],
    ["three"],
  ]);
});

test.each([
  ["a call", 1, ["5.", "two", "Two.", "three"]],
  ["the reply before a prompt", 3, ["two", "Two.", "three"]],
])("damage to the line of %s is told, and what follows it can be sent", async (_, damaged, expected) => {
  const adding = answered("", { id: "c1", name: "add", arguments: "{}" });
  const sum = { role: "tool", callId: "c1", text: "5", isError: false };
  const lines = sessionLines(said("one"), adding, sum, answered("5."), said("two"), answered("Two."));
  const cwd = solved({ "session.jsonl": lines.with(damaged, '{"id":').join("\n") });
  const ui = await start({ cwd, script: ["Three."] });
  await ui.shows("A line of session.jsonl is damaged");
  await ui.say("three", /Three/);
  expect(lastTexts(ui.requests[0], 10).slice(1)).toEqual(expected);
  await ui.say("/go 1", /You are now at 1, before > two/);
});

test("pasted lines are one prompt, and arrow keys type nothing", async () => {
  const ui = await start({ script: ["Fine."] });
  await ui.say(`${KEYS.up}\x1bOA${paste("one\rtwo\r\nthree")}`, /Fine/);
  expect(lastTexts(ui.requests[0], 1)).toEqual(["one\ntwo\nthree"]);
  ui.type(ctrl("c"));
  await ui.waitFor(() => ui.bytes().endsWith("\x1b[?2004l"), "the terminal stops marking pastes");
});

test("the cursor follows wide characters, and a resize leaves one live area", async () => {
  const ui = await start();
  ui.type("漢字 a");
  await ui.waitFor(() => ui.terminal.buffer.active.cursorX === 8, "the cursor is after the draft");
  for (const columns of [90, 80, 110]) {
    const drawn = ui.bytes().split("[idle").length;
    ui.resize(columns, 30);
    await ui.waitFor(() => ui.bytes().split("[idle").length > drawn, "the live area is drawn again");
  }
  ui.type("b");
  await ui.shows(/steer it\.\n\[idle.*\n> 漢字 ab$/);
});
