// `pi.exec`: runs a program to its end and gives back what it printed.

import { endWithUs } from "../io/bound-process.ts";
import { messageOf } from "../io/errors.ts";
import { within } from "../io/within.ts";
import type { ExecOptions, ExecResult } from "./types.ts";

const KILL_GRACE_MS = 2000;
/** How long output may still come after the exit. A background child can hold the pipes open for good. */
const DRAIN_MS = 100;
const MAX_OUTPUT_BYTES = 64 * 1024 * 1024;

export async function exec(argv: string[], env: NodeJS.ProcessEnv, options: ExecOptions): Promise<ExecResult> {
  const { cwd, timeout, signal } = options;
  let child: Bun.Subprocess<"ignore", "pipe", "pipe">;
  try {
    child = Bun.spawn(argv, { cwd, env, stderr: "pipe", maxBuffer: MAX_OUTPUT_BYTES, detached: true });
    endWithUs(child, env.PATH);
  } catch (error) {
    return { stdout: "", stderr: messageOf(error), code: 127, killed: false };
  }
  const drained = child.exited.then(() => Bun.sleep(DRAIN_MS));
  const output = Promise.all([textUntil(drained, child.stdout), textUntil(drained, child.stderr)]);

  const stopped = (await within(timeout || Infinity, child.exited, signal)) === undefined;
  if (stopped) {
    child.kill();
    if ((await within(KILL_GRACE_MS, child.exited)) === undefined) child.kill("SIGKILL");
  }
  const [stdout, stderr] = await output;
  return { stdout, stderr, code: await child.exited, killed: stopped || child.signalCode !== null };
}

async function textUntil(end: Promise<void>, stream: ReadableStream<Uint8Array>): Promise<string> {
  const reader = stream.getReader();
  void end.then(() => reader.cancel());
  const chunks: Uint8Array[] = [];
  for (let read = await reader.read(); !read.done; read = await reader.read()) chunks.push(read.value);
  return Buffer.concat(chunks).toString();
}
