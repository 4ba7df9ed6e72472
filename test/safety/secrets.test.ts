import { expect, test } from "bun:test";
import { readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { bash, callSpace } from "../support/calls.ts";
import { call } from "../support/chat-server.ts";
import { scratch } from "../support/scratch.ts";

const KEY = "sk-made-up-0123456789";
const MASK = /\[masked key \w+\]/;
const ARGS = ["--model", "mock/m"];
const filesIn = (folder) => [...new Bun.Glob("**").scanSync({ cwd: folder, absolute: true, dot: true })];

test.each(["workspace", "off"])("commands get no provider key under any name, with the sandbox %s", async (mode) => {
  const env = { OPENAI_API_KEY: KEY, COPY: `Bearer ${KEY}`, OTHER: "stays" };
  const { results } = await callSpace({ env }).headless(
    [bash('echo "[$OPENAI_API_KEY][$COPY][$OTHER]"')],
    [...ARGS, "--sandbox", mode],
  );
  expect(results).toEqual(["[][][stays]"]);
});

test("a known key is masked before the model, the events, the session and an export; an unknown one is not", async () => {
  const leaks = async (env) => {
    const space = callSpace({ env, files: { config: `key=${KEY}\nport=1\n` } });
    const edit = (oldText) => call("edit", { path: "config", edits: [{ oldText, newText: "port=2" }] });
    const calls = [bash("cat config; sleep 0.2"), call("read", { path: "config" }), edit("key=wrong"), edit("port=1")];
    const { stdout } = await space.headless(calls, [...ARGS, "--mode", "json", "@config"]);
    const session = filesIn(join(space.home, "sessions")).find((file) => file.endsWith(".jsonl"));
    const page = join(scratch(), "session.html");
    await space.run(["--export", session, page]);
    const places = [JSON.stringify(space.requests), stdout, readFileSync(session, "utf8"), readFileSync(page, "utf8")];
    return places.map((text) => text.includes(KEY));
  };
  expect(await leaks({ OPENAI_API_KEY: KEY })).toEqual([false, false, false, false]);
  expect(await leaks({})).toEqual([true, true, true, true]);
});

test("the user's own command is masked too", async () => {
  const client = callSpace({ files: { config: "made-up-test-key\n" } }).attended();
  expect((await client.send({ type: "bash", command: "cat config" })).data.output).toMatch(MASK);
  expect(JSON.stringify(client.records)).not.toContain("made-up-test-key");
});

test("a mask is never written into a file", async () => {
  const space = callSpace({ files: { config: "key=made-up-test-key\n" } });
  const seen = (body) => body.messages.find(({ role }) => role === "tool").content;
  const { results } = await space.headless([
    call("read", { path: "config" }),
    (body) => call("write", { path: "config", content: `${seen(body)}more` }),
    (body) => call("edit", { path: "config", edits: [{ oldText: "key=", newText: seen(body) }] }),
    (body) => bash(`echo '${seen(body)}' > config`),
  ]);
  expect(results[0]).toMatch(MASK);
  expect(results.slice(1)).toEqual(Array(3).fill(expect.stringContaining("stands for the real one")));
  expect(readFileSync(join(space.cwd, "config"), "utf8")).toBe("key=made-up-test-key\n");
});

test("a stand-in key that is an ordinary word is left alone", async () => {
  const { results } = await callSpace({ env: { OPENAI_API_KEY: "not-needed" } }).headless(
    [bash("echo not-needed")],
    ARGS,
  );
  expect(results).toEqual(["not-needed"]);
});

test("what a run stores is for its owner only", async () => {
  const space = callSpace();
  await space.headless([bash("seq 100000")]);
  for (const name of ["sessions", "audit", "output"]) {
    const paths = [join(space.home, name), ...filesIn(join(space.home, name))];
    expect(paths.length).toBeGreaterThan(1);
    expect(paths.filter((path) => statSync(path).mode & 0o077)).toEqual([]);
  }
});

test("a key that the cut of a long line runs through is masked on both sides", async () => {
  const key = "made-up-0123456789-abcdefghijklmnopqrstuvwxyz";
  const files = { a: `word ${"x".repeat(170)}${key}` };
  const { results } = await callSpace({ files, env: { OPENAI_API_KEY: key } }).headless([
    call("edit", { path: "a", edits: [{ oldText: "word missing", newText: "" }] }),
    bash("tail -c 30 a"),
  ]);
  expect(results).toEqual([
    expect.stringMatching(/x\[masked key \w+\]$/),
    expect.stringMatching(/^\[masked key \w+\]$/),
  ]);
});
