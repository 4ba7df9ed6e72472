import { expect, setSystemTime, test } from "bun:test";
import { existsSync, readdirSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import * as history from "../../../src/modules/undo/history.ts";
import { LONG_PAUSE_MS } from "../../../src/modules/undo/recorder.ts";
import { planRestore, restore } from "../../../src/modules/undo/restore.ts";
import { hashOf } from "../../../src/modules/undo/store.ts";
import { scratch, writeFiles } from "../../support/scratch.ts";
import { folderWith, GIT_INIT, later, picture, sh } from "./support.ts";

const ODD_BYTES = new Uint8Array([0xef, 0xbb, 0xbf, 0xe9, 0, 13, 10, 10]);

test("undo and redo cover edits, new and deleted files, modes, links and folders", async () => {
  const here = folderWith({ a: "1", "d/e/b": ODD_BYTES, key: "secret", tool: "#!", "new\nline é*": "x", f: "file" });
  sh(here.cwd, "chmod 600 key; chmod 755 tool; chmod 750 d; ln -s a link; ln -s nowhere dangling; mkdir empty");
  const before = picture(here.cwd);
  await here.run(
    "echo 2 > a; rm -r d key dangling empty new* f; chmod 644 tool; ln -sf tool link; mkdir -p n/m f; touch n/m/c f/g d",
  );
  const after = picture(here.cwd);
  expect(await here.undo()).toEqual({});
  expect(picture(here.cwd)).toEqual(before);
  expect(await here.redo()).toEqual({});
  expect(picture(here.cwd)).toEqual(after);
  expect(await here.next("redo")).toBeUndefined();
});

test("any series of runs is undone and redone step by step", async () => {
  const path = fc.constantFrom("a", "b", "d", "d/a", "d/e", "d/e/a", "d.x");
  const verb = fc.constantFrom("echo $$ >", "echo x >>", "rm -r", "mkdir -p", "chmod 700", "ln -s d", "mv d", "mv a");
  const command = fc.array(fc.tuple(verb, path), { minLength: 1, maxLength: 5 });
  const property = fc.asyncProperty(fc.array(command, { minLength: 1, maxLength: 3 }), async (runs) => {
    const here = folderWith({ a: "1", "d/a": "2", "d/e/a": "3" });
    const pictures = [picture(here.cwd)];
    for (const steps of runs) {
      if (await here.run(steps.map((step) => `(${step.join(" ")}) || true`).join("\n")))
        pictures.push(picture(here.cwd));
    }
    for (const expected of pictures.slice(0, -1).reverse()) {
      await here.undo();
      expect(picture(here.cwd)).toEqual(expected);
    }
    for (const expected of pictures.slice(1)) {
      await here.redo();
      expect(picture(here.cwd)).toEqual(expected);
    }
  });
  await fc.assert(property, { seed: 7, numRuns: Number(process.env.RUNS ?? 25) });
});

test("uncommitted work comes back after git reset --hard and git clean, in nested repositories too", async () => {
  const here = folderWith({ a: "1", "inner/b": "1", ".gitignore": "*.cfg\nout/", "képt.cfg": "1", "out/kept": "1" });
  sh(here.cwd, `(cd inner; ${GIT_INIT}); git init -q; git add -f képt.cfg out/kept; ${GIT_INIT}`);
  writeFiles(here.cwd, { a: "mine", "inner/b": "mine", "képt.cfg": "mine", "out/kept": "mine", draft: "mine" });
  const before = picture(here.cwd);
  await here.run("git reset -q --hard; git clean -qf; git -C inner reset -q --hard");
  expect([here.read("inner/b"), here.read("out/kept")]).toEqual(["1", "1"]);
  await here.undo();
  expect(picture(here.cwd)).toEqual(before);
});

test("the repository is not touched, and none of its hooks or filters run", async () => {
  const here = folderWith({ a: "1\r\n", "x.log": "", ".gitignore": "*.log", ".gitattributes": "* text filter=f" });
  const ran = join(scratch(), "ran");
  sh(here.cwd, GIT_INIT);
  for (const key of ["core.fsmonitor", "filter.f.clean", "filter.f.smudge"])
    sh(here.cwd, `git config ${key} 'touch ${ran}'`);
  const before = picture(here.cwd, []);
  await here.run("echo 2 > a");
  await here.undo();
  expect(picture(here.cwd, [])).toEqual(before);
  expect(existsSync(ran)).toBe(false);
});

test("it works where git is missing", async () => {
  const here = folderWith({ a: "1", ".gitignore": "*.log", "x.log": "" }, { env: { PATH: scratch() } });
  sh(here.cwd, GIT_INIT);
  await here.run("rm a");
  await here.undo();
  expect(here.read("a")).toBe("1");
});

test("files that the user changed afterwards are left alone by name, and force can be redone", async () => {
  const here = folderWith({ a: "1", b: "1", c: "1" });
  await here.run("echo 2 > a; echo 2 > b; mkdir d; touch d/new");
  writeFiles(here.cwd, { b: "mine", c: "mine", "d/mine": "mine" });
  expect(await here.undo()).toEqual({ b: "changed afterwards", d: "holds other files" });
  expect(["a", "b", "c", "d/mine"].map(here.read)).toEqual(["1", "mine", "mine", "mine"]);
  await here.redo();
  await here.undo({ force: true });
  expect(here.read("b")).toBe("1");
  await here.redo();
  expect(here.read("b")).toBe("mine");
});

test("a file changed while the preview is open is left alone", async () => {
  const here = folderWith({ a: "1" });
  await here.run("echo 2 > a");
  const reversal = await here.next("undo");
  const plan = await planRestore(here.project, reversal, true);
  writeFiles(here.cwd, { a: "mine" });
  expect((await restore(here.project, reversal, plan)).steps).toEqual([]);
  expect(here.read("a")).toBe("mine");
});

test("what the user does during a run, while no command runs, is theirs", async () => {
  const here = folderWith({ a: "1", before: "1", between: "1", both: "1", "d/gone": "1" });
  const run = here.begin();
  await run.recorder.prepare();
  sh(here.cwd, "echo mine > before; rm d/gone");
  await later();
  await run.command("echo 2 > a");
  await later();
  writeFiles(here.cwd, { between: "mine", both: "mine" });
  await run.write("both", "mine, edited");
  await run.finish();
  expect(await here.undo()).toMatchObject({ between: "changed while no command ran" });
  expect(existsSync(join(here.cwd, "d/gone"))).toBe(false);
  expect(["a", "before", "between", "both"].map(here.read)).toEqual(["1", "mine\n", "mine", "mine"]);
});

test("what the user saves while the model thinks survives the first command", async () => {
  const here = folderWith({ a: "1" });
  const run = here.begin();
  await run.recorder.prepare();
  writeFiles(here.cwd, { a: "mine" });
  setSystemTime(Date.now() + 600_000);
  const preparing = run.recorder.prepare();
  setSystemTime();
  await preparing;
  await run.command("rm a");
  await run.finish();
  await here.undo();
  expect(here.read("a")).toBe("mine");
});

test("what the user saves between two commands comes back, even if the second destroys it", async () => {
  const here = folderWith({ mine: "0", edited: "0", built: "0" });
  const run = here.begin();
  await run.command("printf 1 > built");
  await later();
  await run.write("edited", "1");
  writeFiles(here.cwd, { mine: "saved", draft: "new", spared: "mine" });
  await later(LONG_PAUSE_MS);
  await run.command("rm mine draft edited built; touch spared");
  await run.finish();
  expect(await here.undo()).toEqual({ spared: "changed while no command ran" });
  expect(["mine", "draft", "edited", "built"].map(here.read)).toEqual(["saved", "new", "0", "0"]);
});

test("read-only files and folders are no obstacle", async () => {
  const here = folderWith({ "d/a": "1", b: "1" });
  const before = picture(here.cwd);
  await here.run("echo 2 > b; mkdir e; touch e/c; rm d/a; chmod 444 b e/c; chmod 555 d e");
  expect(await here.undo()).toEqual({});
  expect(picture(here.cwd)).toEqual(before);
});

test("two piths in one folder each undo their own changes", async () => {
  const here = folderWith({ a: "1", b: "1" });
  const [one, two] = [here.begin("one"), here.begin("two")];
  const ended = await one.recorder.beforeCommand();
  sh(here.cwd, "echo one > a");
  await two.write("b", "two");
  ended();
  await two.finish();
  await one.finish();
  expect(await here.undo({ session: "one" })).toEqual({ b: "changed by another pith" });
  expect(["a", "b"].map(here.read)).toEqual(["1", "two"]);
  await here.undo({ session: "two" });
  expect(here.read("b")).toBe("1");
});

test("commands and edits of one file in one run go back to the start", async () => {
  const here = folderWith({ a: "1", b: "1" });
  const run = here.begin();
  await run.write("b", "2");
  await run.command("echo 2 > a; echo 3 > b; touch temporary");
  await run.write("a", "3");
  await run.write("temporary", "x");
  await run.command("rm temporary");
  expect((await run.finish()).changes).toHaveLength(2);
  await here.undo();
  expect([here.names(), here.read("a"), here.read("b")]).toEqual([["a", "b"], "1", "1"]);
});

test("ignored files are covered when a file tool changed them", async () => {
  const here = folderWith({ ".gitignore": "key.pem\nout/", "key.pem": "1" });
  const before = picture(here.cwd);
  const run = here.begin();
  await run.command("true");
  await run.write("key.pem", "2");
  await run.write("out/deep/new", "x");
  await run.finish();
  await here.undo();
  expect(picture(here.cwd)).toEqual(before);
});

test("ignored settings such as .env come back after a command, but not a virtual environment of that name", async () => {
  const settings = { ".env": "1", "web/.env.production": "2", "settings.local.json": "3" };
  const here = folderWith({ ".gitignore": ".env*\n*.local.json", ...settings, "py/.env/lib": "4" });
  await here.run("echo > .env; rm web/.env.production settings.local.json py/.env/lib");
  await here.undo();
  expect(Object.keys(settings).map(here.read)).toEqual(["1", "2", "3"]);
  expect(picture(join(here.cwd, "py/.env"))).toEqual({});
});

test("a change to the ignore rules makes no file look new or deleted", async () => {
  const here = folderWith({
    ".gitignore": "key.pem\nout/",
    "key.pem": "1",
    "out/deep/a": "1",
    "src/b": "1",
    "src/c": "1",
  });
  const before = picture(here.cwd);
  const { changes } = await here.run("echo src > .gitignore; echo 2 > src/b");
  expect(changes.map(({ path }) => path.slice(here.cwd.length)).sort()).toEqual(["/.gitignore", "/src/b"]);
  await here.undo();
  expect(picture(here.cwd)).toEqual(before);
});

test("what has no copy is named, and what is left of it is never deleted", async () => {
  const here = folderWith({ ".gitignore": "key.pem", "key.pem": "1", big: "x".repeat(300_000) }, { maxMegabytes: 1 });
  await later();
  await here.run("mv key.pem notes; mv big bigger; touch new");
  expect(await here.undo()).toEqual({
    "key.pem": "no copy: ignored",
    notes: "moved here, and may be the only copy",
    big: "no copy: too large",
    bigger: "no copy: too large",
  });
  expect(here.names()).toEqual([".gitignore", "bigger", "notes"]);
});

test("a file moved in from outside or from an ignored folder is kept, and an unpacked one is not", async () => {
  const files = { "data.csv": "1", "old.txt": "2", "p/.gitignore": "out", "p/out/weights": "3" };
  const here = folderWith(files, { inside: "p" });
  await later();
  await here.run("mv ../data.csv out/weights .; cp -p ../old.txt .");
  expect(Object.keys(await here.undo())).toEqual(["data.csv", "weights"]);
  expect(here.names()).toEqual([".gitignore", "data.csv", "out", "weights"]);
});

test("a restore never writes through a link", async () => {
  const outside = scratch({ a: "outside" });
  const here = folderWith({ "d/a": "1", "e/a": "1" });
  await here.run(`rm -r d e/a; ln -s ${outside} d`);
  sh(here.cwd, `rmdir e; ln -s ${outside} e`);
  expect(Object.keys(await here.undo())).toEqual(["e/a"]);
  expect([here.read("d/a"), here.read("e/a")]).toEqual(["1", "outside"]);
});

test("a damaged copy or snapshot is never restored", async () => {
  const here = folderWith({ a: "1", b: "other" });
  const objects = here.project.store.pathOf("objects");
  await here.run("rm a b");
  writeFileSync(join(objects, hashOf("1")), Bun.zstdCompressSync("wrong"));
  expect(await here.undo()).toEqual({ a: "its copy is missing or damaged" });

  const run = here.begin();
  await run.command("touch c");
  sh(objects, "rm *");
  expect(await run.finish()).toMatchObject({ gap: "its snapshot is damaged", changes: [] });
  await here.undo();
  expect(here.names()).toEqual(["b", "c"]);
});

test("a change that keeps a file's size and time is seen", async () => {
  const here = folderWith({ a: "1" });
  await later(2100);
  await here.run("true");
  await here.run("cp -p a stamp; printf 2 > a; touch -r stamp a; rm stamp");
  await here.undo();
  expect(here.read("a")).toBe("1");
});

test("going back to a time reverses runs and undos alike, but not across the user's edit", async () => {
  const here = folderWith({ a: "0", b: "0" });
  const back = async (time) => here.reverse(history.returnTo(await history.load(here.project), "s", time));
  const start = Date.now();
  await here.run("printf 1 > a; printf 1 > b");
  await later();
  const afterFirst = Date.now();
  await here.undo();
  await here.run("printf 2 > a");
  await back(afterFirst);
  expect(["a", "b"].map(here.read)).toEqual(["1", "1"]);
  writeFiles(here.cwd, { b: "mine" });
  await here.run("echo more >> b");
  expect(await back(start)).toEqual({ b: "changed between the runs" });
  expect(here.read("a")).toBe("0");
});

test("the store is owner-only, and a snapshot does not enter it", async () => {
  const top = scratch({ a: "1" });
  const here = folderWith({}, { home: join(top, "pith-home"), inside: join("..", top.split("/").at(-1)) });
  expect((await here.run("echo 2 > a")).changes).toHaveLength(1);
  for (const name of readdirSync(here.home, { recursive: true })) {
    expect(statSync(join(here.home, name)).mode & 0o077).toBe(0);
  }
});
