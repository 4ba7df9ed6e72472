import { expect, test } from "bun:test";
import { join } from "node:path";
import { runsWithoutWarning } from "../../sandbox/support.ts";
import { call } from "../../support/chat-server.ts";
import { emptyRepository } from "../../support/git.ts";
import { writeFiles } from "../../support/scratch.ts";
import { ctrl, inTerminal, KEYS } from "../../support/terminal.ts";

const sent = (ui, number) => JSON.stringify(ui.requests[number].messages);

test.if(runsWithoutWarning)("a run shows its thinking, tools, diff, answer, changed files and footer", async () => {
  const usage = { prompt_tokens: 12_800, completion_tokens: 0, prompt_tokens_details: { cached_tokens: 6400 } };
  const ui = inTerminal({
    files: { "sum.js": "// sums\nconst sum = (a, b) => a - b;\n", ...emptyRepository(".", "topic") },
    model: { reasoning: true, cost: { input: 100, output: 0, cacheRead: 0, cacheWrite: 0 } },
    script: [
      { thinking: "Look first.", ...call("read", { path: "sum.js" }) },
      call("edit", { path: "sum.js", edits: [{ oldText: "a - b", newText: "a + b" }] }),
      call("bash", { command: "seq 9" }),
      { text: "It **adds** now.", usage },
    ],
  });
  ui.send("fix it");
  await ui.shows("M sum.js");
  await ui.shows(/\(topic\) · m · thinking \w+ · 10% of 128k · \d+% cached · \$0\.\d/);
  expect(ui.text()).toContain(
    [
      ...["┃ fix it", "", "Look first.", "", "● read sum.js  2 lines", ""],
      ...[
        "● edit sum.js  +1 -1",
        "  1   // sums",
        "  2 - const sum = (a, b) => a - b;",
        "  2 + const sum = (a, b) => a + b;",
        "",
      ],
      ...[
        "● $ seq 9",
        "  … 3 earlier lines · Ctrl+O shows all",
        "  4",
        "  5",
        "  6",
        "  7",
        "  8",
        "  9",
        "",
        "It adds now.",
      ],
    ].join("\n"),
  );
  expect(ui.cellOf("+ b;").isInverse()).toBeTruthy();
  expect(ui.cellOf("Look first").isDim()).toBeTruthy();
});

test("a long table reaches the scrollback once, and model text sets no title or clipboard", async () => {
  const rows = Array.from({ length: 300 }, (_, n) => `| row${n}. | x |`).join("\n");
  const ui = inTerminal({
    rows: 12,
    script: [`\x1b]0;owned\x07\x1b]52;c;b3duZWQ=\x07\x1b[3J\n|a|b|\n|-|-|\n${rows}\n\nThe end.`],
  });
  ui.send("go");
  await ui.shows("The end.");
  await ui.idle();
  expect(ui.text().match(/row\d+\./g)).toEqual(rows.match(/row\d+\./g));
  expect(ui.bytes()).not.toMatch(/\x1b\[[23]J|\x1b\]0;|\x1b\]52/);
});

test("Enter steers and Alt+Enter follows up, and both show until they are delivered", async () => {
  const { promise: hold, resolve } = Promise.withResolvers();
  const ui = inTerminal({ script: [{ text: "busy", hold }, "steered", "followed"] });
  ui.send("first");
  await ui.shows("busy");
  ui.type(`afterwards${KEYS.altEnter}`);
  ui.send("instead");
  await ui.shows("steer instead\n  later afterwards");
  resolve();
  await ui.shows("┃ instead\n\nsteered\n\n┃ afterwards\n\nfollowed");
  await ui.hides("later afterwards");
});

test("queued text comes back on Alt+Up and on Esc, pastes whole, and is sent only once", async () => {
  const ui = inTerminal({ script: [{ text: "busy", hold: new Promise(() => {}) }, "done"] });
  const big = Array.from({ length: 40 }, (_, n) => `log ${n}`).join("\n");
  ui.send("first");
  await ui.shows("busy");
  ui.send("second");
  await ui.shows("steer second");
  ui.type(KEYS.altUp);
  await ui.draftIs("second");
  ui.type(ctrl("u"));
  ui.send(big);
  await ui.shows("steer log 0");
  ui.type("\x1b");
  await ui.shows("Interrupted.");
  await ui.draftIs("[pasted 40 lines]");
  expect(ui.requests).toHaveLength(1);
  ui.type(KEYS.enter);
  await ui.shows("done");
  expect(sent(ui, 1).match(/log 39|second|pasted/g)).toEqual(["log 39"]);
});

test("a running command shows its tail and a timer", async () => {
  const ui = inTerminal({
    script: [call("bash", { command: "echo so$((1+1))far; until [ -e go ]; do sleep .05; done" }), "done!"],
  });
  ui.send("go");
  await ui.shows(/○ \$ .* \ds\n {2}so2far/);
  writeFiles(ui.cwd, { go: "" });
  await ui.shows("done!");
});

test("a retry counts down, and Esc ends it", async () => {
  const busy = Response.json({ error: { message: "Slow down" } }, { status: 429, headers: { "retry-after": "40" } });
  const ui = inTerminal({ script: [busy] });
  ui.send("go");
  await ui.shows(/Retry 1 of \d+ in \d+s/);
  ui.type(KEYS.escape);
  await ui.idle();
  expect(ui.text()).not.toContain("Retry 1");
});

test("!command is shared with the model and !!command is not", async () => {
  const ui = inTerminal({ script: ["seen"] });
  ui.send("!echo open$((1+1))");
  await ui.shows("● $ echo open$((1+1))\nopen2");
  await ui.idle();
  ui.send("!!echo hidden$((1+1))");
  await ui.shows("hidden2\nnot shared");
  ui.send("and?");
  await ui.shows("seen");
  expect(sent(ui, 0)).toContain("open2");
  expect(sent(ui, 0)).not.toContain("hidden");
});

test("Ctrl+O shows what was left out, finds text, and gives the screen back", async () => {
  const ui = inTerminal({
    config: { "settings.json": { hideThinkingBlock: true } },
    script: [{ thinking: "private musing", ...call("bash", { command: "seq -f n%g. 200" }) }, "done"],
  });
  ui.send("go");
  await ui.shows("done");
  await ui.idle();
  const before = ui.lines().slice(0, -1);
  expect(ui.text()).not.toMatch(/private musing|n77\./);
  ui.type(ctrl("o"));
  await ui.shows("Transcript");
  ui.type("/N77.\r");
  await ui.shows("match 1/1");
  expect(ui.cellOf("n77.").isInverse()).toBeTruthy();
  ui.type("g");
  await ui.shows("private musing");
  ui.type("q");
  await ui.idle();
  expect(ui.lines().slice(0, -1)).toEqual(before);
});

test("a long run rings the terminal when it ends", async () => {
  const ui = inTerminal({
    config: { "settings.json": { notifyAfterSeconds: 0.000001 } },
    env: { TERM: "xterm-kitty" },
    script: ["done"],
  });
  await ui.ready();
  ui.send("go");
  await ui.waitFor(() => ui.bytes().includes("\x1b]9;pith is done"));
});

test("an image is drawn where the terminal can, and is one line elsewhere", async () => {
  const dot = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==";
  const options = {
    files: { "dot.png": Buffer.from(dot, "base64") },
    model: { input: ["text", "image"] },
    script: ["a dot"],
    args: ["@dot.png", "what?"],
  };
  const [kitty, plain] = [inTerminal({ ...options, env: { TERM: "xterm-kitty" } }), inTerminal(options)];
  await plain.shows(/\[image\/png, \d+B\]\n\na dot/);
  await kitty.shows("a dot");
  expect(kitty.bytes()).toContain("\x1b_Ga=T,f=100");
});

test("the demo runs here too, at 40 columns and without colour", async () => {
  const ui = inTerminal({ args: ["--demo"], columns: 40, env: { NO_COLOR: "1" } });
  await ui.shows("M price.sh");
  expect(ui.bytes()).not.toMatch(/\x1b\[[349]\dm/);
});

test("a !command during a run shows its output at once, and only once", async () => {
  const { promise: hold, resolve } = Promise.withResolvers();
  const ui = inTerminal({ script: [{ text: "busy", hold }, "seen"] });
  ui.send("go");
  await ui.shows("busy");
  ui.send("!echo out$((1+1))");
  await ui.shows("● $ echo out$((1+1))\nout2");
  resolve();
  await ui.idle();
  ui.send("and?");
  await ui.shows("seen");
  expect(sent(ui, 1)).toContain("out2");
  expect(ui.text().match(/out2/g)).toHaveLength(1);
});

test("at 40 columns no word of a remark or hint is cut, and only a run offers to be steered", async () => {
  const ui = inTerminal({ columns: 40 });
  await ui.draftIs("Ask anything · / commands · @ files");
  ui.type(ctrl("t"));
  await ui.shows("Ctrl+O still\nshows it.");
  ui.send("!sleep 60");
  await ui.shows("Running");
  expect(ui.text()).not.toContain("steers");
});

test("a call names its file from the project's folder, and a read says where it starts", async () => {
  const read = () => call("read", { path: join(ui.cwd, "a.txt"), offset: 2 });
  const ui = inTerminal({ files: { "a.txt": "1\n2\n3\n" }, script: [read, "done"] });
  ui.send("go");
  await ui.shows("● read a.txt:2  2 lines");
});

test("a big write shows its path while it streams", async () => {
  const start = `{"path": "src/big.ts", "content": "${"x".repeat(12_000)}`;
  const delta = { tool_calls: [{ index: 0, id: "1", function: { name: "write", arguments: start } }] };
  const unending = new ReadableStream({
    start: (stream) => stream.enqueue(`data: ${JSON.stringify({ choices: [{ delta }] })}\n\n`),
  });
  const ui = inTerminal({ script: [new Response(unending, { headers: { "content-type": "text/event-stream" } })] });
  ui.send("go");
  await ui.shows("Preparing write src/big.ts (12kB)");
  expect(ui.requests).toHaveLength(1);
});
