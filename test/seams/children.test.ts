// One policy for every child: pith does not wait on its pipe after it exits, and its process group ends with it.

import { describe, expect, test } from "bun:test";
import { join } from "node:path";
import { withExtensions } from "../extensions/support.ts";
import { workspace } from "../support/pith.ts";
import { isRunning, pidIn } from "../support/processes.ts";
import { rpcClient } from "../support/rpc.ts";
import { afterTest, until, writeFiles } from "../support/scratch.ts";

/** Both leave a process behind that holds the shell's output open. */
const LEAVES = 'sleep 300 & echo $! > "$HOME/pid"';
const LEAVES_STUBBORN = `trap "" TERM; ${LEAVES}`;

async function leftBehind({ userHome }) {
  const pid = await pidIn(join(userHome, "pid"));
  afterTest(() => isRunning(pid) && process.kill(pid, "SIGKILL"));
  return pid;
}

const ended = (pid) => until(() => !isRunning(pid), "the background process ends");

describe("pi.exec", () => {
  /** `/go` runs the script and shows the result, and `/stop` aborts `stop`. pith stays up afterwards. */
  function running(script, options = "{}") {
    const space = withExtensions({
      exec: `const stop = new AbortController();
        pi.registerCommand("stop", { handler: () => stop.abort() });
        pi.registerCommand("go", { handler(_, ctx) {
          pi.exec("sh", ["-c", ${JSON.stringify(script)}], ${options}).then((result) => ctx.ui.notify(JSON.stringify(result)));
        } });`,
    });
    const client = rpcClient(space);
    client.write({ type: "prompt", message: "/go" });
    const result = async () => JSON.parse((await client.next((record) => record.method === "notify")).message);
    return { space, client, result };
  }

  test.each([
    ["what a program left behind", LEAVES],
    ["also what ignores SIGTERM", LEAVES_STUBBORN],
  ])("returns when the program exits, and ends %s", async (_what, script) => {
    const { space, result } = running(`${script}; echo said`);
    const pid = await leftBehind(space);
    expect(await result()).toMatchObject({ stdout: "said\n", code: 0, killed: false });
    await ended(pid);
  });

  test.each([
    ["all that the program started", LEAVES],
    ["also what ignores SIGTERM", LEAVES_STUBBORN],
  ])("at its timeout, ends %s", async (_what, script) => {
    const { space, result } = running(`${script}; wait`, "{ timeout: 1000 }");
    const pid = await leftBehind(space);
    expect((await result()).killed).toBe(true);
    await ended(pid);
  });

  test("ends all that the program started when its signal aborts", async () => {
    const { space, client, result } = running(`${LEAVES}; wait`, "{ signal: stop.signal }");
    const pid = await leftBehind(space);
    await client.send({ type: "prompt", message: "/stop" });
    expect((await result()).killed).toBe(true);
    await ended(pid);
  });

  test.each([
    ["quits", (child) => child.stdin.end()],
    ["is killed", (child) => child.kill("SIGKILL")],
  ])("leaves nothing running when pith %s", async (_how, end) => {
    const { space, client } = running(`${LEAVES_STUBBORN}; wait`);
    const pid = await leftBehind(space);
    await client.send({ type: "get_state" });
    end(client.child);
    await client.child.exited;
    await ended(pid);
  });
});

describe.each([
  ["a key in models.json", (command) => [{ apiKey: command }, {}]],
  ["a header in models.json", (command) => [{ headers: { Authorization: command } }, {}]],
  ["a key in auth.json", (command) => [{}, { mock: { type: "api_key", key: command } }]],
])("the command for %s", (_where, configure) => {
  function asking(script) {
    const sent = [];
    const space = workspace({
      script(_body, _number, request) {
        sent.push(request.headers.get("authorization"));
        return "ok";
      },
    });
    const [provider, auth] = configure(`!${script}`);
    const mock = { baseUrl: space.baseUrl, models: [{ id: "m", contextWindow: 128_000 }], ...provider };
    writeFiles(space.home, { "models.json": { providers: { mock } }, "auth.json": auth });
    const client = rpcClient(space);
    client.write({ type: "prompt", message: "hi" });
    return { space, client, sent };
  }

  test("gives its key as soon as it exits, and what it left behind ends", async () => {
    const { space, sent } = asking(`${LEAVES}; echo made-up-printed-key`);
    const pid = await leftBehind(space);
    expect(await until(() => sent[0], "the request is sent")).toEndWith("made-up-printed-key");
    await ended(pid);
  });

  test("leaves nothing running when it fails", async () => {
    const { space, client, sent } = asking(`${LEAVES}; exit 1`);
    const pid = await leftBehind(space);
    await client.next("agent_settled");
    expect(sent).toEqual([]);
    await ended(pid);
  });

  test.each([
    ["the run is aborted", (client) => client.send({ type: "abort" })],
    ["pith is killed", (client) => client.child.kill("SIGKILL")],
  ])("leaves nothing running when %s", async (_when, end) => {
    const { space, client } = asking(`${LEAVES}; wait`);
    const pid = await leftBehind(space);
    await client.send({ type: "get_state" });
    await end(client);
    await ended(pid);
  });
});
