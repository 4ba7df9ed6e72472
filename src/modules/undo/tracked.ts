// A file that git tracks is covered even if an ignore rule matches it. This is undo's only use of git:
// git lists the index, and is kept from starting any program that the repository names.

import { type Env, statsOf } from "../../core.ts";
import { runProgram } from "../../shared/run-program.ts";
import { stampOf } from "./file-state.ts";

const listed = new Map<string, { stamp: string | undefined; names: string[] }>();

/** Gives a test for a tracked file, or a folder that holds one. Without git, nothing is tracked. */
export async function trackedIn(repository: string, { PATH = "" }: Env): Promise<(path: string) => boolean> {
  const index = statsOf(`${repository}/.git/index`);
  const stamp = index && stampOf(index);
  const known = listed.get(repository);
  const names = stamp && stamp === known?.stamp ? known.names : await listIndex(repository, PATH);
  listed.set(repository, { stamp, names });
  return (path) => {
    const name = Buffer.from(path.slice(repository.length + 1)).toString("latin1");
    return firstFrom(names, name) === name || firstFrom(names, `${name}/`).startsWith(`${name}/`);
  };
}

/** One character for each byte, so that git's order is also JavaScript's. */
async function listIndex(cwd: string, PATH: string): Promise<string[]> {
  const git = Bun.which("git", { PATH });
  if (!git) return [];
  const options = { cwd, env: { GIT_ALLOW_PROTOCOL: "" }, timeout: 10_000 };
  const { stdout } = await runProgram([git, "-c", "core.fsmonitor=false", "ls-files", "-z"], options);
  return stdout.toString("latin1").split("\0").slice(0, -1);
}

/** A binary search: the first name that does not sort before `start`. */
function firstFrom(sorted: string[], start: string): string {
  let [low, high] = [0, sorted.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if ((sorted[middle] ?? "") < start) low = middle + 1;
    else high = middle;
  }
  return sorted[low] ?? "";
}
