// Against the protocol's reference server.

import { expect, test } from "bun:test";
import { join } from "node:path";
import { afterTest, scratch, until } from "../support/scratch.ts";
import { connect } from "./support.ts";

const EVERYTHING = join(import.meta.dir, "../../node_modules/@modelcontextprotocol/server-everything/dist/index.js");

function freePort() {
  const probe = Bun.listen({ hostname: "127.0.0.1", port: 0, socket: { data() {} } });
  const { port } = probe;
  probe.stop(true);
  return port;
}

async function serveHttp(port = freePort()) {
  const env = { PORT: String(port) };
  const child = Bun.spawn([process.execPath, EVERYTHING, "streamableHttp"], {
    env,
    cwd: scratch(),
    stdout: "ignore",
    stderr: "ignore",
  });
  const stop = () => {
    child.kill("SIGKILL");
    return child.exited;
  };
  afterTest(stop);
  const url = `http://127.0.0.1:${port}/mcp`;
  await until(() => fetch(url).catch(() => false));
  return { entry: { url }, port, stop };
}

const TRANSPORTS = {
  stdio: () => ({ command: process.execPath, args: [EVERYTHING, "stdio"] }),
  http: async () => (await serveHttp()).entry,
};

test.each(Object.keys(TRANSPORTS))("tools are found and called over %s", async (transport) => {
  const { say, use, gateway } = connect({ every: await TRANSPORTS[transport]() });
  expect(await say({ search: "sum of numbers" })).toMatch(
    /^every\/get-sum: .*\nInput schema: .*"required":\["a","b"\]/,
  );
  expect(await say({ tool: "every/get-sum", arguments: { a: 2, b: 3 } })).toContain("5");
  expect(await say({ tool: "echo", arguments: { message: "é\n\u2028😀" } })).toBe("Echo: é\n\u2028😀");
  expect((await use({ tool: "get-tiny-image" })).content[1]).toMatchObject({ type: "image", mimeType: "image/png" });
  expect(await say({ tool: "get-resource-links", arguments: { count: 1 } })).toContain("demo://");
  expect((await use({ tool: "get-sum", arguments: { a: "x" } })).isError).toBe(true);
  expect(await gateway.describe("")).toMatch(/^every: connected, \d+ tools \(MCP 2025-11-25\)$/);

  const stop = new AbortController();
  const updates = [];
  const long = { tool: "trigger-long-running-operation", arguments: { duration: 100, steps: 2000 } };
  const onUpdate = ({ content }) => updates.push(content[0].text) === 2 && stop.abort();
  expect(await say(long, stop.signal, onUpdate)).toContain("interrupted");
  expect(updates.slice(0, 2)).toEqual(["1 of 2000", "2 of 2000"]);
  expect(await say({ tool: "echo", arguments: { message: "still here" } })).toBe("Echo: still here");
});

test("an HTTP server that was restarted is joined again", async () => {
  const first = await serveHttp();
  const { say } = connect({ every: first.entry });
  const echo = { tool: "every/echo", arguments: { message: "hi" } };
  expect(await say(echo)).toBe("Echo: hi");
  await first.stop();
  expect(await say(echo)).toContain("cannot reach http://127.0.0.1");
  await serveHttp(first.port);
  expect(await say(echo)).toBe("Echo: hi");
});
