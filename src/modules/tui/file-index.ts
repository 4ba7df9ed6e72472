// The project's paths, for `@` completion. Listing and searching both work in short slices, so typing never waits.

import { readdir } from "node:fs/promises";
import { join } from "node:path";
import { fuzzyScore } from "../../shared/fuzzy.ts";
import { IgnoreRules } from "../../shared/ignore.ts";

const MAX_PATHS = 500_000;
const MAX_MATCHES = 50;
const SLICE = 2000;
/** A search of a listing that is not complete answers with what there is after this long. */
const WAIT_MS = 50;

export class FileIndex {
  /** Relative, shallow ones first. A folder ends with a slash. */
  readonly #paths: string[] = [];
  readonly complete: Promise<void>;

  constructor(root: string) {
    this.complete = this.#list(root);
  }

  /** The best matches first. Ends early, with nothing, once `signal` is aborted. */
  async search(query: string, signal: AbortSignal): Promise<string[]> {
    await Promise.race([this.complete, Bun.sleep(WAIT_MS)]);
    const wanted = query.toLowerCase().replace(/^\.\//, "");
    if (wanted === "") return this.#paths.slice(0, MAX_MATCHES);
    let best: { path: string; score: number }[] = [];
    for (let from = 0, end = this.#paths.length; from < end && !signal.aborted; from += SLICE) {
      const worst = best[MAX_MATCHES - 1]?.score ?? Infinity;
      for (const path of this.#paths.slice(from, from + SLICE)) {
        const score = scoreOf(wanted, path.toLowerCase());
        if (score < worst) best.push({ path, score });
      }
      best = best.sort((a, b) => a.score - b.score).slice(0, MAX_MATCHES);
      await new Promise(setImmediate);
    }
    return signal.aborted ? [] : best.map((match) => match.path);
  }

  async #list(root: string): Promise<void> {
    const folders = [{ path: "", rules: IgnoreRules.above(root) }];
    for (const { path, rules: inherited } of folders) {
      const folder = join(root, path);
      const entries = await readdir(folder, { withFileTypes: true }).catch(() => []);
      const names = entries.map((entry) => entry.name);
      const rules = inherited.inside(folder, names);
      for (const [index, entry] of entries.entries()) {
        if (this.#paths.length >= MAX_PATHS) return;
        if (index % SLICE === SLICE - 1) await new Promise(setImmediate);
        if (entry.name === ".git" || rules.ignores(join(folder, entry.name))) continue;
        this.#paths.push(path + entry.name + (entry.isDirectory() ? "/" : ""));
        if (entry.isDirectory()) folders.push({ path: `${path}${entry.name}/`, rules });
      }
    }
  }
}

/** A match within the name beats one that needs the folders too. */
function scoreOf(query: string, path: string): number {
  const whole = fuzzyScore(query, path);
  if (whole === undefined) return Infinity;
  const name = fuzzyScore(query, path.slice(path.lastIndexOf("/", path.length - 2) + 1));
  return Math.min(whole + 1, (name ?? Infinity) + path.length / 1000);
}
