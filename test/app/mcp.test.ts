// MCP through the compiled binary.

import { expect, test } from "bun:test";
import { fake } from "../mcp/support.ts";
import { call } from "../support/chat-server.ts";
import { workspace } from "../support/pith.ts";
import { rpcClient } from "../support/rpc.ts";
import { until } from "../support/scratch.ts";

const configWith = (entry) => ({ "mcp.json": { mcpServers: { s: entry } } });
const toolNames = (request) => request.tools.map((tool) => tool.function.name);
const lastText = ({ requests }) => JSON.stringify(requests.at(-1).messages.at(-1).content);

function isRunning(pid) {
  return /^[^Z]/.test(
    Bun.spawnSync(["ps", "-o", "stat=", "-p", String(pid)])
      .stdout.toString()
      .trim(),
  );
}

test("200 tools cost one small tool that never changes", async () => {
  const script = [
    call("mcp", { search: "weather" }),
    call("mcp", { tool: "s/tool_137", arguments: '{"value":"x"}' }),
    "Done",
  ];
  const server = fake({ count: 200 });
  const space = workspace({ script, config: configWith(server.entry) });
  expect(await space.run(["-p", "go"])).toMatchObject({ code: 0, stdout: "Done\n" });
  const [first, , last] = space.requests;
  expect(lastText(space)).toContain("tool_137 ran");
  expect(server.seen().at(-1).params.arguments).toEqual({ value: "x" });
  expect([last.tools, last.messages[0]]).toEqual([first.tools, first.messages[0]]);
  expect(JSON.stringify(first.tools.at(-1)).length).toBeLessThan(700);
});

test("a script that does not use a server does not start it", async () => {
  const server = fake({ mute: true });
  const space = workspace({ script: ["Done"], config: configWith(server.entry) });
  expect((await space.run(["-p", "go"])).stdout).toBe("Done\n");
  expect([toolNames(space.requests[0]).at(-1), server.pids()]).toEqual(["mcp", []]);
});

test("a project's servers are inert until it is trusted", async () => {
  const server = fake({ count: 1 });
  const script = [1, 2].flatMap(() => [call("mcp", { tool: "tool_0" }), "Done"]);
  const space = workspace({ script, files: { ".pith/mcp.json": { mcpServers: { s: server.entry } } } });
  await space.run(["-p", "go"]);
  expect(toolNames(space.requests[0])).not.toContain("mcp");
  expect(server.pids()).toEqual([]);
  await space.run(["--approve", "-p", "go"]);
  expect(lastText(space)).toContain("tool_0 ran");
});

test("calls pass through the permission rules", async () => {
  const server = fake({ count: 1 });
  const config = { ...configWith(server.entry), "settings.json": { permissions: { deny: ["mcp"] } } };
  const space = workspace({ script: [call("mcp", { tool: "tool_0" }), "Done"], config });
  await space.run(["-p", "go"]);
  expect([space.requests.length, server.seen()]).toEqual([2, []]);
});

test("a long result is cut, and kept whole in a file", async () => {
  const reply = call("mcp", {
    tool: "reply",
    arguments: { content: [{ type: "text", text: "line\n".repeat(15_000) }] },
  });
  const space = workspace({ script: [reply, "Done"], config: configWith(fake().entry) });
  await space.run(["-p", "go"]);
  const { content } = space.requests[1].messages.at(-1);
  expect(content.length).toBeLessThan(55_000);
  expect(Bun.file(content.match(/is in (\S+)\]/)[1]).size).toBe(75_000);
});

test("/mcp shows each server's state, and a silent one holds nothing up", async () => {
  const mcpServers = { good: fake().entry, silent: fake({ mute: true }).entry, gone: { command: "no-such-program" } };
  const pith = rpcClient(workspace({ script: ["Done"], config: { "mcp.json": { mcpServers } } }));
  await pith.send({ type: "prompt", message: "go" });
  await pith.next("agent_settled");
  const { message } = await until(async () => {
    await pith.send({ type: "prompt", message: "/mcp" });
    const shown = await pith.next(({ message }) => String(message).startsWith("good:"));
    return shown.message.startsWith("good: connected") && shown;
  });
  expect(message).toMatch(/^good: connected, 5 tools.*\nsilent: connecting\ngone: failed: there is no program/);
});

test.each(["quit", "SIGKILL"])("a stubborn server and its children do not outlive pith: %s", async (ending) => {
  const server = fake({ stubborn: true });
  const pith = rpcClient(workspace({ config: configWith(server.entry) }));
  await until(() => server.seen().some(({ method }) => method === "tools/list"));
  expect(server.pids().map(isRunning)).toEqual([true, true]);
  if (ending === "quit") pith.child.stdin.end();
  else pith.child.kill(ending);
  await pith.child.exited;
  await until(() => !server.pids().some(isRunning));
});
