// `pi.exec`: runs a program to its end and gives back what it printed.

import { messageOf } from "../io/errors.ts";
import type { ExecOptions, ExecResult } from "./types.ts";

const KILL_GRACE_MS = 2000;
/** How long output may still come after the exit. A background child can hold the pipes open for good. */
const DRAIN_MS = 100;
const MAX_OUTPUT_BYTES = 64 * 1024 * 1024;

export async function exec(
  argv: string[],
  env: Record<string, string | undefined>,
  options: ExecOptions,
): Promise<ExecResult> {
  const { cwd, timeout, signal } = options;
  let child: Bun.Subprocess<"ignore", "pipe", "pipe">;
  try {
    child = Bun.spawn(argv, { cwd, env, stdin: "ignore", stdout: "pipe", stderr: "pipe" });
  } catch (error) {
    return { stdout: "", stderr: messageOf(error), code: 127, killed: false };
  }

  let killed = false;
  const stop = (): void => {
    killed = true;
    child.kill();
    setTimeout(() => child.kill("SIGKILL"), KILL_GRACE_MS).unref();
  };
  const timer = timeout ? setTimeout(stop, timeout) : undefined;
  if (signal?.aborted) stop();
  signal?.addEventListener("abort", stop);

  const drained = child.exited.then(() => Bun.sleep(DRAIN_MS));
  const [stdout, stderr] = await Promise.all([
    collect(child.stdout, drained, stop),
    collect(child.stderr, drained, stop),
  ]);
  const code = await child.exited;
  clearTimeout(timer);
  signal?.removeEventListener("abort", stop);
  return { stdout, stderr, code, killed };
}

async function collect(stream: ReadableStream<Uint8Array>, end: Promise<void>, onFlood: () => void): Promise<string> {
  const reader = stream.getReader();
  void end.then(() => reader.cancel());
  const chunks: Uint8Array[] = [];
  let size = 0;
  for (let read = await reader.read(); !read.done; read = await reader.read()) {
    size += read.value.length;
    if (size > MAX_OUTPUT_BYTES) onFlood();
    else chunks.push(read.value);
  }
  return Buffer.concat(chunks).toString();
}
