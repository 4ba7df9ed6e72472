// A lock is held exactly while its owner lives, whoever looks and from wherever: it is `flock` on a regular file.

import { describe, expect, test } from "bun:test";
import { existsSync, lstatSync, readdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { bash, callSpace } from "../support/calls.ts";
import { binary } from "../support/pith.ts";
import { isRunning, pidIn } from "../support/processes.ts";
import { afterTest, until } from "../support/scratch.ts";
import { relocate } from "../support/stored.ts";

function filesIn(folder, ending) {
  const names = readdirSync(folder, { recursive: true }).filter((name) => name.endsWith(ending));
  return names.map((name) => join(folder, name));
}

const sessionsIn = ({ home }) => filesIn(join(home, "sessions"), ".jsonl");

async function withSession(options) {
  const space = callSpace(options);
  await space.headless([]);
  return { space, lock: `${sessionsIn(space)[0]}.lock` };
}

async function expectResumed(space) {
  const { code, stderr } = await space.headless([], ["-c"]);
  expect([code, stderr, sessionsIn(space).length]).toEqual([0, "", 1]);
}

function expectForked(space, stderr) {
  expect([stderr, sessionsIn(space).length]).toEqual([expect.stringContaining("open in another pith"), 2]);
}

async function opened(space, program) {
  const client = space.attended(["-c"], program);
  await client.send({ type: "get_state" });
  return client;
}

/** As 0.1.0 named a lock's owner: the pid and, on Linux, when it started. */
function ownerName(pid) {
  if (process.platform !== "linux") return String(pid);
  return `${pid}:${readFileSync(`/proc/${pid}/stat`, "utf8").split(") ").at(-1).split(" ")[19]}`;
}

function staleLink(path, owner = ownerName(process.pid)) {
  rmSync(path, { force: true });
  symlinkSync(owner, path);
}

/** Fails where pith would wait for a lock that nobody is going to release. */
function finished(child) {
  return until(() => child.exitCode !== null, "pith ends").then(() => child.exitCode);
}

describe("a symlink that names a live process does not hold", () => {
  test.each([
    ["by its pid and start", () => ownerName(process.pid)],
    ["by its pid alone", () => String(process.pid)],
    ["by a pid that may be another user's", () => "1"],
  ])("a session, named %s", async (_how, owner) => {
    const { space, lock } = await withSession();
    staleLink(lock, owner());
    await expectResumed(space);
    expect(existsSync(join(dirname(lock), owner()))).toBe(false);
  });

  test("settings.json", async () => {
    const space = callSpace();
    staleLink(join(space.home, "settings.json.lock"));
    expect((await space.attended().send({ type: "set_setting", key: "steeringMode", value: "all" })).success).toBe(
      true,
    );
  });

  test("auth.json", async () => {
    const space = callSpace();
    staleLink(join(space.home, "auth.json.lock"));
    expect(await finished(space.spawn(["login", "mock", "--key"], { stdin: Buffer.from("made-up-key") }))).toBe(0);
  });

  test("trust.json or approvals.json", async () => {
    const space = callSpace({ files: { ".pith/settings.json": {} } });
    for (const name of ["trust.json", "approvals.json"]) staleLink(join(space.home, `${name}.lock`));
    const client = space.attended();
    await client.answer("Trust it");
    await client.start([bash("echo ran", { unsandboxed: true })]);
    await client.answer("Always");
    await client.finish();
    expect(await space.headless([bash("echo ran", { unsandboxed: true })])).toMatchObject({ code: 0, stderr: "" });
  });

  test.each([
    ["the undo store", (journalLock) => join(journalLock, "../../lock")],
    ["a run that was killed", (journalLock) => journalLock],
  ])("%s", async (_what, pathFrom) => {
    const space = callSpace();
    relocate("0.1.0", space);
    staleLink(pathFrom(filesIn(join(space.home, "undo"), ".lock")[0]));
    expect(await finished(space.spawn(["undo", "--yes"]))).toBe(0);
    expect(existsSync(join(space.cwd, "late.txt"))).toBe(false);
  });
});

test("a lock file that nobody has locked does not hold a session", async () => {
  const { space, lock } = await withSession();
  writeFileSync(lock, ownerName(process.pid));
  await expectResumed(space);
});

test("a session is held while its pith lives, even stopped, and is free as soon as that is killed", async () => {
  const { space } = await withSession();
  const [file] = sessionsIn(space);
  const { child } = await opened(space);
  child.kill("SIGSTOP");
  expectForked(space, (await space.headless([], ["-c"])).stderr);
  child.kill("SIGKILL");
  await child.exited;
  expect((await space.headless([], ["--session", file])).stderr).toBe("");
});

test("a process that outlives pith does not keep its session locked", async () => {
  const source = `export default (pi) => pi.registerCommand("leave", { handler() {
    Bun.spawn(["sh", "-c", 'echo $$ > "$HOME/pid"; exec sleep 300'], { detached: true, stdio: ["ignore", "ignore", "ignore"] });
  } });`;
  const { space } = await withSession({ config: { "extensions/leave.ts": source } });
  const client = await opened(space);
  await client.send({ type: "prompt", message: "/leave" });
  const pid = await pidIn(join(space.userHome, "pid"));
  afterTest(() => isRunning(pid) && process.kill(pid, "SIGKILL"));
  client.child.kill("SIGKILL");
  await client.child.exited;
  await expectResumed(space);
});

test("of several piths that find a stale symlink at once, one gets the session", async () => {
  const { space, lock } = await withSession();
  const [file] = sessionsIn(space);
  staleLink(lock);
  const clients = [1, 2, 3, 4].map(() => space.attended(["--session", file]));
  const states = await Promise.all(clients.map((client) => client.send({ type: "get_state" })));
  expect(states.filter(({ data }) => data.sessionFile === file)).toHaveLength(1);
});

describe.skipIf(!Bun.which("flock"))("the flock program", () => {
  test("finds an open session locked", async () => {
    const { space, lock } = await withSession();
    await opened(space);
    expect(lstatSync(lock).isFile()).toBe(true);
    expect(Bun.spawnSync(["flock", "-n", lock, "true"]).exitCode).toBe(1);
  });

  test("holds a session until it ends", async () => {
    const { space, lock } = await withSession();
    const [file] = sessionsIn(space);
    const holder = Bun.spawn(["flock", lock, "sh", "-c", "echo held; cat"], { stdin: "pipe" });
    const release = () => Promise.all([holder.stdin.end(), holder.exited]);
    afterTest(release);
    await holder.stdout.getReader().read();
    expectForked(space, (await space.headless([], ["-c"])).stderr);
    await release();
    expect((await space.headless([], ["--session", file])).stderr).toBe("");
  });
});

const AS_ROOT = process.getuid() === 0 ? [] : ["--map-root-user"];
const UNSHARE = ["unshare", ...AS_ROOT, "--pid", "--mount-proc", "--kill-child"];
const canUnshare = Bun.which("unshare") && Bun.spawnSync([...UNSHARE, "true"]).success;

describe.skipIf(!canUnshare)("across pid namespaces", () => {
  test("a session that is open in a container is held outside it", async () => {
    const { space } = await withSession();
    await opened(space, [...UNSHARE, binary()]);
    expectForked(space, (await space.headless([], ["-c"])).stderr);
  });

  test("a session that is open outside is held in a container", async () => {
    const { space } = await withSession();
    await opened(space);
    const { cwd, env } = space;
    const child = Bun.spawn([...UNSHARE, binary(), "-c", "-p", "go"], { cwd, env, stdout: "ignore", stderr: "pipe" });
    expectForked(space, await child.stderr.text());
  });
});
