// Takes a snapshot in two passes: look at every path, then copy what changed since the last snapshot.
// It pauses often, because it runs while a reply streams in.

import { existsSync, readdirSync, realpathSync, type Stats, writeFileSync } from "node:fs";
import { statsOf } from "../../core/io/paths.ts";
import { isTooWide, repositoryOf } from "../../core/io/place.ts";
import { readText } from "../../core/io/text-file.ts";
import { codeOf } from "../../core/io/values.ts";
import { IgnoreRules } from "../../shared/ignore.ts";
import { captureWithStats, IGNORED, stampOf } from "./file-state.ts";
import { sweep } from "./prune.ts";
import type { Scope } from "./scope.ts";
import type { Folder, Listing, Snapshot } from "./snapshot.ts";
import { bytesOnDisk } from "./store.ts";
import { trackedIn } from "./tracked.ts";

const MAX_PATHS = 1_000_000;
const PAUSE_EVERY_MS = 10;
/** File times are coarse: a stamp this close to a scan may stay the same through another change. */
const CLOCK_STEP_MS = 2000;
/** Ignored for being private, not for being made by a tool: nothing else could bring these back. */
const LOCAL_SETTINGS = /\/\.env[^/]*$|\.local(\.\w+)?$/;

/** Returns the snapshot and its hash. The caller holds the store's lock. */
export async function takeSnapshot(scope: Scope, signal?: AbortSignal): Promise<[Snapshot, string]> {
  const { root, store, userHome } = scope;
  if (isTooWide(root, userHome)) throw new Error(`${root} is too wide to copy. Start pith in a project's folder`);
  const previous = store.getJson<Snapshot>(readText(store.latestFile, { lenient: true }) ?? "") ?? {
    time: 0,
    folders: {},
  };
  const snapshot = await new Scan(scope, previous, signal).run().catch((error) => {
    // Half a snapshot must not keep the last of the disk from the user's own files.
    if (codeOf(error) === "ENOSPC") sweep(store);
    throw error;
  });
  const hash = store.putJson(snapshot);
  // Written over, never truncated: ext4 would start a flush. If a crash tears it, the next scan just reads more.
  writeFileSync(store.latestFile, hash, { mode: 0o600, flag: existsSync(store.latestFile) ? "r+" : "w" });
  return [snapshot, hash];
}

class Scan {
  readonly #snapshot: Snapshot = { time: Date.now(), folders: {} };
  readonly #changed: { path: string; folder: Folder; ignored: Set<string> }[] = [];
  readonly #sizes: number[] = [];
  readonly #tracked = new Map<string, ReturnType<typeof trackedIn>>();
  readonly #home: string;
  #lastPause = performance.now();
  readonly #scope: Scope;
  readonly #previous: Snapshot;
  readonly #signal?: AbortSignal;

  constructor(scope: Scope, previous: Snapshot, signal?: AbortSignal) {
    this.#scope = scope;
    this.#previous = previous;
    this.#signal = signal;
    this.#home = realpathSync(scope.home);
  }

  async run(): Promise<Snapshot> {
    const { root } = this.#scope;
    const stats = statsOf(root);
    if (stats) await this.#visit(root, stats, IgnoreRules.above(root));
    const maxBytes = this.#largestThatFits();
    for (const { path, folder, ignored } of this.#changed) {
      folder.listing = await this.#copy(path, folder.names, ignored, maxBytes);
    }
    return this.#snapshot;
  }

  async #visit(path: string, own: Stats, inherited: IgnoreRules): Promise<void> {
    await this.#pause();
    const old = this.#previous.folders[path];
    const stamp = stampOf(own);
    const sameNames = old?.stamp === stamp && this.#isSettled(own);
    const names = sameNames ? old.names : namesIn(path);
    if (!names) return;
    const rules = inherited.inside(path, names);
    const isMatched = (name: string): boolean =>
      rules.ignores(`${path}/${name}`) && !isLocalSettings(`${path}/${name}`);
    const matched = sameNames && old.rules === rules.key ? old.matched : names.filter(isMatched);
    const ignored = new Set(matched.length > 0 ? await this.#untracked(path, matched) : []);
    const { fingerprint, settled, subfolders } = this.#look(path, names, ignored);
    const folder = { listing: old?.listing ?? "", stamp, names, rules: rules.key, matched, fingerprint };
    this.#snapshot.folders[path] = folder;
    if (!settled || fingerprint !== old?.fingerprint) this.#changed.push({ path, folder, ignored });
    for (const [name, stats] of subfolders) {
      await this.#visit(`${path}/${name}`, stats, matched.includes(name) ? IgnoreRules.everything : rules);
    }
  }

  /** The hot loop: one `lstat` for each path. */
  #look(path: string, names: string[], ignored: Set<string>): Look {
    const numbers = new Float64Array(names.length * 2);
    const subfolders: Look["subfolders"] = [];
    let settled = true;
    names.forEach((name, index) => {
      const child = `${path}/${name}`;
      if (name === ".git" || child === this.#home) ignored.add(name);
      const stats = ignored.has(name) ? undefined : statsOf(child);
      if (!stats) return;
      if (stats.isDirectory()) subfolders.push([name, stats]);
      this.#sizes.push(stats.size);
      settled &&= this.#isSettled(stats);
      numbers[index * 2] = stats.ctimeMs;
      numbers[index * 2 + 1] = stats.ino + stats.size;
    });
    if (this.#sizes.length > MAX_PATHS) throw new Error("the folder holds over a million files that are not ignored");
    return { fingerprint: Bun.hash(numbers, Bun.hash(names.join("/"))).toString(36), settled, subfolders };
  }

  async #copy(path: string, names: string[], ignored: Set<string>, maxBytes: number): Promise<string> {
    const { store } = this.#scope;
    const oldListing = store.getJson<Listing>(this.#previous.folders[path]?.listing ?? "") ?? [];
    const known = new Map(oldListing.map((entry) => [entry[0], entry]));
    const listing: Listing = [];
    for (const name of names) {
      await this.#pause();
      const child = `${path}/${name}`;
      const stats = ignored.has(name) ? undefined : statsOf(child);
      const old = known.get(name);
      if (!stats || (stats.isDirectory() && !this.#snapshot.folders[child])) listing.push([name, IGNORED]);
      else if (old?.[2] === stampOf(stats) && this.#isSettled(stats)) listing.push(old);
      else listing.push([name, captureWithStats(this.#scope, child, stats, maxBytes), stampOf(stats)]);
    }
    return store.put(JSON.stringify(listing));
  }

  async #untracked(path: string, names: string[]): Promise<string[]> {
    const repository = repositoryOf(path);
    if (!repository) return names;
    const ask = (): ReturnType<typeof trackedIn> => trackedIn(repository, this.#scope.env.PATH);
    const isTracked = await this.#tracked.getOrInsertComputed(repository, ask);
    return names.filter((name) => !isTracked(`${path}/${name}`));
  }

  /** A snapshot may fill half of the store. The smallest files come first, because source code is small. */
  #largestThatFits(): number {
    let room = this.#scope.maxBytes / 2;
    for (const size of new Float64Array(this.#sizes).sort()) {
      room -= bytesOnDisk(size);
      if (room < 0) return Math.min(size - 1, this.#scope.maxFileBytes);
    }
    return this.#scope.maxFileBytes;
  }

  #isSettled(stats: Stats): boolean {
    return stats.ctimeMs < this.#previous.time - CLOCK_STEP_MS;
  }

  async #pause(): Promise<void> {
    if (performance.now() - this.#lastPause < PAUSE_EVERY_MS) return;
    await new Promise(setImmediate);
    this.#signal?.throwIfAborted();
    this.#lastPause = performance.now();
  }
}

interface Look {
  fingerprint: string;
  settled: boolean;
  subfolders: [string, Stats][];
}

function isLocalSettings(path: string): boolean {
  return LOCAL_SETTINGS.test(path) && statsOf(path)?.isFile() === true;
}

function namesIn(folder: string): string[] | undefined {
  try {
    return readdirSync(folder);
  } catch {
    return undefined;
  }
}
