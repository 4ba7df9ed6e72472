import { expect, test } from "bun:test";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { call } from "../../support/chat-server.ts";
import { workspace } from "../../support/pith.ts";
import { rpcClient } from "../../support/rpc.ts";
import { writeFiles } from "../../support/scratch.ts";
import { ctrl, inTerminal, KEYS } from "../../support/terminal.ts";

const settingsOf = (ui) =>
  existsSync(join(ui.home, "settings.json")) ? JSON.parse(readFileSync(join(ui.home, "settings.json"), "utf8")) : {};

/** A session of two exchanges. Each reply is numbered by its request. */
async function talked(options) {
  const ui = inTerminal({ script: (_, number) => `reply${number}.`, ...options });
  for (const [number, prompt] of ["apples", "pears"].entries()) {
    ui.send(prompt);
    await ui.shows(`reply${number}.`);
    await ui.idle();
  }
  return ui;
}

test("/help lists every command, and a part of a name runs it from the menu", async () => {
  const ui = inTerminal();
  await ui.ready();
  ui.type("/hel\r");
  await ui.shows("Ctrl+O");
  const names =
    "help model thinking login logout new resume tree fork name session compact pin context jobs copy export settings quit";
  for (const name of names.split(" ")) expect(ui.text()).toContain(`\n/${name} `);
  ui.send("/quit");
  expect(await ui.child.exited).toBe(0);
});

test("an unknown command gets a suggestion and stays from the model, but a path does not", async () => {
  const ui = inTerminal({ script: ["ok!"] });
  ui.send("/modle");
  await ui.shows("Did you mean /model?");
  ui.send("/usr/bin/env fails");
  await ui.shows("ok!");
  expect(JSON.stringify(ui.requests)).not.toContain("modle");
});

test("/model and /thinking switch for the session, and only --default saves the choice", async () => {
  const place = workspace();
  const models = [{ id: "m" }, { id: "wise", reasoning: true }];
  writeFiles(place.home, {
    "models.json": {
      providers: { mock: { baseUrl: place.baseUrl, api: "openai-completions", apiKey: "made-up", models } },
    },
  });
  const ui = inTerminal({ place });
  await ui.ready();
  ui.send("/model wis");
  await ui.shows("· wise · thinking");
  ui.send("/thinking");
  await ui.shows("Thinking level");
  ui.type("low\r");
  await ui.shows("thinking low");
  expect(settingsOf(ui)).toEqual({});
  ui.send("/model wis --default");
  await ui.waitFor(() => settingsOf(ui).defaultModel);
  ui.send("/thinking --default low");
  await ui.waitFor(() => settingsOf(ui).defaultThinkingLevel);
  expect(settingsOf(ui)).toEqual({ defaultProvider: "mock", defaultModel: "wise", defaultThinkingLevel: "low" });
});

test("/new keeps the old lines in the scrollback, and /resume and -r go back", async () => {
  const ui = await talked();
  ui.send("/name fruit");
  await ui.shows("· fruit ·");
  ui.send("/new");
  await ui.shows("New session");
  expect(ui.screen().join()).not.toContain("pears");
  expect(ui.text().match(/reply1\./g)).toHaveLength(1);
  ui.send("/resume");
  await ui.shows("❯ fruit");
  ui.type(KEYS.enter);
  await ui.waitFor(() => ui.screen().includes("reply1."));
  ui.send("/quit");
  await ui.child.exited;
  const again = inTerminal({ place: ui, args: ["-r"] });
  await again.shows("❯ fruit");
  again.type(KEYS.enter);
  await again.shows("reply1.");
});

test("/tree moves back, shows both branches, labels and searches", async () => {
  const ui = await talked();
  ui.send("/tree");
  await ui.shows("Session tree");
  ui.type(KEYS.up + KEYS.enter);
  await ui.shows("Just move");
  ui.type(KEYS.enter);
  await ui.draftIs("pears");
  ui.type(`${ctrl("u")}plums\r`);
  await ui.shows("reply2.");
  await ui.idle();
  expect(JSON.stringify(ui.requests[2])).not.toContain("pears");
  ui.send("/tree");
  await ui.shows("  ├─ ○ you: pears\n  │  ○ reply1.\n  └─ ● you: plums\n❯    ● (here) reply2.");
  ui.type(ctrl("l"));
  await ui.shows("Label");
  ui.type("best\r");
  await ui.shows("[best] reply2.");
  ui.type("best");
  await ui.shows("1/1");
});

test("/fork starts another session just before a prompt", async () => {
  const ui = await talked();
  ui.send("/fork");
  await ui.shows("❯ pears");
  ui.type(KEYS.enter);
  await ui.draftIs("pears");
  expect(ui.screen()).toContain("reply0.");
  expect(ui.screen()).not.toContain("reply1.");
});

test("/session, /context, /copy and /export tell what is there", async () => {
  const ui = await talked();
  ui.type("/cost\r");
  await ui.shows("2 prompts");
  ui.send("/copy");
  await ui.waitFor(() => ui.bytes().includes(`\x1b]52;c;${btoa("reply1.")}`));
  ui.send("/export talk.md");
  await ui.shows("Saved to");
  expect(readFileSync(join(ui.cwd, "talk.md"), "utf8")).toContain("pears");
  ui.send("/context");
  await ui.shows(/4 messages +\d+/);
  expect(ui.text()).toContain(ui.requests[0].messages[0].content.slice(0, 40));
  ui.type("G");
  await ui.shows(/3\. user \d+ tokens\npears/);
});

test("/compact shows progress, then what it freed", async () => {
  const { promise: hold, resolve } = Promise.withResolvers();
  const long = (number) => `${"word ".repeat(1500)}reply${number}.`;
  const ui = await talked({
    model: { contextWindow: 10_000 },
    script: (_, number) => (number < 2 ? long(number) : { text: "Fruit.", hold }),
  });
  ui.send("/compact");
  await ui.shows("Compacting");
  resolve();
  await ui.shows(/Compacted from \S+ to \S+ tokens/);
});

const WAITS = call("bash", { command: "until [ -e go ]; do sleep .05; done; echo finished$((1+1))" });

test("/compact waits for a command to end, and /new asks before it stops one", async () => {
  const long = `${"word ".repeat(1500)}the end.`;
  const ui = inTerminal({ model: { contextWindow: 10_000 }, script: [long, WAITS, long, "Summary."] });
  ui.send("first");
  await ui.shows("the end.");
  await ui.idle();
  ui.send("second");
  await ui.shows("○ $ until");
  ui.send("/new");
  await ui.shows("Stop it?");
  ui.type(KEYS.escape);
  await ui.hides("Stop it?");
  ui.send("/compact");
  await ui.shows("when this run ends");
  writeFiles(ui.cwd, { go: "" });
  await ui.shows(/finished2[\s\S]*Compacted from/);
});

test("Esc Esc goes back to an earlier prompt, but not while there is a draft", async () => {
  const ui = await talked();
  ui.type(`x${KEYS.escape}${KEYS.escape}y`);
  await ui.draftIs("xy");
  ui.type(ctrl("u") + KEYS.escape);
  await ui.shows("Esc again to go back");
  ui.type(KEYS.escape);
  await ui.shows("❯ pears");
  ui.type(KEYS.enter);
  await ui.draftIs("pears");
  ui.type(`${ctrl("u")}plums\r`);
  await ui.shows("reply2.");
  expect(ui.requests[2].messages.slice(1).map(({ content }) => content)).toEqual(["apples", "reply0.", "plums"]);
});

test("going back offers to take the files back too", async () => {
  const ui = inTerminal({ script: [call("write", { path: "made", content: "x" }), "done!"] });
  ui.send("make it");
  await ui.shows("A made");
  await ui.idle();
  ui.send("/rewind");
  await ui.shows("❯ make it");
  ui.type(KEYS.enter);
  await ui.shows(/▌ +delete +made/);
  ui.type(KEYS.enter);
  await ui.draftIs("make it");
  expect(existsSync(join(ui.cwd, "made"))).toBe(false);
});

test("/settings says what the selected key does", async () => {
  const ui = inTerminal();
  ui.send("/settings hideThinking");
  await ui.shows("Collapse the model's thinking");
});

test("every built-in setting has a description", async () => {
  const { data } = await rpcClient(workspace()).send({ type: "get_settings" });
  expect(data.keys.length).toBeGreaterThan(20);
  expect(data.keys.filter(({ help }) => !help).map(({ key }) => key)).toEqual([]);
});

test("the footer counts jobs and names the sandbox's mode, and each way to quit names what will stop", async () => {
  const script = [call("bash", { command: "sleep 600", background: true }), "started!"];
  const ui = inTerminal({ args: ["--sandbox", "off"], script });
  ui.send("go");
  await ui.shows("started!");
  await ui.idle();
  await ui.shows(/sandbox: off[\s·]+1 job/);
  expect(ui.text()).not.toContain("kill");
  ui.type(ctrl("c"));
  await ui.shows("again to quit, which stops job 1: sleep 600");
  ui.type(ctrl("d"));
  await ui.shows(/Quit, and stop these\?[\s▌]+job 1: sleep 600/);
  ui.type(KEYS.escape);
  await ui.hides("Quit, and");
  ui.send("/quit");
  await ui.shows("Quit, and");
  ui.type(KEYS.enter);
  expect(await ui.child.exited).toBe(0);
});

test("/settings saves a change, and refuses a bad value", async () => {
  const ui = inTerminal();
  for (const [value, outcome] of [
    ["soon", "must be"],
    ["7", /bashTimeoutSeconds +7/],
  ]) {
    if (value === "soon") ui.send("/settings bashTimeout");
    await ui.shows("❯ bashTimeoutSeconds");
    ui.type(KEYS.enter);
    await ui.shows("nothing for the default");
    ui.type(`${ctrl("u")}${value}\r`);
    await ui.shows(outcome);
  }
  expect(settingsOf(ui)).toEqual({ bashTimeoutSeconds: 7 });
});

test("an extension's dialogs, status, widget, title, shortcut and logging all show", async () => {
  const extension = `export default (pith) => pith.registerShortcut("ctrl+alt+k", { handler: async ({ ui }) => {
    const answers = [await ui.select("Pick", ["a", "b"]), await ui.confirm("Sure?", "Really"), await ui.input("Word"), await ui.editor("Text", "pre")];
    ui.setStatus("s", "my-status"); ui.setWidget("w", ["my-widget", "x".repeat(500)]); ui.setTitle("my-title");
    console.log("got", answers.join());
  } });`;
  const ui = inTerminal({ config: { "extensions/asks.ts": extension } });
  await ui.ready();
  ui.type(`\x1b${ctrl("k")}`);
  for (const [title, keys] of [
    ["Pick", KEYS.down],
    ["Really", ""],
    ["Word", "w"],
    ["Text", "fix"],
  ]) {
    await ui.shows(title);
    ui.type(keys + KEYS.enter);
  }
  await ui.shows(/got b,true,w,prefix\n\nmy-widget\nx{99}…\n\n┃.*\n\n.*my-status/);
  expect(ui.bytes()).toContain("\x1b]2;my-title");
});

test("a long session opens at its recent part", async () => {
  const place = workspace();
  const timestamp = new Date(0).toISOString();
  const entries = Array.from({ length: 2000 }, (_, n) => ({
    ...{ type: "message", id: `e${n}`, parentId: n ? `e${n - 1}` : null, timestamp },
    message: { role: "user", content: `prompt${n}.`, timestamp: 0 },
  }));
  const header = { type: "session", version: 3, id: "long", timestamp, cwd: place.cwd };
  writeFiles(place.cwd, { "long.jsonl": [header, ...entries].map((line) => `${JSON.stringify(line)}\n`).join("") });
  const ui = inTerminal({ place, args: ["--session", "long.jsonl"] });
  await ui.shows("prompt1999.");
  expect(ui.text()).toContain("1900 earlier messages");
  expect(ui.lines().length).toBeLessThan(220);
});

test("whatever an extension prints stays above the editor", async () => {
  const extension = `export default (pith) => pith.registerShortcut("ctrl+alt+k", { handler: async () => {
    console.table([{ fruit: "fig" }]); console.count("tally"); console.log("%d pears", 3); console.write("direct");
    process.stdout.write("\\x1b]777;notify;hi\\x07");
    await new Promise((done) => process.stderr.write("raw\\n", done));
    console.dir({ last: 1 });
  } });`;
  const ui = inTerminal({ config: { "extensions/prints.ts": extension } });
  await ui.ready();
  ui.type(`draft\x1b${ctrl("k")}`);
  await ui.shows(/fig[\s\S]*\ntally: 1\n\n3 pears\n\ndirect\n\nraw\n\n\{ last: 1 \}\n\n┃ draft\n/);
  expect(ui.bytes()).toContain("\x1b]777;notify;hi\x07");
});

test("a template that a built-in command hides is named, once", async () => {
  const ui = inTerminal({ columns: 200, config: { "prompts/copy.md": "Copy it" } });
  await ui.shows(/\/copy is taken, so the one in \S+copy\.md cannot be used\. Rename it/);
  ui.send("/reload");
  await ui.shows(/reloaded/i);
  ui.send("!echo e$((1+1))");
  await ui.shows("e2");
  expect(ui.text().match(/is taken/g)).toHaveLength(1);
});
