import { dlopen } from "bun:ffi";
import { expect, spyOn, test } from "bun:test";
import * as fs from "node:fs";
import { chmodSync, chownSync, linkSync, lstatSync, readdirSync, statSync, symlinkSync, writeFileSync } from "node:fs";
import { createTools, memoryOperations } from "../../src/index.ts";
import { bash, callSpace } from "../support/calls.ts";
import { call } from "../support/chat-server.ts";
import { callable, inOwnProcess, toolbox } from "./toolbox.ts";

test("a new file gets its folders, and the content as it was sent", async () => {
  const { write, text } = toolbox();
  const { details } = await write({ path: "a/b/c.bat", content: "one\r\ntwo\n" });
  expect(text("a/b/c.bat")).toBe("one\r\ntwo\n");
  expect(details).toMatchObject({ diff: "@@ -0,0 +1,2 @@\n+one\n+two", added: 2 });
});

test("a file is replaced only when the model has seen what it holds now", async () => {
  const { read, write, replace, text, path } = toolbox({ a: "theirs" });
  const refusal = (unseen) => ({ isError: true, text: expect.stringMatching(`have not seen.*\n${unseen}$`) });
  await replace("a", "theirs", "theirs, edited");
  expect(await write({ path: "a", content: "mine" })).toMatchObject(refusal("theirs, edited"));
  await read({ path: "a" });
  writeFileSync(path("a"), "the user's change");
  expect(await write({ path: "a", content: "mine" })).toMatchObject(refusal("the user's change"));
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
  const group = process.getuid() === 0 ? 4242 : (process.getgroups().at(-1) ?? process.getgid());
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

test("a page is not the file, and each refusal shows the next one", async () => {
  const lines = Array.from({ length: 5000 }, (_, index) => `${index + 1}\n`).join("");
  const { read, write, text } = toolbox({ a: lines });
  await read({ path: "a" });
  await read({ path: "a", offset: 4900 });
  expect((await write({ path: "a", content: "x" })).text).toMatch(/line 2001:\n2001\n.*offset=4001\.\]$/s);
  expect((await write({ path: "a", content: "x" })).text).toEndWith("\n5000\n");
  expect(text("a")).toBe(lines);
  expect((await write({ path: "a", content: "x" })).text).toStartWith("Replaced");
});

test.each([
  ["a binary file", "\0\0\0"],
  ["a line longer than a page", "x".repeat(100_000)],
])("%s is never taken as seen", async (_, content) => {
  const { read, write, text } = toolbox({ a: content });
  await read({ path: "a" });
  for (const _ of [1, 2]) expect((await write({ path: "a", content: "x" })).text).toContain("cannot be shown whole");
  expect(text("a")).toBe(content);
});

test("a file that a command made takes one retry, and a read in the same reply does not count", async () => {
  const write = (path) => ({ name: "write", args: { path, content: "new" } });
  const { results } = await callSpace({ files: { b: "theirs" } }).headless([
    bash("echo made > a"),
    { calls: [write("a"), write("a"), { name: "read", args: { path: "b" } }, write("b")] },
    { calls: [write("a"), write("b")] },
  ]);
  const outcomes = [/\nmade\n$/, /^Error/, /theirs/, /^Error/, /^Replaced/, /^Replaced/];
  expect(results.slice(1)).toEqual(outcomes.map((pattern) => expect.stringMatching(pattern)));
});

test("a refusal does not show a file that may not be read", async () => {
  const space = callSpace({
    files: { "private/a": "hidden words" },
    settings: { permissions: { deny: ["read(private/)"] } },
  });
  const { results } = await space.headless(Array(2).fill(call("write", { path: "private/a", content: "x" })));
  expect(results.join()).not.toContain("hidden words");
  expect(fs.readFileSync(`${space.cwd}/private/a`, "utf8")).toBe("hidden words");
});

test("when several piths edit one file, each reported edit is in it", async () => {
  const names = [..."abcd"].map((letter) => [..."0123456789"].map((digit) => letter + digit));
  const { cwd, text } = toolbox({ a: `${names.flat().join(" todo\n")} todo\n${"filler\n".repeat(50_000)}` });
  const run = (own) => {
    const script = `import { createTools, localOperations } from ${JSON.stringify(`${import.meta.dir}/../../src/index.ts`)};
      const edit = createTools({ operations: localOperations(process.cwd(), {}) })[2];
      console.log("ready");
      await Bun.stdin.text();
      for (const name of ${JSON.stringify(own)})
        await edit.execute("", { path: "a", edits: [{ oldText: name + " todo", newText: name }] }, AbortSignal.any([]));`;
    return Bun.spawn([process.execPath, "-e", script], { cwd, env: {}, stdin: "pipe" });
  };
  const piths = names.map(run);
  await Promise.all(piths.map(({ stdout }) => stdout.getReader().read()));
  for (const { stdin } of piths) stdin.end();
  expect(await Promise.all(piths.map(({ exited }) => exited))).toEqual([0, 0, 0, 0]);
  expect(text("a")).not.toContain("todo");
});

test.each(["node_modules/x/a", ".venv/lib/site-packages/a"])(
  "%s changes, and its package store does not",
  async (name) => {
    const { replace, text, path } = toolbox({ [name]: "old" });
    linkSync(path(name), path("store"));
    await replace(name, "old", "new");
    expect([name, "store"].map(text)).toEqual(["new", "old"]);
  },
);

test.if(process.platform === "linux")("an ACL stays, and the folder's default one is not added", async () => {
  const { symbols: libc } = dlopen("libc.so.6", {
    setxattr: { args: ["ptr", "ptr", "ptr", "u64", "i32"], returns: "i32" },
    getxattr: { args: ["ptr", "ptr", "ptr", "u64"], returns: "i32" },
  });
  const { replace, path, cwd } = toolbox({ shared: "old", plain: "old" });
  const c = (text) => Buffer.from(`${text}\0`);
  // user::rw- user:4242:rw- group::--- mask::rw- other::---
  const acl = Buffer.from(
    "0200000001000600ffffffff020006009210000004000000ffffffff10000600ffffffff20000000ffffffff",
    "hex",
  );
  const aclOf = (name) => {
    const value = Buffer.alloc(100);
    return value.subarray(0, Math.max(libc.getxattr(c(path(name)), c("system.posix_acl_access"), value, 100), 0));
  };
  const hasAcls = libc.setxattr(c(path("shared")), c("system.posix_acl_access"), acl, acl.length, 0) === 0;
  if (!hasAcls) return console.warn("Skipped: this file system has no ACLs.");
  await replace("shared", "old", "new");
  libc.setxattr(c(cwd), c("system.posix_acl_default"), acl, acl.length, 0);
  await replace("plain", "old", "new");
  expect([aclOf("shared"), aclOf("plain").length]).toEqual([acl, 0]);
});
