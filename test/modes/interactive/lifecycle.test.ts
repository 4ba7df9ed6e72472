import { expect, test } from "bun:test";
import { join } from "node:path";
import { binary, root, workspace } from "../../support/pith.ts";
import { ctrl, inTerminal, KEYS } from "../../support/terminal.ts";

test.each([
  ["Ctrl+D", (ui) => ui.type(ctrl("d")), 0],
  ["Ctrl+C twice", (ui) => ui.type(ctrl("c") + ctrl("c")), 0],
  ["SIGINT", (ui) => ui.child.kill("SIGINT"), 130],
  ["SIGTERM", (ui) => ui.child.kill("SIGTERM"), 143],
  ["SIGHUP", (ui) => ui.child.kill("SIGHUP"), 129],
])("%s in the middle of a reply keeps its text and restores the terminal", async (_, end, code) => {
  const ui = inTerminal({ script: [{ text: "half a line", hold: new Promise(() => {}) }] });
  ui.send("go");
  await ui.shows("half a line");
  expect(ui.isRestored()).toBe(false);
  end(ui);
  expect(await ui.child.exited).toBe(code);
  await ui.waitFor(ui.isRestored);
  await ui.hides("% of 128k");
  expect(ui.text().match(/half a line/g)).toHaveLength(1);
});

test("Ctrl+C as soon as anything is drawn restores the terminal", async () => {
  const ui = inTerminal();
  await ui.waitFor(() => ui.bytes() !== "");
  ui.type(ctrl("c") + ctrl("c"));
  await ui.child.exited;
  await ui.waitFor(ui.isRestored);
});

test("a crash, even under the pager, restores the terminal and says why", async () => {
  const extension = `export default () => process.on("SIGUSR2", () => process.emit("uncaughtException", Object.assign(new Error(), { stack: "a bad bug\\n at /$bunfs/root/pith" })));`;
  const ui = inTerminal({ config: { "extensions/crash.ts": extension } });
  await ui.ready();
  ui.type(ctrl("o"));
  await ui.shows("Transcript");
  ui.child.kill("SIGUSR2");
  expect(await ui.child.exited).toBe(1);
  await ui.waitFor(ui.isRestored);
  await ui.shows("a bad bug");
});

test.each([
  ["-c", ["-c"], () => {}],
  ["-r", ["-r"], (ui) => ui.shows("Enter choose").then(() => ui.type("\r"))],
])("after a kill, %s tells what was cut short below the conversation, where it is seen", async (_, args, pick) => {
  const place = workspace({ script: ["first reply", { text: "half a line", hold: new Promise(() => {}) }] });
  const killed = inTerminal({ place });
  killed.send("one");
  await killed.shows("first reply");
  await killed.idle();
  killed.send("last prompt");
  await killed.shows("half a line");
  killed.child.kill("SIGKILL");
  await killed.child.exited;

  const ui = inTerminal({ place, args });
  await pick(ui);
  await ui.shows(/┃ last prompt\s+! The last prompt of this session got no reply/);
});

test("a failure to start is told on a restored terminal", async () => {
  const ui = inTerminal({ config: { "models.json": "{ broken" } });
  expect(await ui.child.exited).toBe(1);
  await ui.shows("models.json");
  await ui.waitFor(ui.isRestored);
});

test("without process.binding, keys arrive one by one, the size is known and the terminal is restored", async () => {
  const command = [process.execPath, "--preload", "./no-binding.ts", join(root, "src/main.ts")];
  const files = { "no-binding.ts": 'delete process.binding; console.log("binding is", typeof process.binding);' };
  const ui = inTerminal({ command, files, columns: 120, script: ["word ".repeat(30)] });
  await ui.shows("binding is undefined");
  await ui.ready();
  expect(ui.isRestored()).toBe(false);
  ui.type(`ello${ctrl("a")}h`);
  await ui.draftIs("hello");
  ui.type(KEYS.enter);
  await ui.shows(/^(word ){23}word\n(word ){5}word$/m);
  ui.resize(10, 3);
  await ui.shows("┃ Ask any…");
  ui.type(ctrl("d"));
  expect(await ui.child.exited).toBe(0);
  await ui.waitFor(ui.isRestored);
});

test("closing the terminal ends pith", async () => {
  const ui = inTerminal();
  await ui.ready();
  ui.pty.close();
  expect(await ui.child.exited).toBe(129);
});

test("Ctrl+Z gives the shell a restored terminal, and fg brings the draft back", async () => {
  const script = '"$0"; echo "in the shell"; read go; fg';
  const ui = inTerminal({ command: ["bash", "-mc", script, binary()] });
  await ui.ready();
  ui.type(`draft${ctrl("z")}`);
  await ui.shows("in the shell");
  await ui.waitFor(ui.isRestored);
  ui.type("\r");
  await ui.draftIs("draft");
  ui.type("!");
  await ui.draftIs("draft!");
});

test("key reports that are still on their way do not reach the shell", async () => {
  const ui = inTerminal({ command: ["sh", "-c", '"$0"; echo next; read line; echo "got [$line]"', binary()] });
  await ui.ready();
  // The terminal sends one more key before it has seen that the protocol is off.
  ui.terminal.parser.registerCsiHandler({ prefix: "<", final: "u" }, () => ui.type("\x1b[100;5u"));
  ui.type("\x1b[100;5u");
  await ui.shows("next");
  ui.type("clean\r");
  await ui.shows("got [clean]");
});

test("resizing down to 10 columns and 3 rows and back replays nothing", async () => {
  const ui = inTerminal({ script: ["answer"] });
  ui.send("go");
  await ui.shows("answer");
  await ui.idle();
  const before = ui.bytes().length;
  ui.resize(10, 3);
  await ui.shows("┃ Ask any…");
  ui.resize(100, 30);
  await ui.ready();
  expect(ui.bytes().slice(before)).not.toContain("answer");
  expect(ui.text().match(/answer/g)).toHaveLength(1);
});

test("TERM=dumb gets whole lines, numbered choices and no escape sequence", async () => {
  const ui = inTerminal({ env: { TERM: "dumb" }, script: ["A **plain** answer."] });
  await ui.shows(/^>$/m);
  ui.type("hello\r");
  await ui.shows("A plain answer.");
  ui.type("/fork\r");
  await ui.shows("1. hello");
  ui.type("1\r");
  await ui.shows("Forked");
  ui.type(ctrl("d"));
  expect(await ui.child.exited).toBe(0);
  expect(ui.bytes()).not.toContain("\x1b");
});
