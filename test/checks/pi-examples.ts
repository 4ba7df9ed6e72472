// Runs 35 of Pi's example extensions, unchanged and from Pi's installed package, in the compiled binary.
// Usage: bun test/checks/pi-examples.ts PATH/node_modules/@earendil-works/pi-coding-agent [NAME...]
// with-deps needs the package `ms` installed beside Pi. file-trigger makes and removes /tmp/agent-trigger.txt.

import assert from "node:assert/strict";
import { existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { answering, ask, shown } from "../extensions/support.ts";
import { call } from "../support/chat-server.ts";
import { workspace } from "../support/pith.ts";
import { allTextOf, lastTextOf, systemPromptOf } from "../support/requests.ts";
import { rpcClient } from "../support/rpc.ts";
import { afterTest, cleanUp, until, writeFiles } from "../support/scratch.ts";

const [pi, ...only] = process.argv.slice(2);
if (!pi) throw new Error("Give the folder of the installed @earendil-works/pi-coding-agent.");

const { equal, deepEqual, match, doesNotMatch } = assert;
const IDENTITY = "[user]\nname = Test\nemail = test@example.com\n[init]\ndefaultBranch = main\n";
const bash = (command) => call("bash", { command });

/** Everything that a check needs, around one example. `replies` come first, and then the model says "ok". */
function stage(path, { replies = [], repository, ...options } = {}) {
  const space = workspace({ script: (_body, number) => replies[number] ?? "ok", ...options });
  writeFiles(space.userHome, { ".gitconfig": IDENTITY });
  const sh = (command) => Bun.spawnSync(["sh", "-c", command], space).stdout.toString().trim();
  if (repository) sh("echo one > a.txt && git init && git add . && git commit -m first");
  const open = () => {
    const client = rpcClient(space, ["-e", path]);
    clients.push(client);
    return client;
  };
  const print = (message) => space.run(["-e", path, "-p", message]);
  return { ...space, sh, open, print, sent: () => space.requests.map(lastTextOf) };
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
    writeFileSync(trigger, "run the tests");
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
    await answering(client, { type: "fork", entryId }, "select", { value: "Yes, restore code to that point" });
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

const clients = [];
const names = only.length > 0 ? only : Object.keys(CHECKS);
let passed = 0;
for (const name of names) {
  const path = resolve(pi, "examples/extensions", name === "with-deps" ? name : `${name}.ts`);
  try {
    await CHECKS[name]((options) => stage(path, options));
    doesNotMatch(JSON.stringify(clients.map(({ records }) => records)), /extension_error/);
    console.log(`ok      ${name}`);
    passed++;
  } catch (error) {
    console.log(`FAILED  ${name}: ${error.message}`);
  }
  clients.length = 0;
  await cleanUp();
}
console.log(`${passed} of ${names.length} examples behave`);
process.exit(passed === names.length ? 0 : 1);
