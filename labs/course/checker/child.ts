// Loads one file of a learner's and runs its checks in order, until the first failure: `child.ts STAGE FOLDER`.

import { basename, join } from "node:path";
import { Worker } from "node:worker_threads";
import { type Check, changedInput, isFromFrozen } from "../checks/kit.ts";
import { STAGES, type Stage } from "../stages.ts";
import { type Failure, failWith, finish, tell } from "./protocol.ts";

const [stageName, folder = ""] = process.argv.slice(2);

/** " (3-tree.ts, line 12)", for the innermost frame that is in the learner's folder. */
function placeOf(error: Error): string {
  const frame = error.stack?.split("\n").find((line) => line.includes(`${folder}/`));
  const [, file, line] = frame?.match(/([^/]+):(\d+):\d+\)?$/) ?? [];
  return file ? ` (${file}, line ${line})` : "";
}

function explain(error: unknown): Failure {
  if (error instanceof AggregateError && error.errors.length > 0) return explain(error.errors[0]);
  if (error instanceof BuildMessage && error.position) {
    const { file, line, lineText } = error.position;
    return {
      problem: `There is a syntax error in ${basename(file)}, line ${line}: ${error.message}`,
      got: lineText.trim(),
      hint: "If that line looks right, look for a missing bracket or quote before it.",
    };
  }
  if (error instanceof ResolveMessage) {
    return {
      problem: `${basename(error.referrer)} imports "${error.specifier}", which was not found.`,
      hint: 'No stage needs a package. Import a file of your own by its path, such as "./types.ts".',
    };
  }
  if (!(error instanceof Error)) return { problem: `Your code threw ${Bun.inspect(error)}.` };
  const unwritten = error.message.match(/^TODO: (\w+)$/)?.[1];
  if (unwritten) return { problem: `${unwritten} is not written yet${placeOf(error)}.` };
  if (isFromFrozen(error.message)) return changedInput(placeOf(error));
  return { problem: `An error came out of your code${placeOf(error)}.`, got: `${error.name}: ${error.message}` };
}

async function runChecks({ file, exports }: Stage): Promise<void> {
  const { checks }: { checks: Check<unknown>[] } = await import(`../checks/${file}`);
  const total = checks.length + 1;

  const hint = "Code outside a function runs as soon as the file loads. Keep only declarations there.";
  tell({ type: "check", title: `the file loads, and exports ${exports.join(", ")}`, hint, total });
  const solution: Record<string, unknown> = await import(join(folder, file));
  for (const name of exports.filter((each) => typeof solution[each] !== "function")) {
    failWith({
      problem: `${file} does not export ${name}.`,
      hint: "Keep the skeleton's name for it, with `export` before it and without `default`.",
    });
  }

  for (const { title, hint, run } of checks) {
    tell({ type: "check", title, hint, total });
    await run(solution);
    // A rejection that nobody awaits is reported at the end of a turn of the event loop, so let one pass.
    await new Promise(setImmediate);
  }
  finish({ type: "passed" });
}

new Worker(join(import.meta.dir, "watchdog.ts")).unref();
process.on("uncaughtException", (error) => failWith(explain(error)));
process.on("unhandledRejection", (error) => {
  failWith({ hint: "A promise rejected while nothing waited for it. Look for a missing `await`.", ...explain(error) });
});
// The event loop is empty although a check has not ended, so nothing is left that could end it.
process.on("beforeExit", () => failWith({ problem: "Your code waits for a promise that never settles." }));

const stage = STAGES.find(({ name }) => name === stageName);
if (stage) runChecks(stage).catch((error) => failWith(explain(error)));
