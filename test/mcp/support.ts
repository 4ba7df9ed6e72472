import { chmodSync, existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { App } from "../../src/index.ts";
import { readServers } from "../../src/modules/mcp/config.ts";
import { Gateway } from "../../src/modules/mcp/gateway.ts";
import { afterTest, scratch } from "../support/scratch.ts";

/** An `mcp.json` entry for the scripted server, and what that has logged. */
export function fake(options = {}) {
  const log = join(scratch(), "log");
  const entry = {
    command: process.execPath,
    args: [join(import.meta.dir, "fake-server.ts"), JSON.stringify({ ...options, log })],
  };
  const seen = () => (existsSync(log) ? Bun.JSONL.parse(readFileSync(log, "utf8")) : []);
  return { entry, seen, pids: () => seen().flatMap(({ pid }) => pid ?? []) };
}

export function connect(mcpServers, env = {}, waitMs) {
  const folder = scratch({ "mcp.json": { mcpServers } });
  const problems = [];
  const wholeEnv = { PATH: process.env.PATH, ...env };
  const servers = readServers([join(folder, "mcp.json")], folder, wholeEnv, (problem) => problems.push(problem));
  if (problems.length > 0) throw new Error(problems.join("\n"));
  const app = new App({ cwd: folder, home: folder, env: {}, mode: "rpc" });
  const gateway = new Gateway(app, servers, waitMs);
  afterTest(() => gateway.close());
  const use = (args, signal = new AbortController().signal, onUpdate = () => {}) =>
    gateway.tool.execute("id", gateway.tool.prepareArguments(args), signal, onUpdate);
  const say = (...args) =>
    use(...args).then(
      ({ content }) => content[0].text,
      ({ message }) => message,
    );
  return { gateway, use, say };
}

/** A program for `BROWSER` that agrees to everything, by following the address and its redirect. */
export function browser() {
  const path = join(
    scratch({ open: `#!/bin/sh\nexec "${process.execPath}" -e 'await fetch(process.argv[1])' "$1"\n` }),
    "open",
  );
  chmodSync(path, 0o755);
  return path;
}
