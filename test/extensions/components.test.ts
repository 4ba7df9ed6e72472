// An extension's own components, in the compiled binary in a terminal.

import { expect, test } from "bun:test";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { call } from "../support/chat-server.ts";
import { workspace } from "../support/pith.ts";
import { lastTextOf } from "../support/requests.ts";
import { until } from "../support/scratch.ts";
import { ctrl, inTerminal, KEYS } from "../support/terminal.ts";

async function drawing(body, script = [], first = "/go") {
  const source = `import * as parts from "@earendil-works/pi-tui";
    const { Box, Container, Editor, Input, Markdown, SelectList, SettingsList, Text, BorderedLoader } = parts;
    export default (pi) => { const go = (handler) => pi.registerCommand("go", { handler: (_, ctx) => handler(ctx.ui) });
      ${body} };`;
  const ui = inTerminal({ place: workspace({ script, config: { "extensions/a.ts": source } }) });
  await ui.ready();
  ui.send(first);
  return ui;
}

const TOOL = `name: "count", description: "", parameters: { type: "object" }`;
const TOUCH = call("bash", { command: "touch made" });

test("a dialog gets the keys until it is done, and is then disposed of", async () => {
  const ui = await drawing(`go(async (ui) => {
    const choice = await ui.custom((tui, theme, keys, done) => {
      const list = new SelectList([{ value: "a", label: "Apple" }, { value: "p", label: "Pear", description: "soft" }], 5);
      list.onSelect = ({ value }) => done(value);
      return Object.assign(list, { dispose: () => ui.notify("disposed") });
    });
    const name = await ui.custom((tui, theme, keys, done) => Object.assign(new Editor(tui), { onSubmit: done }));
    ui.notify(choice + " for " + name);
  });`);
  await ui.shows(/❯ Apple\n +Pear +soft/);
  ui.type(KEYS.down + KEYS.enter);
  await ui.shows("disposed");
  ui.type("Zoëx\x7f");
  await ui.waitFor(() => ui.cursor().line.trim() === "Zoë", "the caret is in the editor");
  ui.type(KEYS.enter);
  await ui.shows("p for Zoë");
  await ui.idle();
});

test("a list of settings steps through the values, and a loader can be cancelled", async () => {
  const ui = await drawing(`go(async (ui) => {
    const size = { id: "size", label: "Size", currentValue: "big", values: ["small", "big"] };
    await ui.custom((_t, _h, _k, done) => new SettingsList([size], 5, {}, (id, to) => ui.notify(id + "=" + to), done));
    await ui.custom((tui, theme, _k, done) => Object.assign(new BorderedLoader(tui, theme, "Waiting"), { onAbort: done }));
  });`);
  await ui.shows(/Size +big/);
  ui.type(KEYS.enter);
  await ui.shows(/size=small.*Size +small/s);
  ui.type(KEYS.escape);
  await ui.shows("Waiting");
  ui.type(KEYS.escape);
  await ui.idle();
});

test.each([
  ["is forced shut", "", ctrl("c") + ctrl("c")],
  ["throws on a key", 'throw new Error("no keys");', "y"],
])("a guard whose dialog %s blocks the call", async (_, onKey, keys) => {
  const body = `pi.on("tool_call", async (_, ctx) => {
    const answer = await ctx.ui.custom(() => ({ render: () => ["Run it?"], handleInput() { ${onKey} } }));
    return { block: answer === "no" };
  });`;
  const ui = await drawing(body, [TOUCH, "ok"], "go");
  await ui.shows("Run it?");
  ui.type(keys);
  await ui.shows(/Not run: the extension/);
  await ui.idle();
  expect(existsSync(join(ui.cwd, "made"))).toBe(false);
});

test("a tool draws its call, its progress and its result, and the pager gets the expanded form", async () => {
  const body = `pi.registerTool({ ${TOOL},
    async execute(_id, _args, _signal, onUpdate) {
      onUpdate({ content: [], details: { n: 1 } });
      while (!require("node:fs").existsSync("go")) await Bun.sleep(5);
      return { content: [{ type: "text", text: "for the model" }], details: { n: 2 } };
    },
    renderCall: ({ what }, theme) => new Text(theme.fg("accent", "counting " + what), 0, 0),
    renderResult: ({ details }, { isPartial, expanded }) =>
      new Markdown((isPartial ? "so far" : expanded ? "in full" : "in all") + " **" + details.n + "**", 0, 0) });`;
  const ui = await drawing(body, [call("count", { what: "sheep" }), "Done."], "go");
  await ui.shows(/counting sheep.*\n +so far 1/);
  await Bun.write(join(ui.cwd, "go"), "");
  await ui.shows(/counting sheep.*\n +in all 2.*Done\./s);
  expect(ui.text()).not.toContain("for the model");
  expect(lastTextOf(ui.requests[1])).toBe("for the model");
  ui.type(ctrl("o"));
  await ui.shows("in full 2");
});

test("pith draws an error result itself, and whatever a renderer fails on", async () => {
  const body = `pi.registerTool({ ${TOOL},
    execute(_id, { fail }) { if (fail) throw new Error("it broke"); return { content: [{ type: "text", text: "plain" }] }; },
    renderResult: (result, how, theme, { args }) => new Text(args.fail ? "All fine" : result.no.such) });`;
  const ui = await drawing(body, [call("count", { fail: true }), call("count", {}), "Done."], "go");
  await ui.shows(/it broke.*plain.*Done\./s);
});

test("messages, entries and widgets are drawn, and /reload takes the widget away", async () => {
  const ui = await drawing(`
    pi.registerMessageRenderer("note", ({ details }) => { const box = new Box(3); box.addChild(new Text(details, 0)); return box; });
    pi.registerEntryRenderer("card", ({ data }) => new Text("card " + data));
    go((ui) => {
      pi.sendMessage({ customType: "note", content: "raw", details: "boxed", display: true });
      pi.appendEntry("card", 7);
      ui.setWidget("w", (tui) => ({ render: (width) => [width + " of " + tui.terminal.columns] }));
    });`);
  for (const text of [/^ {3}boxed/m, "card 7", /\d+ of 100/]) await ui.shows(text);
  ui.send("/reload");
  await ui.hides("of 100");
});

test("a component can send the terminal nothing but styles", async () => {
  const sequences = [
    "\x1b]52;c;Y2xpcA==\x07",
    "\x1b]8;;http://hidden.test\x1b\\",
    "\x1b[7;7H",
    "\x1b_Gi=1\x1b\\",
    "\x9b9J",
  ];
  const body = `const line = (where) => ({ render: () => [${JSON.stringify(sequences.join(""))} + "\\x1b[35m" + where] });
    pi.registerMessageRenderer("m", () => line("message"));
    pi.registerTool({ ${TOOL}, renderCall: () => line("call"), renderResult: () => line("result"), execute: () => ({ content: [] }) });
    pi.on("agent_end", (_, { ui }) => {
      pi.sendMessage({ customType: "m", content: "", display: true });
      ui.setWidget("w", () => line("widget"));
    });
    go((ui) => ui.custom(() => line("dialog")));`;
  const ui = await drawing(body, [call("count", {}), "Done."], "go");
  await ui.shows(/message.*widget/s);
  ui.send("/go");
  const places = ["call", "result", "message", "widget", "dialog"];
  await until(() => places.every((where) => ui.bytes().includes(`\x1b[35m${where}`)));
  expect(["]52;", "hidden.test", "[7;7H", "_Gi", "\x9b"].filter((part) => ui.bytes().includes(part))).toEqual([]);
});
