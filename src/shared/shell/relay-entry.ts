// A program of its own, which terminal-relay.ts explains. Its last arguments are a shell and a script for it. It may
// import only built-ins.

import { writeFileSync } from "node:fs";

/** The last output may come just after the exit, and a process that was left behind can hold the terminal for good. */
const DRAIN_MS = 100;

const { BUN_BE_BUN: _, ...env } = process.env;
const [shell = "", script = ""] = process.argv.slice(-2);
const closed = Promise.withResolvers<void>();
const child = Bun.spawn([shell, "-c", script], {
  env,
  terminal: { cols: 200, rows: 50, data: (_, bytes) => writeFileSync(1, bytes), exit: () => closed.resolve() },
});
process.stdin.on("data", (keys) => child.terminal?.write(keys));
// The command has a session of its own, so a signal to this group misses it. An interactive shell ends only on SIGHUP.
process.on("SIGTERM", () => {
  process.kill(-child.pid, "SIGTERM");
  child.terminal?.close();
});
const code = await child.exited;
await Promise.race([closed.promise, Bun.sleep(DRAIN_MS)]);
process.exit(code);
