// A job that is kept after exit has no pith to mask its output. So it is given a named pipe in the place of its log, and
// a second run of this executable masks what comes through. That ends with the job.

import { appendFileSync, createReadStream, openSync, rmSync } from "node:fs";
import { orUndefined, spawn, statsOf } from "../../core.ts";
import { MAX_LOG_BYTES } from "../../shared/shell/log-file.ts";
import { ownProgram } from "../../shared/shell/own-program.ts";
import { MaskedStream, Masker } from "./masker.ts";

interface Task {
  pipe: string;
  logPath: string;
  salt: string;
  values: string[];
}

export function maskingPipeTo(logPath: string, { salt, known }: Masker): string {
  const pipe = `${logPath}.pipe`;
  const made = Bun.spawnSync(["mkfifo", "-m", "600", pipe], { env: { PATH: `/usr/bin:/bin:${process.env.PATH}` } });
  if (!made.success) throw new Error(`The job cannot be kept: ${made.stderr}`);
  const source = `await (await import(${JSON.stringify(import.meta.path)})).maskUntilJobEnds()`;
  const { argv, env } = ownProgram("--mask-kept-job", source);
  const task: Task = { pipe, logPath, salt, values: [...known.values] };
  spawn(argv, { cwd: "/", env, stdio: [Buffer.from(JSON.stringify(task)), "ignore", "ignore"], kind: "free" }).unref();
  return pipe;
}

export async function maskUntilJobEnds(): Promise<never> {
  const { pipe, logPath, salt, values }: Task = await Bun.stdin.json();
  const masker = new Masker(salt);
  for (const value of values) masker.known.add(value);
  let room = MAX_LOG_BYTES - (statsOf(logPath)?.size ?? 0);
  const stream = new MaskedStream(masker, (chunk) => {
    room -= chunk.length;
    // Reading goes on when the log or the disk is full, so that the job never waits.
    if (room >= 0) orUndefined(() => appendFileSync(logPath, chunk, { mode: 0o600 }));
  });
  // This waits until the other end is open too.
  const input = openSync(pipe, "r");
  rmSync(pipe);
  for await (const chunk of createReadStream("", { fd: input })) stream.add(chunk);
  stream.end();
  process.exit();
}
