// The watcher tells of each change before it happens, never changes what a command does, and fails safely.

import { describe, expect, test } from "bun:test";
import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { App } from "../../src/core.ts";
import sandbox from "../../src/modules/sandbox/index.ts";
import { bash, callSpace } from "../support/calls.ts";
import { binary } from "../support/pith.ts";
import { isRunning, pidIn } from "../support/processes.ts";
import { afterTest, scratch, until } from "../support/scratch.ts";
import { bun, hasWatcher } from "./support.ts";

/** The sandbox alone in this process, with one observer. */
function watched(observer, files = {}) {
  const [cwd, userHome] = [scratch(files), scratch()];
  const env = { PATH: process.env.PATH, HOME: userHome, TMPDIR: scratch() };
  const pith = new App({ cwd, home: join(userHome, ".pith"), env, mode: "print" }, [sandbox]);
  pith.on("watch_start", ({ observers }) => void observers.push(observer));
  afterTest(() => pith.close());
  async function run(command) {
    let output = "";
    const onOutput = (chunk) => (output += Buffer.from(chunk));
    const running = await pith.tools.context.operations.spawn({ command, onOutput });
    return { code: await running.exited, output, pid: running.pid };
  }
  return { cwd, run };
}

/** The changes of one command, as `kind path` or `kind from path`. */
async function changesOf(command, files) {
  const changes = [];
  const before = ({ kind, from, path }) => void changes.push([kind, from, path].filter(Boolean).join(" "));
  const { cwd, run } = watched({ before }, files);
  expect(await run(command)).toMatchObject({ code: 0, output: "" });
  return changes.map((change) => change.replaceAll(`${cwd}/`, ""));
}

/** Makes system calls by number. Text becomes a pointer. */
const syscalls = (calls) =>
  bun(`const { dlopen, ptr } = require("bun:ffi");
    const { syscall } = dlopen("libc.so.6", { syscall: { args: Array(7).fill("i64"), returns: "i32" } }).symbols;
    const word = (value = 0) => (typeof value === "number" ? value : ptr(Buffer.from(value.padEnd(4096, "\\0"))));
    const file = fs.openSync("f");
    for (const call of ${JSON.stringify(calls)}) syscall(...Array.from({ length: 7 }, (_, at) => call[at] === "FILE" ? file : word(call[at])));`);

describe.if(hasWatcher)("the watcher", () => {
  test.if(process.arch === "x64")("tells of every form of the changing calls", async () => {
    const HERE = -100;
    const forms = {
      "write f": [
        [2, "f", 1],
        [257, HERE, "f", 2],
        [437, HERE, "f", "\u0001", 24],
        [85, "f", 0o644],
        [76, "f", 0],
      ],
      "create n": [
        [83, "n"],
        [258, HERE, "n"],
        [133, "n", 0o10644],
        [259, HERE, "n", 0o10644],
        [88, "f", "n"],
        [266, "f", HERE, "n"],
      ],
      "create f h": [
        [86, "f", "h"],
        [265, HERE, "f", HERE, "h"],
      ],
      "remove x": [
        [87, "x"],
        [84, "x"],
        [263, HERE, "x"],
      ],
      "rename x y": [
        [82, "x", "y"],
        [264, HERE, "x", HERE, "y"],
        [316, HERE, "x", HERE, "y", 1],
      ],
      "exchange x y": [[316, HERE, "x", HERE, "y", 2]],
      "mode f": [
        [90, "f", 0o644],
        [92, "f", -1, -1],
        [93, "FILE", -1, -1],
        [94, "f", -1, -1],
        [260, HERE, "f", -1, -1],
        [91, "FILE", 0o644],
        [268, HERE, "f", 0o644],
        [452, "FILE", "", 0o644, 0x1000],
        ...[188, 189, 197, 198].map((number) => [number, "f", "user.a"]),
        [190, "FILE", "user.a"],
        [199, "FILE", "user.a"],
        [463, HERE, "f", 0, "user.a"],
        [466, HERE, "f", 0, "user.a"],
      ],
    };
    const expected = Object.entries(forms).flatMap(([change, calls]) => calls.map(() => change));
    expect(await changesOf(syscalls(Object.values(forms).flat()), { f: "" })).toEqual(expected);
  });

  test("finds each path as the kernel will", async () => {
    const long = `${"d".repeat(200)}/${"e".repeat(200)}`;
    const command = `ln -s a/b folder; ln -s a/f file; : >folder/../g; : >file; rm file; (cd folder; : >./c)
      exec 5<a/f; : >/dev/fd/5; : >/proc/self/cwd/own; : >"$PWD/é 猫"; : >${long}; : >"$TMPDIR/x"; cat a/f >/dev/null
      mv a moved; ln -s moved/b a; : >a/c`;
    expect(await changesOf(command, { "a/b/c": "", "a/f": "", [long]: "" })).toEqual([
      ...["create folder", "create file", "write a/g", "write a/f", "remove file", "write a/b/c"],
      ...["write a/f", "write own", "write é 猫", `write ${long}`, "rename a moved", "create a", "write moved/b/c"],
    ]);
  });

  test("follows a descriptor that is used again for another file, and a change of folder", async () => {
    const chmods = `for (const name of ["a", "b", "a", "d", "d/a"]) {
      const file = fs.openSync(name);
      for (let n = 0; n < 50; n++) fs.fchmodSync(file, 0o700);
      fs.closeSync(file);
    }
    for (const folder of [".", "d"]) process.chdir(folder), fs.unlinkSync("a");`;
    const changes = await changesOf(bun(chmods), { a: "", b: "", "d/a": "" });
    const modes = ["a", "b", "a", "d", "d/a"].flatMap((name) => Array(50).fill(`mode ${name}`));
    expect(changes).toEqual([...modes, "remove a", "remove d/a"]);
  });

  test("gives a name that is not UTF-8 byte for byte, and the command that made the change", async () => {
    const seen = [];
    const { cwd, run } = watched({ before: (change) => void seen.push({ ...change, by: change.command() }) });
    const { pid } = await run("setsid -w sh -c \"touch $'a\\xff'\" 2>/dev/null; touch $'b\\xff'");
    expect(seen.at(-1)).toMatchObject({ path: `${cwd}/b\xff`, isRaw: true });
    expect(seen.map(({ by }) => by)).toEqual([pid, pid]);
  });

  test("holds a call for an observer, serves others meanwhile, and fails it if the observer does", async () => {
    const release = Promise.withResolvers();
    let old;
    function before({ path }) {
      if (path.endsWith("/bad")) throw new Error("no");
      if (path.endsWith("/other")) return void setTimeout(release.resolve);
      return release.promise.then(() => {
        old = readFileSync(path, "utf8");
      });
    }
    const { cwd, run } = watched({ before }, { held: "old" });
    const { output } = await run("echo new >held & echo >other; wait; echo >bad");
    expect([old, output, readdirSync(cwd).sort()]).toEqual([
      "old",
      expect.stringContaining("denied"),
      ["held", "other"],
    ]);
  });

  test("leaves connections as they are: blocking or not, and refused", async () => {
    const server = Bun.serve({ hostname: "127.0.0.1", port: 0, fetch: () => new Response("served") });
    afterTest(() => server.stop(true));
    const { run } = watched({});
    const get = (host) =>
      `exec 5<>/dev/tcp/${host}/${server.port}; printf 'GET / HTTP/1.0\\r\\n\\r\\n' >&5; tail -c 6 <&5`;
    expect((await run(get("127.0.0.1"))).output).toBe("served");
    expect((await run(bun(`console.log(await (await fetch("${server.url}")).text())`))).output).toBe("served\n");
    server.stop(true);
    expect((await run(`: >/dev/tcp/127.0.0.1/${server.url.port}`)).output).toContain("Connection refused");
  });

  test("starts again after a command has killed the supervisor", async () => {
    const changes = [];
    const { run } = watched({ before: ({ path }) => void changes.push(path) });
    await run("read -r _ _ _ supervisor _ </proc/$PPID/stat; kill -9 $supervisor; sleep 60");
    expect(await run("touch after")).toMatchObject({ code: 0 });
    expect(changes).toEqual([expect.stringMatching(/after$/)]);
  });

  const WAITS = "echo $$ >pid; until [ -e go ]; do sleep 0.01; done";

  test("while pith is stopped a change waits, and then goes on", async () => {
    const space = callSpace();
    const client = space.attended();
    await client.start([bash(`${WAITS}; echo whole >out; cat out`)]);
    const pid = await pidIn(join(space.cwd, "pid"));
    client.child.kill("SIGSTOP");
    await until(() => / T /.test(readFileSync(`/proc/${client.child.pid}/stat`, "utf8")));
    writeFileSync(join(space.cwd, "go"), "");
    await until(() => readFileSync(`/proc/${pid}/wchan`, "utf8").includes("seccomp"));
    expect(existsSync(join(space.cwd, "out"))).toBe(false);
    client.child.kill("SIGCONT");
    expect(await client.finish()).toEqual(["whole"]);
  });

  test("when pith is killed, commands end and change nothing unseen", async () => {
    const space = callSpace();
    const client = space.attended();
    await client.start([bash(`trap 'touch unseen; exit' TERM; ${WAITS}`)]);
    const pid = await pidIn(join(space.cwd, "pid"));
    client.child.kill("SIGKILL");
    await until(() => !isRunning(pid));
    expect(existsSync(join(space.cwd, "unseen"))).toBe(false);
  });

  test.each(["exit", "SIGKILL"])(
    "a kept job writes and connects after pith's %s, and its keeper ends with it",
    async (how) => {
      const space = callSpace();
      const client = space.attended();
      const port = new URL(space.baseUrl).port;
      await client.play([
        bash(`${WAITS}; : >/dev/tcp/127.0.0.1/${port} && ! touch ~/a && touch done`, { background: true }),
      ]);
      const pid = await pidIn(join(space.cwd, "pid"));
      afterTest(() => isRunning(pid) && process.kill(pid));
      await client.send({ type: "prompt", message: "/jobs keep 1" });
      const children = readFileSync(`/proc/${client.child.pid}/task/${client.child.pid}/children`, "utf8").match(
        /\d+/g,
      );
      const keeper = children.find((child) => readFileSync(`/proc/${child}/cmdline`, "utf8").includes("kept-jobs"));
      if (how === "exit") client.child.stdin.end();
      else client.child.kill(how);
      await client.child.exited;
      writeFileSync(join(space.cwd, "go"), "");
      await until(() => existsSync(join(space.cwd, "done")));
      await until(() => !isRunning(Number(keeper)));
    },
  );

  test("a pith inside pith does without, and says why", async () => {
    const { results } = await callSpace().headless([bash(`HOME=$TMPDIR ${binary()} doctor`)]);
    expect(results[0]).toMatch(/^ok +sandbox/m);
    expect(results[0]).toMatch(/^note +watcher .*an outer pith/m);
  });
});
