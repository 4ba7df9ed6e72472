// Runs Pi's example extensions, unchanged and from Pi's installed package, in the compiled binary.
// Usage: bun test/checks/pi-examples.ts PATH/node_modules/@earendil-works/pi-coding-agent [NAME...]
// with-deps needs the package `ms` installed beside Pi. file-trigger makes and removes /tmp/agent-trigger.txt.
// The programs that they call for (rg, gh, osascript) are stand-ins, and every model is the scripted one.

import assert from "node:assert/strict";
import { appendFileSync, chmodSync, existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { answering, ask, shown } from "../extensions/support.ts";
import { call } from "../support/chat-server.ts";
import { workspace } from "../support/pith.ts";
import { allTextOf, lastTextOf, systemPromptOf, toolNamesOf } from "../support/requests.ts";
import { rpcClient } from "../support/rpc.ts";
import { afterTest, cleanUp, scratch, until, writeFiles } from "../support/scratch.ts";
import { inTerminal, KEYS } from "../support/terminal.ts";

const [pi, ...only] = process.argv.slice(2);
if (!pi) throw new Error("Give the folder of the installed @earendil-works/pi-coding-agent.");

const { equal, deepEqual, match, doesNotMatch } = assert;
const IDENTITY = "[user]\nname = Test\nemail = test@example.com\n[init]\ndefaultBranch = main\n";
const STAND_INS = { rg: "#!/bin/sh\nseq 3000", gh: "#!/bin/sh\necho '[]'", osascript: "#!/bin/sh\necho true" };
const bash = (command) => call("bash", { command });

/** Everything that a check needs, around one example. `replies` come first, and then the model says "ok". */
function stage(path, { replies = [], repository, alias, ...options } = {}) {
  const bin = scratch(STAND_INS);
  for (const name of Object.keys(STAND_INS)) chmodSync(join(bin, name), 0o755);
  const env = { PATH: `${bin}:${process.env.PATH}` };
  const space = workspace({ script: (_body, number) => replies[number] ?? "ok", env, ...options });
  if (alias) {
    // The example asks for a vendor's model by name.
    const { providers } = JSON.parse(readFileSync(join(space.home, "models.json"), "utf8"));
    providers[alias.provider] = { ...providers.mock, models: [{ id: alias.id, api: providers.mock.api }] };
    const settings = { defaultProvider: "mock", defaultModel: "m" };
    writeFiles(space.home, { "models.json": { providers }, "settings.json": settings });
  }
  writeFiles(space.userHome, { ".gitconfig": IDENTITY });
  const sh = (command) => Bun.spawnSync(["sh", "-c", command], space).stdout.toString().trim();
  if (repository) sh("echo one > a.txt && git init && git add . && git commit -m first");
  const open = () => {
    const client = rpcClient(space, ["-e", path]);
    clients.push(client);
    return client;
  };
  const print = (message) => space.run(["-e", path, "-p", message]);
  const screen = async (...lines) => {
    const ui = inTerminal({ place: space, args: ["-e", path], rows: 50 });
    screens.push(ui);
    await ui.ready();
    for (const line of lines) await ui.send(line);
    return ui;
  };
  return { ...space, path, sh, open, print, screen, sent: () => space.requests.map(lastTextOf) };
}

const notified = (client, text) => client.next((record) => record.method === "notify" && record.message.includes(text));
const statuses = (client) => shown(client, "setStatus", "statusText");
const entries = async (client) => (await client.send({ type: "get_entries" })).data.entries;

/** A reply that stays open until `release` is called. */
function heldReply() {
  const { promise: hold, resolve: release } = Promise.withResolvers();
  return { reply: { text: "working", hold }, release };
}

const CHECKS = {
  async "auto-commit-on-exit"(start) {
    const { print, sh } = start({ repository: true, replies: [bash("echo two > a.txt"), "Changed a.txt"] });
    await print("go");
    equal(sh("git log -1 --format=%s; git status --porcelain"), "[pi] Changed a.txt");
  },
  async bookmark(start) {
    const client = start().open();
    for (const message of ["hi", "/bookmark here", "/unbookmark"]) await ask(client, message);
    deepEqual(shown(client), ["Bookmarked as: here", "Removed bookmark: here"]);
    deepEqual(
      (await entries(client)).filter(({ type }) => type === "label").map(({ label }) => label),
      ["here", undefined],
    );
  },
  async "claude-rules"(start) {
    const { print, requests } = start({ files: { ".claude/rules/api/style.md": "x" } });
    await print("hi");
    match(systemPromptOf(requests[0]), /You are pith.*- \.claude\/rules\/api\/style\.md/s);
  },
  async commands(start) {
    const { open, home } = start({ config: { "prompts/review.md": "Review" } });
    const client = open();
    const picked = answering(client, "/commands", "select", { value: "/review - Review" });
    await answering(client, { type: "get_state" }, "confirm", { confirmed: true });
    match((await picked).dialog.options.join(), /Extensions ---,\/commands.*Prompts ---,\/review/);
    deepEqual(shown(client), [join(home, "prompts/review.md")]);
    const { data } = await client.send({ type: "get_argument_completions", name: "commands", prefix: "s" });
    equal(data.items[0].value, "skill");
  },
  async "confirm-destructive"(start) {
    const client = start().open();
    await ask(client, "hi");
    const [{ entryId }] = (await client.send({ type: "get_fork_messages" })).data.messages;
    const fork = await answering(client, { type: "fork", entryId }, "select", { cancelled: true });
    const no = await answering(client, { type: "new_session" }, "confirm", { confirmed: false });
    const yes = await answering(client, { type: "new_session" }, "confirm", { confirmed: true });
    deepEqual(
      [fork, no, yes].map(({ response }) => response.data.cancelled),
      [true, true, false],
    );
  },
  async "dirty-repo-guard"(start) {
    const { open, sh } = start({ repository: true });
    const client = open();
    equal((await client.send({ type: "new_session" })).data.cancelled, false);
    sh("echo two > a.txt");
    const { dialog, response } = await answering(client, { type: "new_session" }, "select", { cancelled: true });
    match(dialog.title, /1 uncommitted/);
    equal(response.data.cancelled, true);
  },
  async "dynamic-tools"(start) {
    const { open, sent } = start({
      replies: [call("echo_session", { message: "a" }), "ok", call("shout", { message: "b" })],
    });
    const client = open();
    for (const message of ["one", "/add-echo-tool shout", "two"]) await ask(client, message);
    deepEqual(sent(), ["one", "[session] a", "two", "[shout] b"]);
  },
  async "event-bus"(start) {
    const client = start().open();
    await ask(client, "/emit hey");
    deepEqual(shown(client), ["Event from event-bus-example: Session started", "Event from /emit command: hey"]);
  },
  async "file-trigger"(start) {
    const trigger = "/tmp/agent-trigger.txt";
    writeFileSync(trigger, "", { flag: "wx" });
    afterTest(() => rmSync(trigger));
    const { open, sent } = start();
    const client = open();
    await notified(client, "Watching");
    // A write that also sets the file's length would race with the example, which empties it.
    appendFileSync(trigger, "run the tests");
    await client.next("agent_settled");
    deepEqual(sent(), ["External trigger: run the tests"]);
  },
  async "git-checkpoint"(start) {
    // It forgets its checkpoints when the run settles, so the fork must come during the run.
    const { open, sh, requests } = start({ repository: true, replies: [bash("echo two > a.txt"), heldReply().reply] });
    const client = open();
    await client.send({ type: "prompt", message: "go" });
    await until(() => requests.length === 2);
    const entryId = (await entries(client)).find(({ message }) => message?.role === "assistant").id;
    sh("git checkout a.txt");
    const fork = answering(client, { type: "fork", entryId }, "select", { value: "Yes, restore code to that point" });
    await notified(client, "Code restored");
    // pith's own offer to restore the files comes next.
    const offer = await client.next(({ title }) => title && title !== "Restore code state?");
    client.write({ type: "extension_ui_response", id: offer.id, cancelled: true });
    await fork;
    equal(sh("cat a.txt"), "two");
  },
  async "git-merge-and-resolve"(start) {
    const { print, sh, sent, env } = start({
      repository: true,
      replies: ["Done", bash("echo both > a.txt && git commit -am merged")],
    });
    const upstream = join(env.TMPDIR, "upstream");
    sh(`git clone . ${upstream} && git remote add origin ${upstream} && git fetch && git branch -u origin/main`);
    sh(`echo ours > a.txt && git commit -am ours && cd ${upstream} && echo theirs > a.txt && git commit -am theirs`);
    await print("go");
    match(sent()[1], /Merged origin\/main with conflicts.*a\.txt:1-5/s);
    equal(sh("git log -1 --format=%s"), "merged");
  },
  async hello(start) {
    const { print, sent } = start({ replies: [call("hello", { name: "pith" })] });
    await print("go");
    equal(sent()[1], "Hello, pith!");
  },
  async "inline-bash"(start) {
    const { print, sent, cwd } = start();
    await print("I am in !{pwd}");
    deepEqual(sent(), [`I am in ${cwd}`]);
  },
  async "input-transform"(start) {
    const { open, sent } = start();
    const client = open();
    for (const message of ["ping", "?quick why"]) await ask(client, message);
    deepEqual([shown(client), sent()], [["pong"], ["Respond briefly in 1-2 sentences: why"]]);
  },
  async "input-transform-streaming"(start) {
    const { reply, release } = heldReply();
    const { open, sh, sent } = start({ repository: true, replies: [reply] });
    sh("echo two > a.txt");
    const client = open();
    await client.send({ type: "prompt", message: "show the diff" });
    await client.next("message_update");
    await client.send({ type: "steer", message: "another diff" });
    release();
    await client.next("agent_settled");
    match(sent()[0], /uncommitted changes.*a\.txt/s);
    equal(sent()[1], "another diff");
  },
  async "model-status"(start) {
    const client = start().open();
    await client.send({ type: "set_model", provider: "mock", modelId: "other" });
    deepEqual([shown(client), statuses(client).at(-1)], [["Model: mock/other"], "🤖 other"]);
  },
  async notify(start) {
    const { stdout, stderr } = await start().print("hi");
    deepEqual([stdout, stderr], ["ok\n", "\x1b]777;notify;Pi;Ready for input\x07"]);
  },
  async "permission-gate"(start) {
    const remove = bash("rm -rf old");
    const { open, print, sent, cwd } = start({ files: { "old/a": "" }, replies: [remove, "ok", remove] });
    await print("go");
    match(sent()[1], /no UI for confirmation/);
    equal(existsSync(join(cwd, "old")), true);
    const client = open();
    await answering(client, "go", "select", { value: "Yes" });
    await client.next("agent_settled");
    equal(existsSync(join(cwd, "old")), false);
  },
  async pirate(start) {
    const { open, requests } = start();
    const client = open();
    for (const message of ["a", "/pirate", "b", "/pirate", "c"]) await ask(client, message);
    deepEqual(
      requests.map((request) => allTextOf(request).includes("PIRATE MODE")),
      [false, true, false],
    );
  },
  async "prompt-customizer"(start) {
    const { print, requests } = start({ config: { "skills/pdf/SKILL.md": "---\ndescription: PDFs\n---" } });
    await print("hi");
    match(systemPromptOf(requests[0]), /You are pith.*Use `read` for file contents.*Available skills: pdf\./s);
  },
  async "protected-paths"(start) {
    const { print, sent, sh } = start({
      replies: [".env", "fine.txt"].map((path) => call("write", { path, content: "x" })),
    });
    await print("go");
    deepEqual([sent()[1], sh("ls -A")], ['Path ".env" is protected', "fine.txt"]);
  },
  async "provider-payload"(start) {
    const { print, cwd } = start({ files: { ".pith/keep": "" } });
    await print("my words");
    match(readFileSync(join(cwd, ".pith/provider-payload.log"), "utf8"), /my words.*\[200\] .*event-stream/s);
  },
  async "reload-runtime"(start) {
    const { open, home, requests } = start({ replies: [call("reload_runtime", {})] });
    const client = open();
    await client.send({ type: "get_state" });
    writeFiles(home, { "prompts/fresh.md": "New" });
    await ask(client, "go");
    await notified(client, "Reloaded");
    equal(requests.length, 1);
    match(JSON.stringify(await client.send({ type: "get_commands" })), /"fresh"/);
  },
  async "rpc-demo"(start) {
    const client = start({ replies: [bash("rm -rf nothing")] }).open();
    await answering(client, "/rpc-input", "input", { value: "x" });
    await answering(client, "/rpc-editor", "editor", { value: "a\nb" });
    await ask(client, "/rpc-prefill");
    await answering(client, "go", "select", { value: "Block" });
    await client.next("agent_settled");
    await answering(client, { type: "new_session" }, "confirm", { confirmed: true });
    deepEqual(shown(client), [
      "You entered: x",
      "Editor submitted (2 lines)",
      "Editor prefilled",
      "Command blocked by user",
    ]);
    deepEqual(shown(client, "setTitle", "title"), ["pi RPC Demo", "pi RPC Demo (new session)"]);
    match(statuses(client).join(), /Turns: 0,Turn 1 running\.\.\.,Turn 1 done,Turn 2/);
    match(shown(client, "set_editor_text", "text")[0], /set by the rpc-demo/);
  },
  async "send-user-message"(start) {
    const { reply, release } = heldReply();
    const { open, sent } = start({ replies: [reply] });
    const client = open();
    await client.send({ type: "prompt", message: "/ask first" });
    await client.next("message_update");
    for (const message of ["/ask no", "/followup third", "/steer second"])
      await client.send({ type: "prompt", message });
    await client.next((record) => record.steering?.length);
    release();
    await client.next("agent_settled");
    await ask(client, "/askwith fourth");
    deepEqual(sent(), ["first", "second", "third", "User request: fourth\nPlease respond concisely."]);
  },
  async "session-name"(start) {
    const client = start().open();
    for (const message of ["/session-name Mine", "/session-name"]) await ask(client, message);
    deepEqual(shown(client), ["Session named: Mine", "Session: Mine"]);
    equal((await client.send({ type: "get_state" })).data.sessionName, "Mine");
  },
  async "shutdown-command"(start) {
    const { open, sent } = start({ replies: [call("deploy_and_exit", { environment: "test" })] });
    for (const message of ["go", "/quit"]) {
      const client = open();
      client.write({ type: "prompt", message });
      equal(await client.child.exited, 0);
    }
    deepEqual(sent(), ["go", "Done! Shutdown requested."]);
  },
  async "status-line"(start) {
    const client = start().open();
    await ask(client, "hi");
    deepEqual(statuses(client), ["Ready", "● Turn 1...", "✓ Turn 1 complete"]);
  },
  async "system-prompt-header"(start) {
    const { open, requests } = start();
    const client = open();
    await ask(client, "hi");
    deepEqual(statuses(client), [`System: ${systemPromptOf(requests[0]).length} chars`]);
  },
  async "timed-confirm"(start) {
    const client = start().open();
    equal((await answering(client, "/timed-select", "select", { value: "Option B" })).dialog.timeout, 10_000);
    await Promise.all([ask(client, "/timed"), ask(client, "/timed-signal")]);
    for (const text of ["Selected: Option B", "Cancelled or timed out", "Dialog timed out"])
      await notified(client, text);
  },
  async "titlebar-spinner"(start) {
    const { reply, release } = heldReply();
    const client = start({ replies: [reply] }).open();
    await client.send({ type: "prompt", message: "go" });
    await client.next((record) => record.title?.startsWith("⠙ π"));
    release();
    await client.next("agent_settled");
    await client.send({ type: "wait_for_idle" });
    match(shown(client, "setTitle", "title").at(-1), /^π - /);
  },
  async "tool-override"(start) {
    const files = { "a.txt": "plain", "secrets.json": "hidden" };
    const { print, sent } = start({ files, replies: Object.keys(files).map((path) => call("read", { path })) });
    await print("go");
    match(sent().join("|"), /^go\|plain\|Access denied/);
    match((await print("/read-log")).stderr, /ALLOWED: .*a\.txt\n.*BLOCKED: .*secrets\.json/);
  },
  async "trigger-compact"(start) {
    const used = (prompt_tokens) => ({ text: "word ".repeat(20_000), usage: { prompt_tokens, completion_tokens: 1 } });
    const replies = [used(50_000), used(110_000), "The summary"];
    const { open, requests } = start({ replies, model: { contextWindow: 400_000 } });
    const client = open();
    for (const message of ["one", "two"]) await ask(client, message);
    await notified(client, "Compaction completed");
    await ask(client, "three");
    match(allTextOf(requests.at(-1)), /The summary/);
    await ask(client, "/trigger-compact keep it short");
    await until(() => client.records.filter(({ type }) => type === "compaction_start").length === 2);
  },
  async "widget-placement"(start) {
    const client = start().open();
    await client.send({ type: "get_state" });
    deepEqual(shown(client, "setWidget", "widgetLines"), [["Above editor widget"], ["Below editor widget"]]);
    equal(shown(client, "setWidget", "widgetPlacement")[1], "belowEditor");
  },
  async "with-deps"(start) {
    const { print, sent } = start({ replies: [call("parse_duration", { duration: "2m" })] });
    await print("go");
    equal(sent()[1], "2m = 120000 milliseconds");
  },
};

/** Opens a game, makes a move, and leaves it. */
const game = (command, title) => async (start) => {
  const ui = await start().screen(command);
  await ui.shows(title);
  const before = ui.text();
  ui.type(KEYS.down);
  await ui.waitFor(() => ui.text() !== before, "the game moves");
  ui.type("q");
  await ui.hides(title);
  await ui.idle();
};

const option = (label) => ({ label, value: label.toLowerCase() });

const WITH_COMPONENTS = {
  async "bash-spawn-hook"(start) {
    const { print, sent, userHome } = start({ replies: [bash("echo $PI_SPAWN_HOOK $FROM_PROFILE")] });
    writeFiles(userHome, { ".profile": "FROM_PROFILE=yes" });
    await print("go");
    equal(sent()[1].trim(), "1 yes");
  },
  async "built-in-tool-renderer"(start) {
    const edit = call("edit", { path: "a.txt", edits: [{ oldText: "one", newText: "two" }] });
    const write = call("write", { path: "a.txt", content: "one\n" });
    const { screen, sh } = start({ replies: [write, edit, call("read", { path: "a.txt" }), bash("cat a.txt")] });
    const ui = await screen("go");
    await ui.shows(/write a\.txt \(2 lines\).*Written.*\+1 \/ -1.*read a\.txt.*\$ cat a\.txt.*done \(1 lines\)/s);
    equal(sh("cat a.txt"), "two");
  },
  async "custom-compaction"(start) {
    const long = "word ".repeat(30_000);
    const alias = { provider: "google", id: "gemini-2.5-flash" };
    const { open, requests } = start({ replies: [long, long, "Their summary"], alias });
    const client = open();
    for (const message of ["one", "two"]) await ask(client, message);
    await client.send({ type: "compact" });
    await ask(client, "three");
    equal(requests[2].model, alias.id);
    match(allTextOf(requests[2]), /conversation summarizer.*\[user\] one/s);
    match(allTextOf(requests[3]), /Their summary/);
  },
  async "custom-footer"(start) {
    const ui = await start({ repository: true }).screen("/footer");
    await ui.shows(/↑0 ↓0 \$0\.000 +m \(main\)/);
    ui.send("/footer");
    await ui.hides("↑0 ↓0");
  },
  async "custom-header"(start) {
    const ui = await start().screen();
    await ui.shows("██");
    ui.send("/builtin-header");
    await ui.hides("██");
  },
  async "dynamic-resources"(start) {
    const { print, requests, sent } = start();
    await print("/dynamic");
    match(systemPromptOf(requests[0]), /Example skill loaded from resources_discover/);
    match(sent()[0], /^Summarize the current repository/);
  },
  async "entry-renderer"(start) {
    await (await start().screen("/status-card all green")).shows("[status] all green");
  },
  async handoff(start) {
    const { screen, sent } = start({ replies: ["First answer", "The new prompt"] });
    const ui = await screen("hello");
    await ui.shows("First answer");
    await ui.idle();
    ui.send("/handoff go on");
    await ui.shows("Edit handoff prompt");
    ui.type(KEYS.enter);
    await ui.shows("Handoff ready");
    await ui.draftIs("The new prompt");
    match(sent()[1], /hello.*First answer.*go on/s);
  },
  async "message-renderer"(start) {
    await (await start().screen("/status warn low disk")).shows("[WARN] low disk");
  },
  async "overlay-test"(start) {
    const ui = await start().screen("/overlay-test");
    await ui.shows("Overlay Test");
    ui.type("abc");
    await ui.shows("abc");
    ui.type(KEYS.enter);
    await ui.shows(/Search: "abc"/);
  },
  async "plan-mode"(start) {
    const { open, sent, requests, sh } = start({ replies: [bash("touch made")] });
    const client = open();
    const { commands } = (await client.send({ type: "get_commands" })).data;
    await ask(client, `/${commands.find(({ name, source }) => source === "extension" && /plan/.test(name)).name}`);
    await client.send({ type: "prompt", message: "go" });
    await until(() => requests.length === 2);
    match(sent()[1], /Plan mode: command blocked/);
    deepEqual([sh("ls"), toolNamesOf(requests[0]).includes("write")], ["", false]);
  },
  async preset(start) {
    const presets = { calm: { instructions: "Stay calm." }, terse: { tools: ["read"], instructions: "Be terse." } };
    const { screen, requests } = start({ config: { "presets.json": presets } });
    const ui = await screen("/preset");
    await ui.shows("Select Preset");
    ui.type(KEYS.down + KEYS.enter);
    await ui.shows('Preset "terse" activated');
    ui.send("hi");
    await until(() => requests.length === 1);
    match(systemPromptOf(requests[0]), /Be terse\./);
    deepEqual(toolNamesOf(requests[0]), ["read"]);
  },
  async qna(start) {
    const ui = await start({ replies: ["Which one?", "Q: Which one?"] }).screen("hello");
    await ui.shows("Which one?");
    await ui.idle();
    ui.send("/qna");
    await ui.draftIs("Q: Which one?");
  },
  async question(start) {
    const { screen, sent } = start({ replies: [call("question", { question: "Pet?", options: [{ label: "Cat" }] })] });
    const ui = await screen("go");
    await ui.shows("2. Type something.");
    await ui.shows("navigate");
    ui.type(KEYS.down + KEYS.enter);
    await ui.shows("Your answer");
    ui.send("a newt");
    await ui.shows("✓ (wrote) a newt");
    await until(() => sent()[1] === "User wrote: a newt");
  },
  async questionnaire(start) {
    const questions = ["pet", "toy"].map((id) => ({ id, prompt: `Which ${id}?`, options: ["A", "B"].map(option) }));
    const { screen, sent } = start({ replies: [call("questionnaire", { questions })] });
    const ui = await screen("go");
    await ui.shows("Which pet?");
    ui.type(KEYS.down + KEYS.enter);
    await ui.shows("Which toy?");
    ui.type(KEYS.enter);
    await ui.shows("Ready to submit");
    ui.type(KEYS.enter);
    match(await until(() => sent()[1]), /2\. B.*1\. A/s);
  },
  snake: game("/snake", "SNAKE"),
  "space-invaders": game("/invaders", "SPACE INVADERS"),
  async "structured-output"(start) {
    const answer = call("structured_output", { headline: "Title", summary: "Words", actionItems: ["Ship"] });
    const { screen, requests } = start({ replies: [answer] });
    const ui = await screen("go");
    await ui.shows(/Title\n\s*Words\n\s*1\. Ship/);
    await ui.idle();
    equal(requests.length, 1);
  },
  async subagent(start) {
    const config = { "agents/scout.md": "---\nname: scout\ndescription: Looks\ntools: read\n---\nYou are a scout." };
    const replies = [call("subagent", { agent: "scout", task: "look" }), call("read", { path: "a" }), "Found **it**"];
    const { screen, sent, requests } = start({ config, replies, files: { a: "text" } });
    await (await screen("go")).shows(/✓ scout.*Found/s);
    match(systemPromptOf(requests[1]), /You are a scout/);
    match(await until(() => sent()[3]), /Found \*\*it/);
  },
  async summarize(start) {
    const alias = { provider: "openai", id: "gpt-5.2" };
    const ui = await start({ replies: ["First answer", "All **went** well"], alias }).screen("hello");
    await ui.shows("First answer");
    await ui.idle();
    ui.send("/summarize");
    await ui.shows(/Conversation Summary.*All went well/s);
    ui.type(KEYS.escape);
    await ui.hides("Conversation Summary");
  },
  async "tic-tac-toe"(start) {
    const { screen, sent } = start({ replies: [call("tic_tac_toe", { action: "play" })] });
    const ui = await screen("/tic-tac-toe");
    await ui.shows(" Tic-Tac-Toe ");
    await ui.hides("Ask anything");
    ui.type(KEYS.enter);
    match(await until(() => sent()[1]), /Placed O/);
  },
  async todo(start) {
    const ui = await start({ replies: [call("todo", { action: "add", text: "water plants" }), "Noted"] }).screen("go");
    await ui.shows(/✓ Added #1 water plants.*Noted/s);
    ui.send("/todos");
    await ui.shows("0/1 completed");
    ui.type(KEYS.escape);
    await ui.hides("0/1 completed");
  },
  async tools(start) {
    const { screen, requests } = start();
    const ui = await screen("/tools");
    await ui.shows(/read +enabled/);
    ui.type(KEYS.enter);
    await ui.shows(/read +disabled/);
    ui.type(KEYS.escape);
    await ui.idle();
    ui.send("hi");
    equal(toolNamesOf(await until(() => requests[0])).includes("read"), false);
  },
  async "truncated-tool"(start) {
    const { screen, sent } = start({ replies: [call("rg", { pattern: "x" })] });
    await (await screen("go")).shows(/rg "x"\n\s*3000 matches \(truncated\)/);
    match(await until(() => sent()[1]), /showing 2000 of 300\d lines/);
  },
};

/** These only change Pi's looks, with parts that do nothing in pith. The value is what `pith doctor` must list. */
const COSMETIC = {
  "border-status-editor": "setEditorComponent",
  "github-issue-autocomplete": "addAutocompleteProvider",
  "hidden-thinking-label": "setHiddenThinkingLabel",
  "mac-system-theme": "setTheme",
  "modal-editor": "setEditorComponent",
  "rainbow-editor": "setEditorComponent",
  "working-indicator": "setWorkingIndicator",
  "working-message-test": "setWorkingMessage",
};

const doesNothing = (part) => async (start) => {
  const { screen, run, sh, home, path } = start({ repository: true, replies: ["The answer"] });
  // Only the stand-in for gh is told of this address.
  sh("git remote add origin https://github.com/made/up.git");
  await (await screen("hello")).shows("The answer");
  writeFiles(home, { "extensions/one/package.json": { pi: { extensions: [path] } } });
  match((await run(["doctor"])).stdout, new RegExp(`does nothing in pith.*${part}`));
};

const ALL = { ...CHECKS, ...WITH_COMPONENTS };
for (const [name, part] of Object.entries(COSMETIC)) ALL[name] = doesNothing(part);

const folder = resolve(pi, "examples/extensions");
const examples = readdirSync(folder).flatMap((file) => (file === "README.md" ? [] : file.replace(/\.ts$/, "")));
const clients = [];
const screens = [];
const names = only.length > 0 ? only : Object.keys(ALL);
let passed = 0;
for (const name of names) {
  const path = join(folder, existsSync(join(folder, name)) ? name : `${name}.ts`);
  try {
    await ALL[name]((options) => stage(path, options));
    doesNotMatch(JSON.stringify(clients.map(({ records }) => records)), /extension_error/);
    for (const ui of screens) doesNotMatch(ui.text(), /is not part of|not draw|^✗/m);
    console.log(`ok      ${name}${name in COSMETIC ? " (cosmetic: loads, and does nothing)" : ""}`);
    passed++;
  } catch (error) {
    console.log(`FAILED  ${name}: ${error.message}`);
  }
  clients.length = 0;
  screens.length = 0;
  await cleanUp();
}
console.log(`Not supported: ${examples.filter((name) => !(name in ALL)).join(", ")}`);
console.log(`${passed} of ${examples.length} examples behave`);
process.exit(passed === names.length ? 0 : 1);
