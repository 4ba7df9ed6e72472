// The contract for files. It holds whether commands are watched or the files are compared.

import { expect, test } from "bun:test";
import { randomBytes } from "node:crypto";
import { existsSync, readdirSync, readFileSync, renameSync, statSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { bash } from "../support/calls.ts";
import { call } from "../support/chat-server.ts";
import { afterTest, scratch, until, writeFiles } from "../support/scratch.ts";
import { forBothWays, GIT_INIT, later, PAUSE, picture, sh } from "./support.ts";

const ODD_BYTES = new Uint8Array([0xef, 0xbb, 0xbf, 0xe9, 0, 13, 10, 10]);
const large = () => randomBytes(3_000_000);
const write = (path, content) => call("write", { path, content });
const smallStore = { settings: { undo: { maxMegabytes: 1 } } };

forBothWays((project, isWatching) => {
  /** Undo brings back the picture from before, and redo the one from after. */
  async function expectRoundTrip(here, steps, args) {
    const before = here.picture();
    await here.play(steps, args);
    const after = here.picture();
    expect(after).not.toEqual(before);
    for (const [flags, expected] of [
      [[], before],
      [["--redo"], after],
      [[], before],
    ]) {
      await here.undoAll(...flags);
      expect(here.picture()).toEqual(expected);
    }
  }

  test("edits, new and deleted files, modes, links and folders", async () => {
    const files = { a: "1", "d/e/b": ODD_BYTES, key: "secret", tool: "#!", "new\nline é*": "x", f: "file" };
    const setup = "chmod 600 key; chmod 755 tool; chmod 750 d; ln -s a link; ln -s nowhere dangling; mkdir empty";
    const here = project(files, { setup });
    await expectRoundTrip(here, [
      "echo 2 > a; rm -r d key dangling empty new* f; chmod 644 tool; ln -sf tool link",
      "mkdir -p n/m f; touch n/m/c f/g d",
    ]);
  });

  test("renamed files and folders, also over others", async () => {
    const here = project({ a: "1", b: "2", "d/e/c": "3", "d/big": large(), "to/x": "4" });
    await expectRoundTrip(here, "mv a b; mv d to; mv to/d/e e; echo more >> e/c; sed -i.old s/4/5/ to/x");
  });

  test.skipIf(process.platform === "darwin")("names that are not UTF-8 (macOS has none)", async () => {
    const odd = `"$(printf 'caf\\351')"`;
    const here = project({}, { setup: `mkdir ${odd} é; echo 1 > ${odd}/${odd}; echo 2 > é/${odd}; ln -s ${odd} link` });
    await expectRoundTrip(here, `rm -r ${odd} link; echo 3 > é/${odd}; touch ${odd}2`);
  });

  test("ignored and large files, however they were destroyed", async () => {
    const names = ["removed", "overwritten", "truncated", "replaced", "moved", "cleaned", "patched"];
    const data = Object.fromEntries(names.map((name) => [`data/${name}`, large()]));
    const options = { setup: GIT_INIT, settings: { permissions: { allow: ["bash(*)"] } } };
    const here = project({ ".gitignore": "data/\n.env", ".env": "1", "data/a.csv": "1", ...data }, options);
    await expectRoundTrip(here, [
      "cd data; rm *.csv removed; echo x > overwritten; : > truncated; echo y > new; mv new replaced",
      "cd data; mv moved elsewhere; echo z >> elsewhere; printf abc | dd of=patched conv=notrunc 2>/dev/null",
      "git clean -qfx data/cleaned",
      "echo > .env",
    ]);
    expect(here.sh("find data -type f -links +1")).toBe("");
  });

  test("a large file that several runs changed goes back step by step", async () => {
    const here = project({ big: large() });
    const pictures = [];
    for (const command of ["echo 1 >> big", "mv big other", "echo 2 >> other", "chmod 600 other", "rm other"]) {
      pictures.push(here.picture());
      await here.play(command);
    }
    for (const expected of pictures.reverse()) {
      await here.undoAll();
      expect(here.picture()).toEqual(expected);
    }
  });

  test("keeping a large file gives it no second name that a command could notice", async () => {
    const here = project({ a: large(), b: large() });
    await expectRoundTrip(here, "mv a c; gzip -1 c; ln b d; rm b; gzip -1 d");
  });

  test("a write through a hard link is taken back for all its names", async () => {
    const here = project({ a: "1", c: "2", d: "3" }, { setup: "ln a b" });
    await expectRoundTrip(here, ["echo more >> b; ln c e; mv e d", "echo more >> d"]);
    expect(statSync(join(here.cwd, "a")).ino).toBe(statSync(join(here.cwd, "b")).ino);
  });

  test("read-only files and folders are no obstacle", async () => {
    const here = project({ "d/a": "1", b: "1", "closed/a": "1" }, { setup: "chmod 555 closed" });
    afterTest(() => here.sh("chmod -R u+w ."));
    const inClosed = "chmod u+w closed; rm closed/a; chmod u-w closed";
    await expectRoundTrip(here, `echo 2 > b; mkdir e; touch e/c; rm d/a; chmod 444 b e/c; chmod 555 d e; ${inClosed}`);
  });

  test("a change that keeps a file's size and time is seen", async () => {
    const here = project({ a: "1", tracked: "1" }, { setup: `${GIT_INIT}; git rm -q --cached a` });
    await later();
    here.sh("git update-index --really-refresh --force-write-index");
    await here.play("true");
    await expectRoundTrip(
      here,
      "for f in a tracked; do cp -p $f stamp; printf 2 > $f; touch -r stamp $f; done; rm stamp",
    );
  });

  test("commands and edits of one file in one run go back to the start", async () => {
    const here = project({ a: "1", b: "1" });
    const edit = (path, oldText, newText) => call("edit", { path, oldText, newText });
    const steps = [edit("b", "1", "2"), "echo 2 > a; echo 3 > b", edit("a", "2", "3"), write("x/y/z", "x"), "rm -r x"];
    await expectRoundTrip(here, steps);
  });

  test("an added folder is covered too", async () => {
    const added = scratch({ a: "1", "d/b": "2" });
    const here = project();
    const before = picture(added);
    await here.play(`cd ${added}; rm -r d; echo 2 > a; touch new`, ["--add-dir", added]);
    expect(await here.undoAll()).toContain(`restore ${added}/d/b`);
    expect(picture(added)).toEqual(before);
  });

  test("dependency and build folders are left out, unless they hold the project's own files", async () => {
    const own = { "src/build/a": "1", "dist/tracked": "1", "out/a": "1" };
    const generated = { "node_modules/a": "1", "target/a": "1", "gone/target/a": "1" };
    const setup = "git init -q; git add -f dist";
    const here = project({ ".gitignore": "/dist\ntarget/\nout", ...own, ...generated }, { setup });
    await here.play(`rm -r gone ${Object.keys({ ...own, "node_modules/a": "", "target/a": "" }).join(" ")}`);
    expect((await here.undo()).leftAlone).toEqual({ "gone/target": "a dependency or build folder" });
    expect(Object.keys({ ...own, ...generated }).filter((name) => existsSync(join(here.cwd, name)))).toEqual(
      Object.keys(own),
    );
  });

  test("a run that only looks, or only builds, does not hide the last one that changed files", async () => {
    const here = project({ a: "1", b: "1", ".gitignore": "dist" }, { setup: GIT_INIT });
    await here.play("rm a");
    here.sh("touch -t 202001010000 b");
    await here.play(["ls; git status; mkdir dist; touch dist/x; touch t; rm t", call("read", { path: "b" })]);
    await here.undoAll();
    expect(here.read("a")).toBe("1");
  });

  test("a change to the ignore rules makes no file look new or deleted", async () => {
    const here = project({ ".gitignore": "dist", "dist/a": "1", "build/b": "1" }, { setup: GIT_INIT });
    await expectRoundTrip(here, ["echo build > .gitignore", "echo 2 > build/b"]);
  });

  test("a folder that the run ignores or untracks is still the user's, and one that it builds is not", async () => {
    const files = { ".gitignore": "", "build/run.sh": "1", "node_modules/patched": "1", "web/dist/old": "1" };
    const setup = `echo dist > web/.gitignore; ${GIT_INIT}; mkdir -p out/venv target; touch out/venv/a target/notes`;
    const here = project(files, { setup });
    await later();
    const before = [here.picture([".git", "dist"]), here.gitState()];
    await here.play([
      write(".gitignore", "build\ntarget\nout\n/dist\n"),
      "git rm -rq --cached build node_modules",
      "rm -r build node_modules out target web/dist/old; mkdir dist; touch dist/new",
    ]);
    expect(await here.undo()).toMatchObject({ stdout: expect.not.stringMatching(/dist\/\w/) });
    here.sh("rm -r dist");
    expect([here.picture([".git", "dist"]), here.gitState()]).toEqual(before);
  });

  test.each(["mv data dist; rm -r dist", "mv data/big $TMPDIR; echo more >> $TMPDIR/big; mv $TMPDIR/big data"])(
    "a large file that is changed out of undo's sight comes back: %s",
    (command) => expectRoundTrip(project({ ".gitignore": "dist", "data/big": large() }), command),
  );

  test("a renamed file stays if the user has taken its old name", async () => {
    const here = project({ a: "the only copy" });
    await here.play("mv a b; touch c");
    here.save({ a: "mine" });
    expect((await here.undo()).leftAlone).toEqual({ a: "changed afterwards", b: "renamed, and its old name is taken" });
    expect(here.names()).toEqual(["a", "b"]);
  });

  test("after a kill, the files in a new folder go, and a folder that the user has moved in stays", async () => {
    const here = project({ "node_modules/photos/a": "the only copy" });
    await later();
    const child = here.start(`mkdir new; echo 1 > new/a; echo 2 > new/b; ${PAUSE}`);
    await here.paused();
    child.kill("SIGKILL");
    await child.exited;
    for (const journal of here.filesInStore("journals/*.jsonl")) utimesSync(journal, new Date(), new Date());
    await later(300);
    here.sh("mv node_modules/photos .");
    await here.undo();
    expect([here.names(), here.read("photos/a")]).toEqual([["node_modules", "photos"], "the only copy"]);
  });

  test("a file moved in from where undo does not look is kept, and a copied one is not", async () => {
    const here = project({ "node_modules/data.csv": "1", "node_modules/old.txt": "2", "node_modules/weights": "3" });
    await later();
    await here.play(["cd node_modules; mv data.csv weights ..; cp -p old.txt ..", "mv weights w"]);
    expect(Object.keys((await here.undo()).leftAlone)).toEqual(["data.csv", "w"]);
    expect(here.names()).toEqual(["data.csv", "node_modules", "w"]);
  });

  test.each([
    ["a command", "sed -i s/old/new/ notes"],
    ["edit", call("edit", { path: "notes", edits: [{ oldText: "old", newText: "new" }] })],
  ])("what %s does to a file that was moved in is taken back, and the file stays", async (_what, change) => {
    const here = project({ "node_modules/notes": "old", a: "1" });
    await later();
    await here.play("echo 2 > a");
    await here.play(["mv node_modules/notes .", change]);
    await here.undo();
    expect(["notes", "a"].map(here.read)).toEqual(["old", "2\n"]);
    await here.undo("--redo");
    expect(here.read("notes")).toBe("new");
  });

  test.if(isWatching === true)("a file that one command moves in and rewrites gets its content back", async () => {
    const here = project({ "node_modules/a": "old", "node_modules/b": "old" });
    await later();
    await here.play("mv node_modules/a node_modules/b .; sed -i s/old/new/ a; echo new > b");
    await here.undo();
    expect(["a", "b"].map(here.read)).toEqual(["old", "old"]);
  });

  test("files that the user changed afterwards are left alone by name, and force can be redone", async () => {
    const here = project({ a: "1", b: "1", c: "1", earlier: "1" });
    await here.play("echo 2 > earlier");
    await here.play("echo 2 > a; echo 2 > b; mkdir d; touch d/new");
    here.save({ b: "mine", c: "mine", "d/mine": "mine", earlier: "mine" });
    expect((await here.undo()).leftAlone).toEqual({ b: "changed afterwards", d: "holds other files" });
    expect(["a", "b", "c", "d/mine"].map(here.read)).toEqual(["1", "mine", "mine", "mine"]);
    await here.undo("--force");
    expect(["b", "earlier"].map(here.read)).toEqual(["1", "mine"]);
    await here.undo("--redo");
    expect(here.read("b")).toBe("mine");
  });

  test("what the user does between two commands is theirs, and comes back if the second destroys it", async () => {
    const here = project({ mine: "0", both: "0", built: "0", spared: "0", gone: "0" });
    function afterSaves() {
      here.sh("printf saved > mine; printf saved > both; printf new > draft; printf mine > spared; rm gone");
      return bash("rm mine both draft built");
    }
    await here.play(["printf 1 > built; printf 1 > both", afterSaves]);
    await here.undoAll();
    expect(here.names()).toEqual(["both", "built", "draft", "mine", "spared"]);
    expect(here.names().map(here.read)).toEqual(["saved", "0", "new", "saved", "mine"]);
  });

  test("what the user saves while a command runs is never the run's, or is marked as unattributed", async () => {
    const here = project({ a: "1", b: "1", notes: "1" });
    const running = here.play([write("written", "x"), `echo 2 > a; echo 2 > b; ${PAUSE}`]);
    await here.meanwhile(async () => {
      if (isWatching) await here.recorded("b");
      here.save({ b: "mine", notes: "mine", draft: "mine" });
    });
    await running;
    const { stdout } = await here.run(["undo"]);
    if (isWatching)
      expect(stdout).toEndWith("\n  revert  a\n  delete  written\nLeft alone:\n  b (changed afterwards)\n");
    else
      expect(stdout).toContain("? revert  a\n? revert  b\n? delete  draft\n? revert  notes\n  delete  written\n? This");
    await here.undo(...(isWatching ? [] : ["--keep", "b", "--keep", "notes", "--keep", "draft"]));
    expect(here.names().map(here.read)).toEqual(["1", "mine", "mine", "mine"]);
  });

  test("a file that a command writes for a long time is the run's to its last byte", async () => {
    const here = project({ log: "old" });
    const running = here.play(`{ echo 1; touch marker; ${PAUSE}; echo 2; } > log`);
    await here.meanwhile(() => isWatching && here.recorded("marker"));
    await running;
    await here.undoAll();
    expect(here.read("log")).toBe("old");
  });

  /** The user runs `save` while a command has `a` open. The command goes on with `rest`, and the run with `nextCalls`. */
  async function saveWhileOpen(save, rest = "", ...nextCalls) {
    const here = project({ a: "old" });
    const running = here.play([`exec 3>> a; echo run >&3; ${PAUSE}; ${rest}`, ...nextCalls]);
    await here.meanwhile(async () => {
      await later(300);
      here.sh(save);
    });
    await running;
    return here;
  }

  test("a save into a file that a command has open is marked, and a redo brings it back", async () => {
    const here = await saveWhileOpen("printf mine > a");
    expect(await here.undoAll()).toContain("? revert  a\n? This");
    await here.undoAll("--redo");
    expect(here.read("a")).toBe("mine");
  });

  if (isWatching) {
    test.each([{ rest: ["echo again > a"] }, { rest: ["", "rm a"] }])(
      "such a save has a copy, which the preview names, if the run destroys it: %j",
      async ({ rest }) => {
        const here = await saveWhileOpen("printf mine > a", ...rest);
        const [, copy] = /^ {2}a: (.+)$/m.exec(await here.undoAll());
        expect([here.read("a"), Bun.zstdDecompressSync(readFileSync(copy)).toString()]).toEqual(["old", "mine"]);
      },
    );

    test.each(["", "echo again > a", "rm a"])(
      "a save that replaces a file which a command has open is the user's, also before `%s`",
      async (rest) => {
        const here = await saveWhileOpen("printf mine > new; mv new a", rest);
        expect((await here.undo()).leftAlone).toEqual(rest ? {} : { a: "changed afterwards" });
        expect(here.read("a")).toBe("mine");
      },
    );
  }

  test("a dependency or build folder that the run made stays, and the preview says so", async () => {
    const here = project({ a: "1", ".gitignore": "dist" }, { setup: GIT_INIT });
    await here.play("rm a; mkdir dist node_modules; touch dist/x node_modules/x");
    const reason = "a dependency or build folder";
    expect((await here.undo()).leftAlone).toEqual({ dist: reason, node_modules: reason });
    expect(here.names()).toEqual([".git", ".gitignore", "a", "dist", "node_modules"]);
  });

  test("a background job's changes belong to the run", async () => {
    const here = project({ a: "1", b: "1", edited: "1" });
    async function afterJob() {
      await here.meanwhile(() => isWatching && here.save({ mine: "mine" }));
      await until(() => !existsSync(join(here.cwd, "a")) && here.read("b") === "2\n");
      return call("edit", { path: "b", oldText: "2", newText: "3" });
    }
    await here.play([bash(`${PAUSE}; rm a; echo 2 > b; sleep 1000`, { background: true }), afterJob]);
    await here.undoAll();
    expect([here.read("a"), here.read("b"), here.names().includes("mine")]).toEqual(["1", "1", isWatching === true]);
  });

  test("a run that was killed in the middle of a command is undone, and later work stays", async () => {
    const here = project({ a: "1", b: "1", c: "1", e: "1" }, { setup: GIT_INIT });
    const before = here.gitState();
    const child = here.start(`rm a; echo 2 > b; git commit -qam second; exec 3> e; ${PAUSE}`);
    await here.paused();
    const pausedAt = Date.now();
    await until(() => statSync(here.filesInStore("journals/*.jsonl")[0]).mtimeMs > pausedAt, "a sign of life");
    child.kill("SIGKILL");
    await child.exited;
    await later(300);
    here.save({ c: "mine", d: "mine", e: "mine" });
    await here.undo();
    expect(["a", "b", "c", "d", "e"].map(here.read)).toEqual(["1", "1", "mine", "mine", "mine"]);
    here.sh("printf 1 > c; printf 1 > e; rm d");
    expect(here.gitState()).toBe(before);
  });

  test("the user hears before a file that cannot be kept is overwritten, and a deleted one still comes back", async () => {
    const here = project({ overwritten: large(), deleted: large(), "z.ts": "code" }, smallStore);
    const before = here.picture();
    const child = here.start(`echo x > overwritten; rm deleted z.ts; ${PAUSE}`);
    const reader = child.stderr.pipeThrough(new TextDecoderStream()).getReader();
    await until(async () => /copy of .*overwritten.*undo\.maxMegabytes/.test((await reader.read()).value));
    await here.meanwhile(() => {});
    await child.exited;
    expect((await here.undo()).leftAlone).toEqual({ overwritten: "its copy is missing or damaged" });
    expect(here.picture()).toEqual({ ...before, overwritten: [before.overwritten[0], "x\n"] });
    expect(here.sh("find . -type f -links +1")).toBe("");
  });

  test("a restore never writes through a link", async () => {
    const outside = scratch({ a: "outside" });
    const here = project({ "d/a": "1", "e/a": "1" });
    await here.play(`rm -r d e/a; ln -s ${outside} d`);
    here.sh(`rmdir e; ln -s ${outside} e`);
    expect(Object.keys((await here.undo("--force")).leftAlone)).toEqual(["e/a"]);
    expect([here.read("d/a"), here.read("e/a")]).toEqual(["1", "outside"]);
  });

  test("a damaged copy is never restored", async () => {
    const here = project({ a: "1", b: "other" });
    await here.play("rm a b");
    writeFileSync(here.filesInStore(`objects/${Bun.SHA256.hash("1", "hex")}`)[0], Bun.zstdCompressSync("wrong"));
    expect((await here.undo("--force")).leftAlone).toEqual({ a: "its copy is missing or damaged" });
    expect(here.names()).toEqual(["b"]);
  });

  test("--force is offered only where it would restore something", async () => {
    const here = project({ a: "1" });
    await here.play("echo 2 > a");
    here.sh("echo 3 > a");
    expect((await here.undo()).stdout).toContain("--force overwrites later changes");
    const damaged = project({ a: "1" });
    await damaged.play("rm a");
    writeFileSync(damaged.filesInStore(`objects/${Bun.SHA256.hash("1", "hex")}`)[0], Bun.zstdCompressSync("wrong"));
    expect((await damaged.undo()).stdout).toContain("This stays the next undo. --keep . skips it.");
  });

  test("a damaged line in the journal is said, and the rest is undone", async () => {
    const here = project({ a: "1", b: "1" });
    await here.play("rm a b");
    const [journal] = here.filesInStore("journals/*.jsonl");
    writeFileSync(journal, readFileSync(journal, "utf8").replace('/a","before"', "/a"));
    expect((await here.undo()).stdout).toContain("a line of its journal is damaged");
    expect(here.read("b")).toBe("1");
  });

  test.each([
    ["first line", /.*"version".*/, "the first line of its journal is missing"],
    ["last line", /.*"hasEnded".*/, "the end of its journal is missing"],
  ])("a journal without its %s is said, and is still undone in its turn", async (_, line, words) => {
    const here = project({ a: "1", b: "1" });
    await here.play("rm a");
    await here.play("rm b");
    const journal = here.filesInStore("journals/*.jsonl")[1];
    writeFileSync(journal, readFileSync(journal, "utf8").replace(line, ""));
    expect(await here.undoAll()).toContain(words);
    expect(here.names()).toEqual(["b"]);
    await here.undoAll();
    expect(here.names()).toEqual(["a", "b"]);
  });

  test("an empty journal is said, and the run before it is not undone instead", async () => {
    const here = project({ a: "1", b: "1" });
    await here.play("rm a");
    await here.play("rm b");
    const journal = here.filesInStore("journals/*.jsonl")[1];
    writeFileSync(journal, "");
    expect((await here.undo()).stdout).toContain(`is missing or damaged, in ${journal}`);
    expect(here.names()).toEqual([]);
  });

  test("a journal of a later version is refused by name, and the run before it is not undone instead", async () => {
    const here = project({ a: "1", b: "1" });
    await here.play("rm a");
    await here.play("rm b");
    const journal = here.filesInStore("journals/*.jsonl")[1];
    writeFileSync(journal, readFileSync(journal, "utf8").replace('"version":2', '"version":3'));
    expect(await here.undo()).toMatchObject({ code: 1, stderr: expect.stringContaining(`or delete ${journal}`) });
    expect(here.names()).toEqual([]);
  });

  test("history follows a renamed project, and a new project at the old path has none", async () => {
    const here = project({ "old/a": "1" });
    const [old, renamed] = ["old", "renamed"].map((name) => ({ cwd: join(here.cwd, name) }));
    await here.headless([bash("rm a")], [], old);
    renameSync(old.cwd, renamed.cwd);
    await later();
    writeFiles(old.cwd, { b: "1" });
    expect((await here.run(["undo", "--yes"], old)).stdout).toStartWith("Nothing to undo");
    await here.headless([bash("rm b")], [], old);
    await here.run(["undo", "--yes"], renamed);
    expect([old, renamed].map(({ cwd }) => readdirSync(cwd))).toEqual([[], ["a"]]);
  });

  test("the store is the owner's alone, and is not itself recorded", async () => {
    const here = project({ a: "1", ".env": "2" }, { setup: GIT_INIT });
    const home = join(here.cwd, "pith-home");
    sh(here.cwd, `cp -r ${here.home} ${home}`);
    here.env.PITH_HOME = home;
    await here.play("echo 2 > a; echo 3 > .env", ["--sandbox", "off"]);
    expect(await here.undoAll()).not.toContain("pith-home");
    expect(sh(home, "find undo -perm /077 -links 1 -o -type d -perm /077")).toBe("");
  });

  test("a session file in the project is no change of the run, even after a command replaced it", async () => {
    const here = project({ a: "1" });
    await here.play("cp s.jsonl t; mv t s.jsonl; rm a", ["--session", "s.jsonl"]);
    expect(await here.undoAll("--force")).not.toContain("s.jsonl");
    expect(here.names()).toHaveLength(3);
  });
});
