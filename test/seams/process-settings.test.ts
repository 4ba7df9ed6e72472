// What a client or the command line sets for this process lies above the files, however often they are read.

import { describe, expect, test } from "bun:test";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { ask } from "../extensions/support.ts";
import { bash, callSpace } from "../support/calls.ts";
import { workspace } from "../support/pith.ts";
import { rpcClient } from "../support/rpc.ts";
import { writeFiles } from "../support/scratch.ts";

const stateOf = async (client) => (await client.send({ type: "get_state" })).data;
const settingsOf = async (client) => (await client.send({ type: "get_settings" })).data.settings;

describe.each([
  ["reload", { type: "reload" }],
  ["/reload", { type: "prompt", message: "/reload" }],
  ["a new session", { type: "new_session" }],
  ["a change of another setting", { type: "set_setting", key: "retry.maxRetries", value: 1 }],
])("after %s", (_what, command) => {
  test.each([
    ["set_auto_compaction", { enabled: false }, { autoCompactionEnabled: false }],
    ["set_steering_mode", { mode: "all" }, { steeringMode: "all" }],
    ["set_follow_up_mode", { mode: "all" }, { followUpMode: "all" }],
  ])("%s still holds", async (type, fields, state) => {
    const client = rpcClient(workspace());
    await client.send({ type, ...fields });
    expect((await client.send(command)).success).toBe(true);
    expect(await stateOf(client)).toMatchObject(state);
  });

  test("set_auto_retry still holds", async () => {
    const space = workspace({ script: [new Response("", { status: 503, headers: { "retry-after": "0" } }), "ok"] });
    const client = rpcClient(space);
    await client.send({ type: "set_auto_retry", enabled: false });
    await client.send(command);
    await ask(client, "hi");
    expect(space.requests).toHaveLength(1);
  });

  test("--sandbox still holds", async () => {
    const space = callSpace({ settings: { sandbox: "off" } });
    const client = space.attended(["--sandbox", "read-only"]);
    await client.send(command);
    await client.play([bash("touch made")]);
    expect([(await settingsOf(client)).sandbox, existsSync(join(space.cwd, "made"))]).toEqual(["read-only", false]);
  });
});

test("a choice that equals the default still beats a file that changes later, and the file's other keys apply", async () => {
  const space = workspace();
  const client = rpcClient(space);
  await client.send({ type: "set_auto_compaction", enabled: true });
  await client.send({ type: "set_steering_mode", mode: "one-at-a-time" });
  writeFiles(space.home, {
    "settings.json": { compaction: { enabled: false }, steeringMode: "all", followUpMode: "all" },
  });
  await client.send({ type: "reload" });
  expect(await stateOf(client)).toMatchObject({
    autoCompactionEnabled: true,
    steeringMode: "one-at-a-time",
    followUpMode: "all",
  });
});

test("what is set for the process is never saved", async () => {
  const space = workspace();
  const client = rpcClient(space, ["--sandbox", "off"]);
  await client.send({ type: "set_auto_compaction", enabled: false });
  await client.send({ type: "set_auto_retry", enabled: false });
  await client.send({ type: "set_steering_mode", mode: "all" });
  await client.send({ type: "set_setting", key: "hideThinkingBlock", value: true });
  expect(JSON.parse(readFileSync(join(space.home, "settings.json"), "utf8"))).toEqual({ hideThinkingBlock: true });
});
