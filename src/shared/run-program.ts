// Runs a program to its end, and gives back what it printed.

import { type DialogOptions, outputOf, type SpawnOptions, spawn, stopChild, within } from "../core.ts";

export interface Finished {
  stdout: Buffer;
  stderr: Buffer;
  code: number;
  /** A timeout, an abort or another signal ended it. */
  killed: boolean;
}

const MAX_OUTPUT_BYTES = 64 * 1024 * 1024;

type Options = SpawnOptions & DialogOptions & { onStdout?(chunk: Uint8Array): void };

/** Throws only when the program cannot be started. */
export async function runProgram(argv: string[], options: Options): Promise<Finished> {
  const { timeout, signal, onStdout, ...rest } = options;
  const child = spawn(argv, rest);
  const output = Promise.all([collect(child, child.stdout, onStdout), collect(child, child.stderr)]);
  const isLate = (await within(timeout || Infinity, child.exited, signal)) === undefined;
  if (isLate) await stopChild(child);
  const [stdout, stderr] = await output;
  return { stdout, stderr, code: await child.exited, killed: isLate || child.signalCode !== null };
}

async function collect(
  child: Bun.Subprocess,
  pipe?: ReadableStream<Uint8Array>,
  onChunk?: Options["onStdout"],
): Promise<Buffer> {
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of outputOf(child, pipe)) {
    onChunk?.(chunk);
    size += chunk.length;
    if (size > MAX_OUTPUT_BYTES) child.kill("SIGKILL");
    else chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}
