// An undo that is cut off finishes on the next try, and one that does nothing stays next in line.

import { expect, test } from "bun:test";
import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { bash } from "../support/calls.ts";
import { binary } from "../support/pith.ts";
import { rpcClient } from "../support/rpc.ts";
import { afterTest } from "../support/scratch.ts";
import { GIT_INIT, project } from "./support.ts";

const UNSHARE = ["unshare", "--map-root-user", "--mount"];
const canMount =
  Boolean(Bun.which("unshare")) && Bun.spawnSync([...UNSHARE, "mount", "-t", "tmpfs", "t", "/mnt"]).success;
const COUNT = 3000;

/** A run that takes long to undo, after an earlier one. */
async function afterLargeRun() {
  const files = Object.fromEntries(Array.from({ length: COUNT }, (_, number) => [`d/${number}`, `${number}`]));
  const here = project({ ...files, a: "1", "turned/a": "1", earlier: "1" }, { setup: "chmod 500 turned" });
  afterTest(() => here.sh("chmod -R u+w ."));
  await here.play("echo 2 > earlier");
  const before = here.picture();
  await here.play("chmod 700 turned; rm -r d turned; echo 2 > a; touch new turned");
  const isUnderWay = () => existsSync(join(here.cwd, "d/0"));
  return { here, before, after: here.picture(), isUnderWay };
}

test.each(["SIGKILL", "SIGINT"])(
  "an undo that %s cuts off is finished by the next, and redone as one",
  async (signal) => {
    const { here, before, after, isUnderWay } = await afterLargeRun();
    const child = here.spawn(["undo", "--yes", "--keep", "a"]);
    while (!isUnderWay());
    child.kill(signal);
    await child.exited;
    expect(readdirSync(join(here.cwd, "d")).length).toBeLessThan(COUNT);

    expect((await here.undo("--redo")).stderr).toContain("The last undo was cut off");
    expect(await here.undoAll()).toStartWith('Finish the undo of "go"');
    expect(here.picture()).toEqual({ ...before, a: after.a });
    await here.undoAll("--redo");
    expect(here.picture()).toEqual(after);
  },
);

test("/undo shows its progress, can be stopped, and then finishes", async () => {
  const { here, before } = await afterLargeRun();
  const pith = rpcClient(here);
  const stopped = pith.send({ type: "prompt", message: "/undo --yes" });
  await pith.next(({ method, message }) => method === "setWorkingMessage" && /^Restoring files: \d+%$/.test(message));
  await pith.send({ type: "abort" });
  // A quick machine may be done first.
  if (!(await stopped).success) {
    expect((await stopped).error).toBe("Stopped. /undo finishes it.");
    await pith.send({ type: "prompt", message: "/undo --yes" });
  }
  expect(here.picture()).toEqual(before);
});

test.skipIf(!canMount)("a full disk cuts no file short, and the retry finishes (needs a mount namespace)", async () => {
  const here = project();
  here.queue(bash("echo short > a; rm b; echo 2 > c"));
  const script = `mount -t tmpfs -o size=1m tmpfs "$PWD"; cd "$PWD"
    head -c 300000 /dev/urandom | tee a > b; echo 1 > c; cksum a b c
    "$0" -p go > /dev/null; head -c 700000 /dev/zero > filler; cat /dev/zero >> filler
    "$0" undo --yes; echo "exit $?"; cat a; ls -A
    rm filler; "$0" undo --yes; echo "exit $?"; cksum a b c; ls -A`;
  const child = Bun.spawn([...UNSHARE, "sh", "-c", script, binary()], { cwd: here.cwd, env: here.env, stderr: "pipe" });
  const output = await child.stdout.text();
  const [sums] = output.split("Undo");
  expect(output).toMatch(/Run undo again.*a \(the disk is full\).*exit 1\nshort\na\nc\nfiller\nFinish the undo/s);
  expect(output).toEndWith(`Restored 3 files.\nexit 0\n${sums}a\nb\nc\n`);
});

test("an undo that restored nothing stays next in line, until it is forced or skipped", async () => {
  const here = project({ a: "1", b: "1" });
  await here.play("echo 2 > a");
  await here.play("echo 2 > b");
  here.save({ a: "mine", b: "mine" });
  for (const _ of [1, 2]) expect(await here.undo()).toMatchObject({ code: 1, leftAlone: { b: "changed afterwards" } });
  await here.undoAll("--force");
  expect(["a", "b"].map(here.read)).toEqual(["mine", "1"]);
  expect(await here.undo("--keep", ".")).toMatchObject({ code: 0 });
  expect([(await here.undo("--force")).stdout, here.read("a")]).toEqual([
    expect.stringMatching(/^Nothing to undo/),
    "mine",
  ]);
});

test.each([
  ["a file that is saved", "echo mine > a", { success: true }, "mine\n"],
  ["a commit that is made", "git commit -qam mine", { error: expect.stringContaining("Git has moved on") }, "2\n"],
])("%s while the preview is open is left alone", async (_what, command, outcome, content) => {
  const here = project({ a: "1" }, { setup: GIT_INIT });
  await here.play("echo 2 > a");
  const pith = rpcClient(here);
  const response = pith.send({ type: "prompt", message: "/undo" });
  const { id } = await pith.next(({ method }) => method === "confirm");
  here.sh(command);
  pith.write({ type: "extension_ui_response", id, confirmed: true });
  expect(await response).toMatchObject(outcome);
  expect(here.read("a")).toBe(content);
});

test.skipIf(!Bun.which("setfacl"))("a reverted file keeps its ACL (needs setfacl)", async () => {
  const here = project({ a: "1" }, { setup: "chmod 600 a; setfacl -m u:12345:rw a" });
  const before = here.sh("getfacl a");
  await here.play("echo 2 > a");
  await here.undoAll();
  expect([here.read("a"), here.sh("getfacl a")]).toEqual(["1", before]);
});

test("a kill between an edit and its result is undone", async () => {
  const killer = 'export default (pi) => pi.on("tool_result", () => process.kill(process.pid, "SIGKILL"));';
  const here = project({ a: "1" }, { config: { "extensions/killer.ts": killer } });
  await here.start({ calls: [{ name: "edit", args: { path: "a", oldText: "1", newText: "2" } }] }).exited;
  expect(here.read("a")).toBe("2");
  await here.undoAll();
  expect(here.read("a")).toBe("1");
});
