import { expect, test } from "bun:test";
import { appendFileSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { bash, callSpace } from "../support/calls.ts";
import { call } from "../support/chat-server.ts";
import { pidIn } from "../support/processes.ts";
import { scratch } from "../support/scratch.ts";

async function entries(space, ...args) {
  const { stdout } = await space.run(["audit", "--json", ...args]);
  return Bun.JSONL.parse(stdout);
}

test("each call is on record with its decision, who made it, the sandbox and the outcome", async () => {
  const space = callSpace({ settings: { permissions: { deny: ["write"] } } });
  const client = space.attended();
  await client.start([
    bash("exit 3 # made-up-test-key"),
    bash("true", { unsandboxed: true }),
    call("write", { path: "a", content: "x".repeat(9000) }),
    call("read", {}),
  ]);
  await client.answer("Yes");
  await client.finish();
  const { sessionId } = (await client.send({ type: "get_state" })).data;
  const record = await entries(space);
  expect(record).toMatchObject([
    {
      tool: "bash",
      session: sessionId,
      cwd: space.cwd,
      decision: "allowed",
      by: "policy",
      sandbox: "workspace",
      exitCode: 3,
    },
    { arguments: { command: "true" }, decision: "allowed", by: "user", sandbox: "off", outcome: "ok" },
    { arguments: { content: expect.stringContaining("(9000 characters)") }, by: "rule", outcome: "not run" },
    { tool: "read", decision: "denied", by: "pipeline", outcome: "not run" },
  ]);
  expect(record[0].arguments.command).toStartWith("exit 3 # [masked key");
  expect(Date.parse(record[0].time)).toBeLessThanOrEqual(Date.parse(record[3].time));
});

test("a call that pith did not survive is on record, and a torn line costs no other", async () => {
  const space = callSpace();
  const client = space.attended();
  await client.start([bash("echo $$ > pid; sleep 600")]);
  await pidIn(join(space.cwd, "pid"));
  client.child.kill("SIGKILL");
  const folder = join(space.home, "audit");
  appendFileSync(join(folder, readdirSync(folder)[0]), '{"v":1,"type":"ca');
  await space.headless([bash("echo next")]);
  expect((await entries(space)).map(({ outcome }) => outcome)).toEqual([undefined, "ok"]);
  expect((await space.run(["audit"])).stdout).toMatch(/unknown +bash echo \$\$/);
});

test("pith audit filters", async () => {
  const space = callSpace({ files: { ".env": "" } });
  await space.headless([bash("echo one"), call("read", { path: ".env" })]);
  await space.headless([bash('echo "two"')], [], { cwd: scratch() });
  const found = async (...args) => (await entries(space, ...args)).map((entry) => Object.values(entry.arguments)[0]);
  const [{ session }] = await entries(space);
  expect(await found("--tool", "bash")).toEqual(["echo one", 'echo "two"']);
  expect(await found("--denied")).toEqual([".env"]);
  expect(await found("--here")).toEqual(["echo one", ".env"]);
  expect(await found("--session", session.slice(0, 13))).toEqual(["echo one", ".env"]);
  expect(await found("-n", "1")).toEqual(['echo "two"']);
  expect(await found('"two"', "--since", "1h")).toEqual(['echo "two"']);
  expect(await found("--since", "2999-01-01")).toEqual([]);
  expect((await space.run(["audit", "--since", "lately"])).stderr).toContain("--since takes");
});

test("a recorded command cannot control the terminal or pass for a second entry", async () => {
  const space = callSpace();
  await space.headless([bash("true\n# \x1b[2J")]);
  expect((await space.run(["audit"])).stdout).toMatch(/^[^\n]* bash true\\n# \\u\{1b\}\[2J\n$/);
});

test("a record that cannot be written is reported once", async () => {
  const { stderr, results } = await callSpace({ config: { audit: "a file in the way" } }).headless([
    bash("echo a"),
    bash("echo b"),
  ]);
  expect(results).toEqual(["a", "b"]);
  expect(stderr.match(/audit record could not be written/g)).toHaveLength(1);
});
