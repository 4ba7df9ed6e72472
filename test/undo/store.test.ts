// The store's growth and its cap, and what the user hears when something cannot be kept.

import { expect, test } from "bun:test";
import { randomBytes } from "node:crypto";
import { appendFileSync, existsSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { hasWatcher } from "../sandbox/support.ts";
import { bash } from "../support/calls.ts";
import { call } from "../support/chat-server.ts";
import { scratch } from "../support/scratch.ts";
import { forBothWays, PAUSE, project as watched } from "./support.ts";

const MEGABYTE = 1024 * 1024;
const capped = (maxMegabytes) => ({ settings: { undo: { maxMegabytes } } });
const storeSize = (here) => here.filesInStore("objects/*").reduce((sum, path) => sum + statSync(path).size, 0);
const scramble = "head -c 150000 /dev/urandom > a";

forBothWays((project) => {
  test("the store stays under its cap, and the last run can still be undone", async () => {
    const here = project({ a: "" }, capped(1));
    let before;
    for (let run = 0; run < 10; run++) {
      before = here.picture();
      await here.play(scramble);
      expect(storeSize(here)).toBeLessThan(MEGABYTE);
    }
    await here.undoAll();
    expect(here.picture()).toEqual(before);
  });

  test.each([
    ["another program", "true"],
    ["the run", "echo x >> db"],
  ])("a large database that %s keeps writing is not kept in each of its versions", async (_who, command) => {
    const here = project({ db: randomBytes(20 * MEGABYTE) });
    const before = here.picture();
    let largest = 0;
    function step() {
      largest = Math.max(largest, storeSize(here));
      if (command === "true") appendFileSync(join(here.cwd, "db"), "x");
      return bash(`exec 3<> db; ${command}; echo ${here.requests.length} >> log`);
    }
    await here.play(Array(8).fill(step));
    expect(largest).toBeLessThan(61 * MEGABYTE);
    await here.undoAll();
    if (command !== "true") expect(here.picture()).toEqual(before);
  });

  test("one project's growth costs another project none of its runs", async () => {
    const here = project({}, capped(1));
    const other = { cwd: scratch({ a: "1", b: "1" }) };
    for (const name of ["a", "b"]) await here.headless([bash(`rm ${name}`)], [], other);
    here.save({ huge: randomBytes(3 * MEGABYTE) });
    for (const command of [scramble, scramble, "rm huge"]) await here.play(command);
    for (const _ of [1, 2]) await here.run(["undo", "--yes"], other);
    expect(["a", "b"].map((name) => existsSync(join(other.cwd, name)))).toEqual([true, true]);
    await here.undoAll();
    expect(statSync(join(here.cwd, "huge")).size).toBe(3 * MEGABYTE);
  });

  test("over the cap, a project that nobody has used for a month goes", async () => {
    const here = project({ huge: randomBytes(3 * MEGABYTE) }, capped(1));
    await here.headless([bash("rm a")], [], { cwd: scratch({ a: "1" }) });
    here.sh(`touch -t 202001010000 ${here.home}/undo/*/journals`);
    await here.play("rm huge");
    expect(here.filesInStore("project")).toHaveLength(1);
  });

  test("pruning spares a run that another pith is still recording", async () => {
    const here = project({ a: "", mine: "mine" }, capped(1));
    const going = here.start(`rm mine; ${PAUSE}`);
    await here.meanwhile(async () => {
      for (let run = 0; run < 8; run++) await here.play(scramble);
    });
    await going.exited;
    await here.undo();
    const journals = here.filesInStore("journals/*.jsonl").map((path) => readFileSync(path, "utf8"));
    expect(journals[0]).toContain("/mine");
    expect(here.filesInStore(`objects/${Bun.SHA256.hash("mine", "hex")}`)).toHaveLength(1);
  });
});

test.skipIf(!hasWatcher).each([
  ["a command", bash("echo x > big")],
  ["an edit", call("edit", { path: "big", oldText: "start", newText: "x" })],
])("the user is asked before %s overwrites what cannot be kept, and a no saves it", async (_what, step) => {
  const content = `start${"\n".repeat(3 * MEGABYTE)}`;
  const here = watched({ big: content }, capped(1));
  const pith = here.attended();
  for (const confirmed of [false, true]) {
    await pith.start([step]);
    const dialog = await pith.next(({ method }) => method === "select");
    expect([dialog.message, here.read("big") === content]).toEqual([expect.stringContaining("copy of big"), true]);
    pith.write({ type: "extension_ui_response", id: dialog.id, value: confirmed ? "Yes" : "No" });
    const results = await pith.finish();
    expect(here.read("big") === content).toBe(!confirmed);
    if (!confirmed) expect(results.at(-1)).toContain("did not allow a change to big");
  }
});

test.skipIf(!hasWatcher)(
  "what a job changes after the run is still that run's, and the user's saves are not",
  async () => {
    const here = watched({ a: "1" });
    const pith = here.attended();
    await pith.play([bash(`${PAUSE}; rm a; sleep 1000`, { background: true })]);
    await here.meanwhile(() => here.save({ mine: "mine" }));
    await here.recorded("a");
    await here.undoAll();
    expect(here.names()).toEqual(["a", "mine"]);
  },
);

test.skipIf(!hasWatcher)("a call that the watcher cannot see is compared, in the same run", async () => {
  const tool = `import { rmSync } from "node:fs";
    export default (pi) => pi.registerTool({ name: "wipe", label: "", description: "", parameters: { type: "object" },
      execute: async () => (rmSync("b"), { content: [] }) });`;
  const here = watched({ a: "1", b: "1", c: "1" }, { config: { "extensions/wipe.ts": tool } });
  await here.play(["rm a; echo 2 > b", call("wipe", {}), "rm c"]);
  expect(await here.undoAll()).toContain("  restore a\n? restore b\n  restore c\n");
  expect(here.names().map(here.read)).toEqual(["1", "1", "1"]);
});
