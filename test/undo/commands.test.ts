// Undo through the compiled binary.

import { expect, test } from "bun:test";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { call } from "../support/chat-server.ts";
import { workspace } from "../support/pith.ts";
import { rpcClient } from "../support/rpc.ts";
import { writeFiles } from "../support/scratch.ts";
import { inTerminal, KEYS } from "../support/terminal.ts";
import { GIT_INIT, picture, sh, WHO } from "./support.ts";

const bash = (command) => call("bash", { command });
const read = ({ cwd }, name) => readFileSync(join(cwd, name), "utf8");
/** A preview as it reads where commands are watched. */
const unmarked = (preview) => preview.replace(/\n\? This changed.*/, "").replace(/^\?/gm, " ");

function client(space) {
  const rpc = rpcClient(space);
  const shown = (method) => rpc.next((record) => record.method === method);
  async function prompt(message) {
    await rpc.send({ type: "prompt", message });
    await rpc.next("agent_settled");
  }
  /** Answers the dialog that a command opens, and returns it. */
  async function answering(command, confirmed) {
    const response = rpc.send(typeof command === "string" ? { type: "prompt", message: command } : command);
    const dialog = await shown("confirm");
    rpc.write({ type: "extension_ui_response", id: dialog.id, confirmed });
    expect(await response).toMatchObject({ success: true });
    return dialog;
  }
  return { ...rpc, shown, prompt, answering };
}

/** A client whose first run has written the file `a`. */
async function afterWriting(...laterReplies) {
  const space = workspace({ script: [call("write", { path: "a", content: "1" }), "Done", ...laterReplies] });
  const rpc = client(space);
  await rpc.prompt("Write it");
  return { rpc, hasFile: () => existsSync(join(space.cwd, "a")) };
}

test("wait_for_idle waits for an /undo -y that was sent just before", async () => {
  const { rpc, hasFile } = await afterWriting();
  rpc.write({ type: "prompt", message: "/undo -y" });
  await rpc.send({ type: "wait_for_idle" });
  expect(hasFile()).toBe(false);
});

test.each([{ type: "abort" }, { type: "new_session" }])(
  "the question of /undo is withdrawn by %j, and a late yes changes nothing",
  async (command) => {
    const { rpc, hasFile } = await afterWriting();
    const undoing = rpc.send({ type: "prompt", message: "/undo" });
    const { id } = await rpc.shown("confirm");
    await rpc.send(command);
    expect(await rpc.next("extension_ui_closed")).toMatchObject({ id });
    rpc.write({ type: "extension_ui_response", id, confirmed: true });
    await Promise.all([undoing, rpc.send({ type: "wait_for_idle" })]);
    expect(hasFile()).toBe(true);
  },
);

test("a prompt that comes while /undo is asking runs after the undo", async () => {
  const { rpc, hasFile } = await afterWriting(() => (hasFile() ? "Too soon" : "It is gone"));
  rpc.write({ type: "prompt", message: "/undo" });
  const { id } = await rpc.shown("confirm");
  const { data } = await rpc.send({ type: "prompt", message: "And now?", streamingBehavior: "followUp" });
  rpc.write({ type: "extension_ui_response", id, confirmed: true });
  await rpc.send({ type: "wait_for_idle" });
  const { text } = (await rpc.send({ type: "get_last_assistant_text" })).data;
  expect([data.disposition, text]).toEqual(["queued", "It is gone"]);
});

test("a run that undo cannot record asks before its first change, and a yes is not asked for again", async () => {
  const script = [bash("echo no > a"), bash("echo yes >> a"), bash("echo again >> a"), "Done"];
  const space = workspace({ script, files: { a: "" }, config: { undo: "a file where the store should be" } });
  const rpc = client(space);
  await rpc.send({ type: "prompt", message: "go" });
  for (const value of ["No", "Yes"])
    rpc.write({ type: "extension_ui_response", id: (await rpc.shown("select")).id, value });
  await rpc.next("agent_settled");
  expect(read(space, "a")).toBe("yes\nagain\n");
});

test("abort passes a fork that asks whether to restore the files", async () => {
  const { rpc, hasFile } = await afterWriting();
  const [{ entryId }] = (await rpc.send({ type: "get_fork_messages" })).data.messages;
  const forking = rpc.send({ type: "fork", entryId });
  await rpc.shown("confirm");
  expect(await rpc.send({ type: "abort" })).toMatchObject({ success: true });
  expect([(await forking).data.text, hasFile()]).toEqual(["Write it", true]);
});

test("pith undo previews, and restores only the run's own changes, git reset --hard included", async () => {
  const script = [
    call("write", { path: "out/new", content: "x" }),
    bash("git reset -q --hard; rm b; echo 2 > c"),
    "Done",
  ];
  const space = workspace({ script, files: { a: "1", b: "1", c: "1", ".gitignore": "out" } });
  sh(space.cwd, GIT_INIT);
  writeFiles(space.cwd, { a: "uncommitted" });
  const before = picture(space.cwd);
  expect(await space.run(["-p", "Tidy up"])).toMatchObject({ code: 0 });
  writeFiles(space.cwd, { c: "mine" });

  const preview = await space.run(["undo"]);
  expect(preview).toMatchObject({ code: 1, stderr: expect.stringContaining("--yes") });
  expect(preview.stdout).toStartWith('Undo "Tidy up"');
  expect(unmarked(preview.stdout)).toEndWith(
    "  revert  a\n  restore b\n  delete  out/\n  delete  out/new\nLeft alone:\n  c (changed afterwards)\n",
  );
  expect(read(space, "a")).toBe("1");

  expect(await space.run(["undo", "--yes"])).toMatchObject({
    code: 0,
    stdout: expect.stringContaining("Restored 3 files"),
  });
  expect(picture(space.cwd)).toEqual({ ...before, c: [before.c[0], "mine"] });
  expect((await space.run(["undo", "--yes"])).stdout).toStartWith("Nothing to undo");
  await space.run(["undo", "--redo", "--yes"]);
  expect(read(space, "out/new")).toBe("x");
});

test("with undo off, the same loss is for good", async () => {
  const config = { "settings.json": { undo: { enabled: false } } };
  const space = workspace({ script: [bash("rm a"), "Done"], files: { a: "1" }, config });
  await space.run(["-p", "go"]);
  expect((await space.run(["undo", "--yes"])).stdout).toStartWith("Nothing to undo");
  expect([picture(space.cwd), existsSync(join(space.home, "undo"))]).toEqual([{}, false]);
});

test("the home folder is not copied: that is said, and edits are still covered", async () => {
  const script = [bash("true"), call("write", { path: "new", content: "x" }), "Done"];
  const space = workspace({ script });
  const inHome = { cwd: writeFiles(space.userHome, { letter: "private" }) };
  expect((await space.run(["--sandbox", "off", "-p", "go"], inHome)).stderr).toContain("too wide to copy");
  expect(read(inHome, "new")).toBe("x");
  expect(sh(space.home, "ls undo/*/objects | wc -l").trim()).toBe("1");
  await space.run(["undo", "--yes"], inHome);
  expect(existsSync(join(inHome.cwd, "new"))).toBe(false);
});

test("what undo cannot cover is said, and the run goes on", async () => {
  const broken = workspace({ script: [bash("touch a"), "Done"], config: { undo: "a file in the way" } });
  expect(await broken.run(["-p", "go"])).toMatchObject({ code: 0, stderr: expect.stringContaining("cannot cover") });
  expect(read(broken, "a")).toBe("");
});

test("/diff shows the run, /undo asks first and tells the model, /redo reverses it", async () => {
  const space = workspace({ script: [bash("echo 2 > a; rm b; touch c"), "Done", "Noted"], files: { a: "1\n", b: "" } });
  const pith = client(space);
  await pith.prompt("go");
  expect((await pith.next("files_changed")).files).toEqual([
    { path: "a", change: "modified" },
    { path: "b", change: "deleted" },
    { path: "c", change: "added" },
  ]);
  await pith.send({ type: "prompt", message: "/diff" });
  expect((await pith.next(({ format }) => format === "diff")).message).toContain("+++ b/a\n@@ -1,1 +1,1 @@\n-1\n+2\n");

  expect(unmarked((await pith.answering("/undo", false)).message)).toBe("  revert  a\n  restore b\n  delete  c");
  expect(read(space, "a")).toBe("2\n");
  await pith.answering("/undo", true);
  expect(read(space, "a")).toBe("1\n");
  expect(await pith.shown("set_editor_text")).toMatchObject({ text: "go", keepDraft: true });
  await pith.prompt("And now?");
  expect(JSON.stringify(space.requests.at(-1).messages)).toContain("The user used undo on these files");
  await pith.answering("/redo", true);
  expect(read(space, "a")).toBe("2\n");
});

test("/undo is refused while a run goes on", async () => {
  const pith = client(workspace({ script: [{ text: "Thinking", hold: new Promise(() => {}) }] }));
  await pith.send({ type: "prompt", message: "go" });
  expect((await pith.send({ type: "prompt", message: "/undo" })).error).toContain("pith is working");
});

test("a move in the tree offers the files of that point, on either branch", async () => {
  const script = ["one", "two", "other"].flatMap((word) => [bash(`echo ${word} > a; touch ${word}`), "Done"]);
  const space = workspace({ script });
  const pith = client(space);
  const entries = async () => (await pith.send({ type: "get_entries" })).data;
  await pith.prompt("first");
  const afterFirst = picture(space.cwd);
  await pith.prompt("second");
  const [afterSecond, { leafId, entries: all }] = [picture(space.cwd), await entries()];

  await pith.answering(
    { type: "navigate_tree", entryId: all.findLast(({ message }) => message?.role === "user").id },
    true,
  );
  expect(picture(space.cwd)).toEqual(afterFirst);
  await pith.prompt("another way");
  await pith.answering({ type: "navigate_tree", entryId: leafId }, true);
  expect(picture(space.cwd)).toEqual(afterSecond);
});

test("a move to a point inside a run restores the files of that very point", async () => {
  const write = (path, content) => call("write", { path, content });
  const first = [write("a", "1"), write("brief", "1"), bash("echo 1 > made")];
  const space = workspace({ script: [...first, write("a", "2"), bash("rm brief; echo 2 > made"), "Done"] });
  const pith = client(space);
  await pith.prompt("go");
  const { entries, leafId } = (await pith.send({ type: "get_entries" })).data;
  const results = entries.filter(({ message }) => message?.role === "toolResult");
  const moveTo = (entryId) => pith.answering({ type: "navigate_tree", entryId }, true);
  const contents = () => Object.fromEntries(Object.keys(picture(space.cwd)).map((name) => [name, read(space, name)]));

  await moveTo(results[2].id);
  expect(contents()).toEqual({ a: "1", brief: "1", made: "1\n" });
  await moveTo(results[1].id);
  expect(contents()).toEqual({ a: "1", brief: "1" });
  await moveTo(leafId);
  expect(contents()).toEqual({ a: "2", made: "2\n" });
});

test("a move in a fork takes back the runs that it inherited", async () => {
  const space = workspace({ script: ["one", "two"].flatMap((word) => [bash(`echo ${word} > a`), "Done"]) });
  const pith = client(space);
  await pith.prompt("first");
  await pith.prompt("second");
  await pith.send({ type: "clone" });
  await pith.send({ type: "clone" });
  const { messages } = (await pith.send({ type: "get_fork_messages" })).data;
  await pith.answering({ type: "navigate_tree", entryId: messages[1].entryId }, true);
  expect(read(space, "a")).toBe("one\n");
});

test("a fork from before a change offers the files of that point", async () => {
  const space = workspace({ script: ["one", "two"].flatMap((word) => [bash(`echo ${word} > a`), "Done"]) });
  const pith = client(space);
  await pith.prompt("first");
  await pith.prompt("second");
  const { messages } = (await pith.send({ type: "get_fork_messages" })).data;
  expect((await pith.answering({ type: "fork", entryId: messages[1].entryId }, true)).message).toContain("revert  a");
  expect(read(space, "a")).toBe("one\n");
});

test("a move does not go back across the user's edit between two runs", async () => {
  const space = workspace({ script: [bash("echo 1 | tee a b"), "Done", bash("echo more >> b"), "Done"] });
  const pith = client(space);
  await pith.prompt("first");
  writeFiles(space.cwd, { b: "mine\n" });
  await pith.prompt("second");
  const { messages } = (await pith.send({ type: "get_fork_messages" })).data;
  const { message } = await pith.answering({ type: "navigate_tree", entryId: messages[0].entryId }, true);
  expect(message).toContain("b (changed between the runs)");
  expect([existsSync(join(space.cwd, "a")), read(space, "b")]).toEqual([false, "mine\nmore\n"]);
});

test("/diff shows one run, the whole session or one path, without git's files", async () => {
  const script = [bash("echo 2 > a; echo new > 'd/my file'; git commit -qam x"), "Done", bash("echo 3 > a"), "Done"];
  const space = workspace({ script, files: { a: "1\n", "d/b": "" }, env: WHO });
  sh(space.cwd, GIT_INIT);
  const pith = client(space);
  await pith.prompt("first");
  await pith.prompt("second");
  writeFiles(space.cwd, { a: "the user's later edit\n" });
  async function diff(args) {
    await pith.send({ type: "prompt", message: `/diff ${args}` });
    return (await pith.shown("notify")).message;
  }
  const ofA = (from, to) => `--- a/a\n+++ b/a\n@@ -1,1 +1,1 @@\n-${from}\n+${to}`;
  const ofNew = "--- /dev/null\n+++ b/d/my file\t\n@@ -0,0 +1,1 @@\n+new";
  expect(await diff("")).toBe(ofA(2, 3));
  expect(await diff("2")).toBe(`${ofA(1, 2)}\n${ofNew}`);
  expect(await diff("all")).toBe(`${ofA(1, 3)}\n${ofNew}`);
  expect([await diff("a"), await diff("d"), await diff("./d/my file")]).toEqual([ofA(1, 3), ofNew, ofNew]);
  expect([await diff("3"), await diff("d/b")]).toEqual([
    "No changes to show.",
    expect.stringContaining("has not changed d/b"),
  ]);
});

test("secrets are masked in a diff and in a preview, and come back whole", async () => {
  const key = "made-up-test-key";
  const space = workspace({
    script: [bash("echo other > a; rm named-*"), "Done"],
    files: { a: `${key}\n`, [`named-${key}`]: "" },
  });
  const pith = client(space);
  await pith.prompt("go");
  await pith.send({ type: "prompt", message: "/diff" });
  expect((await pith.next(({ format }) => format === "diff")).message).toContain("+other");
  expect((await pith.answering("/undo", true)).message).toContain("restore named-");
  expect(JSON.stringify(pith.records)).not.toContain(key);
  expect(read(space, "a")).toBe(`${key}\n`);
});

test("in the terminal, /undo lets the user leave a file out, and gives the prompt back", async () => {
  const ui = inTerminal({ script: [bash("echo 2 | tee first second"), "Done"], files: { first: "1", second: "1" } });
  ui.send("Change both");
  await ui.shows("2 files changed");
  ui.send("/undo");
  await ui.shows("Leave out some files");
  ui.type(KEYS.down + KEYS.enter);
  await ui.shows(/\[x\].*second/);
  ui.type(KEYS.down + KEYS.down + KEYS.enter);
  await ui.shows(/\[ \].*second/);
  ui.type(KEYS.escape);
  await ui.shows("second (kept)");
  ui.type(KEYS.enter);
  await ui.draftIs("Change both");
  expect([read(ui, "first"), read(ui, "second")]).toEqual(["1", "2\n"]);
});

test("--keep spares a file that was saved while a command ran, and a typo in it changes nothing", async () => {
  const space = workspace({ script: [bash("echo 2 | tee a 'my notes'"), "Done"], files: { a: "1", "my notes": "1" } });
  await space.run(["-p", "go"]);
  expect(await space.run(["undo", "-y", "--keep", "my note"])).toMatchObject({ code: 1, stdout: "" });
  expect((await space.run(["undo", "--keep", "./my notes"])).stdout).toContain("my notes (kept)");
  await client(space).answering("/undo --keep my notes --force", true);
  expect([read(space, "a"), read(space, "my notes")]).toEqual(["1", "2\n"]);
});

test("started in a subfolder, undo covers the whole repository and works from any folder in it", async () => {
  const space = workspace({ script: [bash("git reset -q --hard"), "Done"], files: { top: "1", "web/a": "1" } });
  sh(space.cwd, GIT_INIT);
  writeFiles(space.cwd, { top: "uncommitted" });
  const cwd = join(space.cwd, "web");
  await space.run(["-p", "go"], { cwd });
  expect((await space.run(["undo"], { cwd })).stdout).toContain("revert  ../top");
  await space.run(["undo", "--yes"]);
  expect(read(space, "top")).toBe("uncommitted");
});

test.each(["git init -q", "find ../.git -delete"])(
  "in a subfolder, pith undo finds the run after %s",
  async (command) => {
    const space = workspace({ script: [bash(`rm a; ${command}`), "Done"], files: { "web/a": "1" } });
    sh(space.cwd, GIT_INIT);
    const cwd = join(space.cwd, "web");
    await space.run(["-p", "go"], { cwd });
    expect((await space.run(["undo", "--yes"], { cwd })).stdout).toContain("Restored 1 file and git's state.");
    expect(sh(cwd, "git status --porcelain; git ls-files --full-name")).toBe("web/a\n");
  },
);

test("/diff names a binary file that has no NUL, and shows text in an old encoding", async () => {
  const command = String.raw`printf '\211PNG\r\n\032\n\377\330' > image; printf 'un caf\351 noir\n' > latin`;
  const pith = client(workspace({ script: [bash(command), "Done"] }));
  await pith.prompt("go");
  await pith.send({ type: "prompt", message: "/diff" });
  expect((await pith.shown("notify")).message).toMatch(/^image: added \(binary.*\+un caf. noir$/s);
});

test("a large new folder does not push the other changes out of the preview", async () => {
  const command = "mkdir -p new/deep; cd new/deep; touch $(seq 300); echo 2 > ../../z";
  const space = workspace({ script: [bash(command), "Done"], files: { z: "1" } });
  await space.run(["-p", "go"]);
  expect((await space.run(["undo"])).stdout).toMatch(/delete {2}new\/ and 301 paths in it\n. revert {2}z\n/);
});

test("pith undo names a word that it does not take", async () => {
  const { stderr, code } = await workspace().run(["undo", "the", "last", "change"]);
  expect([stderr, code]).toEqual([expect.stringMatching(/Unexpected argument 'the'\.\nUsage: pith undo/), 2]);
});
