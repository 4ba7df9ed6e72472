// One contract, held against every implementation of Operations.

import { describe, expect, test } from "bun:test";
import { createTools, memoryOperations } from "../../src/index.ts";
import { until } from "../support/scratch.ts";
import { callable, toolbox } from "./toolbox.ts";

const FAILS = "echo out; echo err >&2; exit 3";
const WAITS = "echo waiting; sleep 600";

async function scriptedShell(command, print, stopped) {
  print(command === FAILS ? "out\nerr\n" : "waiting\n");
  if (command === FAILS) return 3;
  await new Promise((resolve) => stopped.addEventListener("abort", resolve));
  return 143;
}

describe.each([
  ["local", (files) => toolbox(files).operations],
  ["in-memory", (files) => memoryOperations(files, scriptedShell)],
])("%s operations", (_, create) => {
  test("give one name to every spelling of a path", async () => {
    const operations = create({ "src/a.txt": "a" });
    const names = await Promise.all(["src/a.txt", "./src/../src/a.txt", "@src/a.txt"].map(operations.resolve));
    expect(new Set(names).size).toBe(1);
    expect(await operations.resolve(names[0])).toBe(names[0]);
  });

  test("describe files, folders and what is missing", async () => {
    const operations = create({ "src/a.txt": "abc", "src/deep/b.txt": "" });
    const stat = async (path) => operations.stat(await operations.resolve(path));
    expect(await stat("src/a.txt")).toMatchObject({ kind: "file", size: 3 });
    expect(await stat("src")).toMatchObject({ kind: "directory" });
    expect(await stat("none")).toBeUndefined();
    expect((await operations.list(await operations.resolve("src"))).sort()).toEqual(["a.txt", "deep/"]);
    await expect(operations.readFile(await operations.resolve("none"))).rejects.toThrow();
  });

  test("write any bytes into new folders, and change the version", async () => {
    const operations = create({});
    const path = await operations.resolve("new/folder/data.bin");
    const bytes = Buffer.from(Array.from({ length: 1_200_000 }, (_, index) => index % 251));
    await operations.writeFile(path, bytes);
    const chunks = await Array.fromAsync(operations.readChunks(path), (chunk) => Buffer.from(chunk));
    expect(Buffer.concat(chunks).equals(bytes)).toBe(true);
    const { version } = await operations.stat(path);
    await operations.writeFile(path, bytes.toReversed());
    expect((await operations.stat(path)).version).not.toBe(version);
    expect((await operations.readFile(path)).equals(bytes.toReversed())).toBe(true);
  });

  test("deliver all output, in order, before the exit code", async () => {
    let output = "";
    const running = await create({}).spawn({ command: FAILS, onOutput: (chunk) => (output += Buffer.from(chunk)) });
    expect([await running.exited, output]).toEqual([3, "out\nerr\n"]);
    expect([running.isRunning(), running.survivors()]).toEqual([false, []]);
  });

  test("stop a command", async () => {
    let output = "";
    const running = await create({}).spawn({ command: WAITS, onOutput: (chunk) => (output += Buffer.from(chunk)) });
    await until(() => output);
    expect(running.isRunning()).toBe(true);
    await running.stop();
    expect(await running.exited).toBe(143);
  });

  test("carry the four tools", async () => {
    const { read, write, edit, bash } = callable(createTools({ operations: create({}) }));
    await write({ path: "a.txt", content: "one\n" });
    await edit({ path: "a.txt", edits: [{ oldText: "one", newText: "two" }] });
    expect((await read({ path: "a.txt" })).text).toBe("two\n");
    expect(await bash({ command: FAILS })).toMatchObject({
      text: "out\nerr\n[Ended with exit code 3.]",
      isError: true,
    });
  });
});
