// Runs a stage's checks in a process of their own, so that nothing in a learner's file can hang or end the command.

import { join } from "node:path";
import type { Stage } from "../stages.ts";
import { type Failure, MARKER, type Note } from "./protocol.ts";

/** For a check that waits for ever while a timer keeps its process alive. Other hangs are noticed sooner. */
const MAX_WAIT_SECONDS = 10;
const MAX_PRINTED_LINES = 20;
/** A loop that prints spends its time waiting for the pipe, where the watchdog does not see it. */
const RUNAWAY_LINES = 100_000;
const MAX_LINE_LENGTH = 20_000;

/** With these, Bun reads no bunfig.toml or .env from the folder that it starts in, and downloads no package. */
export const BUN = [process.execPath, "--config=/dev/null", "--no-env-file", "--no-install"];

export interface Outcome {
  /** The checks that were started. With a failure, the last of them is the one that failed. */
  titles: string[];
  total: number;
  /** The situation that the last check had set up, and the end of what the learner's code printed in it. */
  given?: string;
  printed: string[];
  failure?: Failure;
}

async function* linesOf(stream: ReadableStream<Uint8Array>): AsyncGenerator<string[]> {
  const utf8 = new TextDecoder();
  let unfinished = "";
  for await (const chunk of stream) {
    const lines = (unfinished + utf8.decode(chunk, { stream: true })).split("\n");
    unfinished = lines.pop()?.slice(0, MAX_LINE_LENGTH) ?? "";
    yield lines;
  }
  yield [unfinished];
}

/** For a process that ended without a verdict. */
function whyEnded({ signalCode, exitCode }: Bun.Subprocess): string {
  if (signalCode === "SIGKILL") return "Your code kept running and was stopped. Look for a loop that never ends.";
  if (signalCode) return `Your code crashed with ${signalCode}.`;
  return `Your code ended the process, with exit code ${exitCode}. Take out the call of process.exit.`;
}

export async function checkStage(stage: Stage, folder: string, maxWaitSeconds = MAX_WAIT_SECONDS): Promise<Outcome> {
  const command = [...BUN, join(import.meta.dir, "child.ts"), stage.name, folder];
  const child = Bun.spawn(["/bin/sh", "-c", 'exec "$@" 2>&1', "sh", ...command], { cwd: folder, env: {} });
  const outcome: Outcome = { titles: [], total: 0, printed: [] };
  let hint: string | undefined;
  let printedLines = 0;
  let hasPassed = false;
  let timer: ReturnType<typeof setTimeout> | undefined;

  function stopWaiting(): void {
    const advice = "Look for a timer, or a wait or loop that never ends.";
    outcome.failure ??= { problem: `Your code was not done after ${maxWaitSeconds} seconds. ${advice}` };
    child.kill("SIGKILL");
  }

  function take(note: Note): void {
    printedLines = 0;
    if (note.type === "passed") hasPassed = true;
    if (note.type === "failed") outcome.failure = note.failure;
    if (note.type === "given") Object.assign(outcome, { given: note.text, printed: [] });
    if (note.type === "check") {
      Object.assign(outcome, { given: undefined, printed: [], total: note.total });
      outcome.titles.push(note.title);
      hint = note.hint;
      clearTimeout(timer);
      timer = setTimeout(stopWaiting, maxWaitSeconds * 1000);
    }
  }

  for await (const lines of linesOf(child.stdout)) {
    for (const line of lines) {
      // A process that is killed can leave half a note.
      if (line.startsWith(MARKER) && line.endsWith("}")) take(JSON.parse(line.slice(MARKER.length)));
      else if (line !== "") outcome.printed.push(line);
    }
    printedLines += lines.length;
    if (printedLines > RUNAWAY_LINES) child.kill("SIGKILL");
    outcome.printed = outcome.printed.slice(-MAX_PRINTED_LINES);
  }
  await child.exited;
  clearTimeout(timer);

  if (hasPassed) return outcome;
  return { ...outcome, failure: { hint, ...(outcome.failure ?? { problem: whyEnded(child) }) } };
}
