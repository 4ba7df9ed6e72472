// The tools as the compiled binary runs them: budgets, jobs, the user's own commands, and the end of every child.

import { expect, test } from "bun:test";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { childrenOf } from "../../src/shared/shell/processes.ts";
import { bash, callSpace } from "../support/calls.ts";
import { call } from "../support/chat-server.ts";
import { isRunning, pidIn } from "../support/processes.ts";
import { afterTest, until } from "../support/scratch.ts";

const linux = test.if(process.platform === "linux");

test("the four tools take under 1.9 KB of each request", async () => {
  const space = callSpace();
  await space.headless([]);
  const { tools } = space.requests[0];
  expect(tools.map((tool) => tool.function.name)).toEqual(["read", "write", "edit", "bash"]);
  expect(JSON.stringify(tools).length).toBeLessThan(1900);
});

linux("a run without a command starts no process, and makes no cache folders", async () => {
  const space = callSpace({ files: { a: "text" } });
  const client = space.attended();
  expect(await client.play([call("read", { path: "a" })])).toEqual(["text"]);
  expect(childrenOf(client.child.pid)).toEqual([]);
  expect(readdirSync(space.userHome)).toEqual([".pith"]);
});

test("a small window gets small results", async () => {
  const { results } = await callSpace({ model: { contextWindow: 8192 } }).headless([bash("seq 100000")]);
  expect(results[0].length).toBeWithin(3000, 4097);
});

test("the model can open the saved output, with read and with a command", async () => {
  const logOf = (body) => JSON.stringify(body).match(/is in (\S+?\.log)/)[1];
  const read = (body) => call("read", { path: logOf(body), offset: 50_000, limit: 1 });
  const { results } = await callSpace().headless([
    bash("seq 100000"),
    read,
    (body) => bash(`grep -x 777 ${logOf(body)}`),
  ]);
  expect(results.slice(1)).toEqual([expect.stringMatching(/^50000\n/), "777"]);
});

test("edits in one reply apply in order, in the shapes that models send", async () => {
  const space = callSpace({ files: { a: "one" } });
  const calls = [
    { name: "edit", args: { path: "a", old_string: "one", new_string: "two" } },
    { name: "edit", args: { path: join(space.cwd, "a"), edits: '[{"oldText":"two","newText":"three"}]' } },
    { name: "edit", args: { path: "a", edits: [{ old_string: "three", new_string: "four" }] } },
  ];
  await space.headless([{ calls }]);
  expect(readFileSync(join(space.cwd, "a"), "utf8")).toBe("four");
});

test("a command and an edit in one reply take effect in the order written", async () => {
  const edit = { name: "edit", args: { path: "a", edits: [{ oldText: "first new", newText: "first old" }] } };
  const calls = [...bash("sed -i.bak s/old/new/g a").calls, edit, ...bash("cat a").calls];
  const { results } = await callSpace({ files: { a: "first old, second old" } }).headless([{ calls }]);
  expect(results[2]).toBe("first old, second new");
});

test("other agents' arguments are honoured", async () => {
  const space = callSpace({ files: { "build/a": "x x", "it's web/build/b": "" } });
  const { results } = await space.headless([
    call("Bash", { cmd: "rm -r build; pwd", workdir: "it's web" }),
    bash("echo ran; echo ran", { cwd: "missing" }),
    call("Edit", { file_path: "build/a", old_string: "x", new_string: "y", replace_all: true }),
    call("read", { filePath: "build/a" }),
    bash("echo hi", { run_in_background: true, timeout_ms: 60_000 }),
    bash("echo hi", { description: "Greet", timeout: 120_000 }),
    bash(["bash", "-lc", "echo a | tr a b"]),
    bash(["printf", "%s.", "a b", "$HOME"]),
    call("edit", { path: "build/a", edits: '[{"old_string": "y y", "new_string": "1\n2\n3\n4"}]' }),
    call("read", { path: "build/a", start_line: 2, end_line: 3 }),
  ]);
  const expected = [/it's web$/, /^[^\n]*No such file[^\n]*\n\[Ended/, /^Edited/, /^y y$/, /Job 1|job 1/];
  expected.push(/^hi$/, /^b$/, /^a b\.\$HOME\.$/, /^Edited/, /^2\n3\n\n\[Lines 2-3/);
  expect(results).toEqual(expected.map((pattern) => expect.stringMatching(pattern)));
});

test.each([
  [{ dry_run: true }, "dry_run: There is no such argument"],
  [{ cmd: "ls" }, "cmd: There is no such argument"],
  [{ timeout: 5000 }, "in seconds, up to 3600"],
  [{ input: "text" }, "input needs terminal"],
  [{ job: 1 }, "either command or job"],
])("a command with %j is refused, and says why", async (more, why) => {
  const space = callSpace();
  expect((await space.headless([bash("touch ran", more)])).results[0]).toContain(why);
  expect(readdirSync(space.cwd)).toEqual([]);
});

test("a missing shell is a tool error", async () => {
  const { results, code } = await callSpace({ settings: { shellPath: "/no/such/shell" } }).headless([bash("true")]);
  expect([code, results]).toEqual([0, [expect.stringContaining('Correct "shellPath"')]]);
});

test("commands start with ordinary signals", async () => {
  const { results } = await callSpace().headless([bash("yes | head -n 1"), bash("sh -c 'kill -INT $$; echo ignored'")]);
  expect(results).toEqual(["y", expect.stringContaining("SIGINT")]);
});

linux.each([
  ["silent", "sleep 600"],
  ["chatty", "sh -c 'while :; do echo noise; sleep 0.001; done'"],
  ["in its own session", "setsid sleep 600"],
])("a command returns although its child is %s, and names it", async (_, server) => {
  const space = callSpace();
  const { results } = await space.headless([bash(`${server} & echo $! > pid; echo ok`), bash("echo clean")]);
  const pid = await pidIn(join(space.cwd, "pid"));
  expect(results).toEqual([
    expect.stringMatching(new RegExp(`ok\n.*Still running as job 1.*: ${pid} s`, "s")),
    "clean",
  ]);
  expect(isRunning(pid)).toBe(false);
});

linux.each([
  ["SIGKILL", "workspace"],
  ["SIGKILL", "off"],
  ["SIGHUP", "workspace"],
])("no child outlives pith after %s, with the sandbox %s", async (signal, mode) => {
  const space = callSpace();
  const stubborn = (name) => `sh -c 'trap "" TERM HUP; echo $$ > ${name}; exec sleep 600'`;
  const client = space.attended(["--sandbox", mode]);
  await client.start([
    bash(stubborn("job"), { background: true }),
    bash(`(setsid ${stubborn("daemon")} &)`),
    bash(stubborn("foreground")),
  ]);
  const pids = await Promise.all(["job", "daemon", "foreground"].map((name) => pidIn(join(space.cwd, name))));
  pids.push(...childrenOf(client.child.pid).map(({ pid }) => pid));
  expect(pids.every(isRunning)).toBe(true);
  client.child.kill(signal);
  await until(() => !pids.some(isRunning));
});

linux("an abort also ends what left the command's group, and spares other jobs", async () => {
  const space = callSpace();
  const client = space.attended();
  await client.start([
    bash("echo $$ > job; sleep 600", { background: true }),
    bash("(setsid sh -c 'echo $$ > orphan; exec sleep 600' &); setsid sh -c 'echo $$ > child; exec sleep 600' & wait"),
  ]);
  const pids = await Promise.all(["job", "orphan", "child"].map((name) => pidIn(join(space.cwd, name))));
  await client.send({ type: "abort" });
  expect(pids.map(isRunning)).toEqual([true, false, false]);
});

test("the model can stop a job as it was told to, and hears of its end", async () => {
  const space = callSpace();
  const client = space.attended();
  await client.play([
    bash("sleep 600", { background: true }),
    (body) => bash(body.messages.at(-1).content.match(/kill .*/)[0]),
  ]);
  await client.next((record) => record.message?.customType === "job");
  await client.play([]);
  expect(JSON.stringify(space.requests.at(-1))).toContain("Job 1 (sleep 600) ended with exit code 143 (SIGTERM)");
});

test("/jobs lists the jobs, stops one, and keeps one that then goes on logging", async () => {
  const space = callSpace();
  const client = space.attended();
  const waits = (name) =>
    bash(`echo $$ > ${name}; until [ -e go ]; do sleep 0.01; done; echo after exit`, { background: true });
  const results = await client.play(["stopped", "kept", "other"].map(waits));
  const [stopped, kept, other] = await Promise.all(
    ["stopped", "kept", "other"].map((name) => pidIn(join(space.cwd, name))),
  );
  afterTest(() => isRunning(kept) && process.kill(kept));

  await client.send({ type: "prompt", message: "/jobs stop 1" });
  expect(isRunning(stopped)).toBe(false);
  client.write({ type: "prompt", message: "/jobs" });
  expect((await client.answer("2")).options).toHaveLength(2);
  await client.answer("Keep");
  await client.next((record) => record.method === "notify" && record.message.includes("outlive"));
  client.child.stdin.end();
  await client.child.exited;
  expect([kept, other].map(isRunning)).toEqual([true, false]);

  writeFileSync(join(space.cwd, "go"), "");
  await until(() => readFileSync(results[1].match(/Log: (.*)/)[1], "utf8") === "after exit\n");
});

test("the user's own command streams, runs outside the sandbox, and joins the context unless excluded", async () => {
  const space = callSpace();
  const client = space.attended();
  const response = await client.send({ type: "bash", command: "touch ~/mine && printf 'sh''own\\n\\033[1mtwo'" });
  expect(response.data).toEqual({ output: "shown\ntwo", exitCode: 0, cancelled: false, truncated: false });
  const updates = client.records.filter(
    (record) => record.type === "bash_execution_update" && record.id === response.id,
  );
  expect(updates.map(({ delta }) => delta).join("")).toBe("shown\ntwo");
  await client.send({ type: "bash", command: "echo hidden", excludeFromContext: true });
  await client.play([]);
  expect(JSON.stringify(space.requests[0])).toContain("shown");
  expect(JSON.stringify(space.requests[0])).not.toContain("hidden");
});

test("abort_bash ends the user's command", async () => {
  const client = callSpace().attended();
  const response = client.send({ type: "bash", command: "echo begun; sleep 600" });
  await client.next("bash_execution_update");
  await client.send({ type: "abort_bash" });
  expect((await response).data).toEqual({ output: "begun\n", cancelled: true, truncated: false });
});
