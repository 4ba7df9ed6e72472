// Takes a snapshot in two passes: look at every path, then copy what changed since the last snapshot.
// A scan pauses often, because it runs while a reply streams in.

import { existsSync, readdirSync, realpathSync, type Stats } from "node:fs";
import { codeOf, isTooWide, orUndefined, repositoryOf, statsOf } from "../../core.ts";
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
/** These files are ignored because they are private. No tool could make them again, so they are copied anyway. */
const LOCAL_SETTINGS = /\/\.env[^/]*$|\.local(\.\w+)?$/;

/** Returns the snapshot and its hash. The caller holds the store's lock. */
export async function takeSnapshot(scope: Scope, signal?: AbortSignal): Promise<[Snapshot, string]> {
  const { root, store, userHome } = scope;
  if (isTooWide(root, userHome)) throw new Error(`${root} is too wide to copy. Start pith in a project's folder`);
  const previous = store.getJson<Snapshot>(store.read("latest")) ?? { time: 0, folders: {} };
  const snapshot = await new Scan(scope, previous, signal).run().catch((error) => {
    // The copies of an unfinished snapshot are useless, and the user's own files need the room.
    if (codeOf(error) === "ENOSPC") sweep(store);
    throw error;
  });
  const hash = store.putJson(snapshot);
  // Truncating the file would make ext4 flush it. If a crash tears the hash, the next scan just reads more.
  store.write("latest", hash, existsSync(store.pathOf("latest")) ? "r+" : "w");
  return [snapshot, hash];
}

class Scan {
  readonly #snapshot: Snapshot = { time: Date.now(), folders: {} };
  readonly #changed: { path: string; folder: Folder; ignored: Set<string> }[] = [];
  readonly #sizes: number[] = [];
  readonly #tracked = new Map<string, ReturnType<typeof trackedIn>>();
  readonly #home: string;
  #lastPause = performance.now();

  constructor(
    private readonly scope: Scope,
    private readonly previous: Snapshot,
    private readonly signal?: AbortSignal,
  ) {
    this.#home = realpathSync(scope.home);
  }

  async run(): Promise<Snapshot> {
    const { root } = this.scope;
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
    const old = this.previous.folders[path];
    const stamp = stampOf(own);
    const sameNames = old?.stamp === stamp && this.#hasReliableStamp(own);
    const names = sameNames ? old.names : orUndefined(() => readdirSync(path));
    if (!names) return;
    const rules = inherited.inside(path, names);
    const isMatched = (name: string): boolean =>
      rules.ignores(`${path}/${name}`) && !isLocalSettings(`${path}/${name}`);
    const matched = sameNames && old.rules === rules.key ? old.matched : names.filter(isMatched);
    const ignored = new Set(matched.length > 0 ? await this.#untracked(path, matched) : []);
    const { fingerprint, isReliable, subfolders } = this.#statEntries(path, names, ignored);
    const folder = { listing: old?.listing ?? "", stamp, names, rules: rules.key, matched, fingerprint };
    this.#snapshot.folders[path] = folder;
    if (!isReliable || fingerprint !== old?.fingerprint) this.#changed.push({ path, folder, ignored });
    for (const [name, stats] of subfolders) {
      await this.#visit(`${path}/${name}`, stats, matched.includes(name) ? IgnoreRules.everything : rules);
    }
  }

  /** The hot loop: one `lstat` for each path. */
  #statEntries(path: string, names: string[], ignored: Set<string>) {
    const numbers = new Float64Array(names.length * 2);
    const subfolders: [name: string, stats: Stats][] = [];
    let isReliable = true;
    names.forEach((name, index) => {
      const child = `${path}/${name}`;
      if (name === ".git" || child === this.#home) ignored.add(name);
      const stats = ignored.has(name) ? undefined : statsOf(child);
      if (!stats) return;
      if (stats.isDirectory()) subfolders.push([name, stats]);
      this.#sizes.push(stats.size);
      isReliable &&= this.#hasReliableStamp(stats);
      numbers[index * 2] = stats.ctimeMs;
      numbers[index * 2 + 1] = stats.ino + stats.size;
    });
    if (this.#sizes.length > MAX_PATHS) throw new Error("the folder holds over a million files that are not ignored");
    return { fingerprint: Bun.hash(numbers, Bun.hash(names.join("/"))).toString(36), isReliable, subfolders };
  }

  async #copy(path: string, names: string[], ignored: Set<string>, maxBytes: number): Promise<string> {
    const { store } = this.scope;
    const oldListing = store.getJson<Listing>(this.previous.folders[path]?.listing ?? "") ?? [];
    const known = new Map(oldListing.map((entry) => [entry[0], entry]));
    const listing: Listing = [];
    for (const name of names) {
      await this.#pause();
      const child = `${path}/${name}`;
      const stats = ignored.has(name) ? undefined : statsOf(child);
      const old = known.get(name);
      if (!stats || (stats.isDirectory() && !this.#snapshot.folders[child])) listing.push([name, IGNORED]);
      else if (old?.[2] === stampOf(stats) && this.#hasReliableStamp(stats)) listing.push(old);
      else listing.push([name, captureWithStats(this.scope, child, stats, maxBytes), stampOf(stats)]);
    }
    return store.put(JSON.stringify(listing));
  }

  async #untracked(path: string, names: string[]): Promise<string[]> {
    const repository = repositoryOf(path);
    if (!repository) return names;
    const isTracked = await this.#tracked.getOrInsertComputed(repository, () => trackedIn(repository, this.scope.env));
    return names.filter((name) => !isTracked(`${path}/${name}`));
  }

  /** A snapshot may fill half of the store. The smallest files come first, because source code is small. */
  #largestThatFits(): number {
    let room = this.scope.maxBytes / 2;
    for (const size of new Float64Array(this.#sizes).sort()) {
      room -= bytesOnDisk(size);
      if (room < 0) return Math.min(size - 1, this.scope.maxFileBytes);
    }
    return this.scope.maxFileBytes;
  }

  #hasReliableStamp(stats: Stats): boolean {
    return stats.ctimeMs < this.previous.time - CLOCK_STEP_MS;
  }

  async #pause(): Promise<void> {
    if (performance.now() - this.#lastPause < PAUSE_EVERY_MS) return;
    await new Promise(setImmediate);
    this.signal?.throwIfAborted();
    this.#lastPause = performance.now();
  }
}

function isLocalSettings(path: string): boolean {
  return LOCAL_SETTINGS.test(path) && statsOf(path)?.isFile() === true;
}
