import { expect, spyOn, test } from "bun:test";
import * as fs from "node:fs";
import { chmodSync, chownSync, linkSync, lstatSync, readdirSync, statSync, symlinkSync, writeFileSync } from "node:fs";
import { createTools, memoryOperations } from "../../src/index.ts";
import { callable, inOwnProcess, toolbox } from "./toolbox.ts";

test("a new file gets its folders, and the content as it was sent", async () => {
  const { write, text } = toolbox();
  const { details } = await write({ path: "a/b/c.bat", content: "one\r\ntwo\n" });
  expect(text("a/b/c.bat")).toBe("one\r\ntwo\n");
  expect(details).toMatchObject({ diff: "@@ -0,0 +1,2 @@\n+one\n+two", added: 2 });
});

test("a file is replaced only when the model has seen what it holds now", async () => {
  const { read, write, replace, text, path } = toolbox({ a: "theirs" });
  await expect(write({ path: "a", content: "mine" })).rejects.toThrow("have not read it");
  await replace("a", "theirs", "theirs, edited");
  await expect(write({ path: "a", content: "mine" })).rejects.toThrow("have not read it");
  await read({ path: "a" });
  writeFileSync(path("a"), "the user's change");
  await expect(write({ path: "a", content: "mine" })).rejects.toThrow("changed since");
  expect(text("a")).toBe("the user's change");
  await read({ path: "./a" });
  await write({ path: "a", content: "mine" });
  await replace("a", "mine", "mine, edited");
  await write({ path: "a", content: "mine again" });
  expect(text("a")).toBe("mine again");
});

test.each([
  ["a BOM and CRLF", Buffer.from("\ufeffa\r\nb\r\n"), Buffer.from("\ufeffa\r\né\r\nb\r\n")],
  ["mixed endings", Buffer.from("a\r\nb\n"), Buffer.from("a\r\né\r\nb\n")],
  ["UTF-16", Buffer.from("\ufeffa\r\n", "utf16le"), Buffer.from("\ufeffa\r\né\r\nb\r\n", "utf16le")],
])("replacing a file keeps %s", async (_, before, after) => {
  const { read, write, bytes } = toolbox({ a: before });
  await read({ path: "a" });
  await write({ path: "a", content: "a\né\nb\n" });
  expect(bytes("a")).toEqual(after);
});

test("what read could not decode is never written back", async () => {
  const { read, write } = toolbox({ a: Buffer.from("caf\xe9\n", "latin1") });
  const { text } = await read({ path: "a" });
  await expect(write({ path: "a", content: `${text}more` })).rejects.toThrow("not UTF-8");
});

test("symlinks, hard links, mode and group survive", async () => {
  const { replace, write, text, path } = toolbox({ script: "one", linked: "one and more" });
  const group = process.getuid() === 0 ? 4242 : process.getgroups().at(-1);
  chownSync(path("script"), process.getuid(), group);
  chmodSync(path("script"), 0o775);
  symlinkSync("script", path("symlink"));
  symlinkSync("later", path("dangling"));
  linkSync(path("linked"), path("twin"));
  await replace("symlink", "one", "two");
  await replace("linked", "one and more", "two");
  await write({ path: "dangling", content: "two" });
  expect(["script", "twin", "later"].map(text)).toEqual(["two", "two", "two"]);
  expect(["symlink", "dangling"].map((name) => lstatSync(path(name)).isSymbolicLink())).toEqual([true, true]);
  expect(statSync(path("script"))).toMatchObject({ mode: 0o100775, gid: group });
});

test("a loop of links and a folder are plain errors", async () => {
  const { write, path } = toolbox({ "folder/a": "" });
  symlinkSync("loop", path("loop"));
  await expect(write({ path: "loop", content: "" })).rejects.toThrow("loop of links");
  await expect(write({ path: "folder", content: "" })).rejects.toThrow("is a folder");
  await expect(write({ path: "new/", content: "" })).rejects.toThrow("names a folder");
});

test("a full disk leaves the old file whole, and nothing beside it", () => {
  const { cwd, text, path } = toolbox({ plain: "old", linked: "old" });
  linkSync(path("linked"), path("twin"));
  const code = `const edits = [{ oldText: "old", newText: "x".repeat(100_000) }];
    return [await tools.edit({ path: "plain", edits }), await tools.edit({ path: "linked", edits })]`;
  expect(inOwnProcess(cwd, code, "ulimit -f 16").value).toEqual(Array(2).fill(expect.stringContaining("EFBIG")));
  expect(["plain", "linked"].map(text)).toEqual(["old", "old"]);
  expect(readdirSync(cwd).sort()).toEqual(["linked", "plain", "twin"]);
});

test("a hard-linked file is whole while its shared content is being written", async () => {
  const { replace, text, path } = toolbox({ linked: "a long first text" });
  linkSync(path("linked"), path("twin"));
  const { truncateSync } = fs;
  const midway = [];
  using _ = spyOn(fs, "truncateSync").mockImplementation((...args) => {
    midway.push(text("linked"));
    truncateSync(...args);
  });
  await replace("linked", "a long first text", "short");
  expect([...midway, text("twin")]).toEqual(["short", "short"]);
  expect(statSync(path("linked")).nlink).toBe(2);
});

test("changes to one file apply in call order, under any spelling", async () => {
  const { replace, write, read, path } = toolbox();
  symlinkSync("a", path("alias"));
  const results = await Promise.all([
    write({ path: "a", content: "one" }),
    replace("./alias", "one", "two"),
    replace(path("a"), "two", "three"),
    read({ path: "a" }),
  ]);
  expect(results.at(-1).text).toBe("three");
});

test("a slow change to one file does not hold up another", async () => {
  const memory = memoryOperations();
  const gate = Promise.withResolvers();
  const writeFile = async (path, bytes) => {
    if (path.endsWith("slow")) await gate.promise;
    await memory.writeFile(path, bytes);
  };
  const { write } = callable(createTools({ operations: { ...memory, writeFile } }));
  const slow = write({ path: "slow", content: "" });
  await write({ path: "quick", content: "" });
  expect(await memory.list("/project")).toEqual(["quick"]);
  gate.resolve();
  await slow;
});
