// Where no watcher sees a call, undo takes a snapshot before the call and compares the files with it afterwards.
//
// A snapshot looks at every path, but copies little. What the last snapshot copied is still there. Git's objects are
// hard-linked. A file that matches git's index is not even read: if the call changes it, its old content is fetched
// from its blob then, through those links if the call has deleted the repository as well.

import { mkdirSync, mkdtempSync, readFileSync, rmSync, type Stats, symlinkSync } from "node:fs";

import { gitFolderOf, isTooWide, isWithin, orUndefined, repositoryOf } from "../../core.ts";
import type { Coverage } from "./coverage.ts";
import { namesIn, parentOf, stampOf, statsAt } from "./disk.ts";
import * as files from "./file-state.ts";
import { commonFolderOf, textAt } from "./git/folders.ts";
import { type IndexEntry, readIndex } from "./git/index-file.ts";
import { MAX_BLOB_BYTES, readBlobs, sizesOf } from "./git/objects.ts";
import { pauser } from "./pause.ts";
import type { Scope } from "./scope.ts";

const MAX_PATHS = 1_000_000;
/** The rest of the store is for history. */
const SHARE_OF_STORE = 0.5;

interface Entry {
  /** It ends in a question mark, and so matches nothing, if the file may change again without getting another. */
  stamp: string;
  state: files.FileState;
  /** The room that its copy takes. */
  bytes?: number;
  /** In place of a copy: the blob in `gitFolders[repository]`. */
  git?: { blob: string; size: number; repository: number };
  /** There was no room for a copy. A large file is hard-linked during the call, which saves it only from deletion. */
  isUnsafe?: boolean;
}

export interface Snapshot {
  folders: string[];
  gitFolders: string[];
  /** Folders that were not looked into. */
  closed: string[];
  entries: Map<string, Entry>;
}

export function inodesIn({ entries }: Snapshot): Set<number> {
  return new Set(entries.values().map(({ stamp }) => Number.parseInt(stamp, 10)));
}

export function snapshotText(snapshot: Snapshot): string {
  return JSON.stringify({ ...snapshot, entries: [...snapshot.entries] });
}

export function readSnapshot(path: string): Snapshot | undefined {
  const stored = orUndefined(() => JSON.parse(readFileSync(path, "utf8")) as Snapshot);
  return stored && { ...stored, entries: new Map(stored.entries) };
}

export async function takeSnapshot(scope: Scope, coverage: Coverage, previous?: Snapshot, signal?: AbortSignal) {
  const { store } = scope;
  const folders = [...coverage.folders];
  const tooWide = folders.find((folder) => isTooWide(folder, scope.userHome));
  if (tooWide) throw new Error(`${tooWide} is too wide to copy. Start pith in a project's folder`);
  const pause = pauser(signal);
  const startedAt = Date.now();
  const { found, closed } = await walk(folders, coverage, pause);
  const snapshot: Snapshot = { folders, gitFolders: [], closed, entries: new Map() };
  await addFilesThatGitHolds(scope, found, snapshot, previous);

  store.room = scope.maxBytes * SHARE_OF_STORE;
  const changed: [string, Stats][] = [];
  for (const [path, stats] of found) {
    if (snapshot.entries.has(path)) continue;
    const old = previous?.entries.get(path);
    if (old?.stamp === stampOf(stats) && !old.git && !old.isUnsafe) {
      snapshot.entries.set(path, old);
      store.room -= old.bytes ?? 0;
    } else changed.push([path, stats]);
  }
  // Source code is small, so the smallest files get the room first.
  for (const [path, stats] of changed.sort(([, a], [, b]) => a.size - b.size)) {
    await pause();
    const room = store.room;
    const { state, isLost } = store.keep(path, stats, files.isGitObject(path) ? "unlinked" : "overwritten");
    // Git may be packing its objects in the background, and a file that has gone meanwhile needs no room.
    if (isLost && !statsAt(path)) continue;
    if (isLost && stats.size > files.LARGE_BYTES) store.keepWhole(path, stats, "unlinked");
    // File times move in steps, of up to two seconds on a file system that keeps no fractions.
    const isRecent = stats.ctimeMs > startedAt - (stats.ctimeMs % 1000 === 0 ? 2000 : 20);
    const stamp = stampOf(stats) + (isRecent ? "?" : "");
    snapshot.entries.set(path, { stamp, state, bytes: room - store.room, isUnsafe: isLost });
  }
  store.room = scope.maxBytes;
  return snapshot;
}

export async function changesSince(scope: Scope, coverage: Coverage, snapshot: Snapshot): Promise<files.Change[]> {
  const pause = pauser();
  const { found, closed } = await walk(snapshot.folders, coverage, pause);
  const unseen = new Set([...closed, ...snapshot.closed]);
  const isUnseen = (path: string): boolean => path !== "/" && (unseen.has(parentOf(path)) || isUnseen(parentOf(path)));
  const suspects: [string, Entry | undefined][] = [];
  for (const [path, entry] of snapshot.entries) {
    const stats = found.get(path);
    if (entry.isUnsafe && files.idOf(entry.state)?.startsWith(`${stats?.ino}_`))
      scope.store.release(files.idOf(entry.state));
    if (entry.stamp !== stampOf(stats) && (stats || !isUnseen(path))) suspects.push([path, entry]);
  }
  for (const path of found.keys()) if (!snapshot.entries.has(path) && !isUnseen(path)) suspects.push([path, undefined]);

  const fetched = await fetchFromGit(
    scope,
    snapshot,
    suspects.flatMap(([, entry]) => entry ?? []),
  );
  const changes: files.Change[] = [];
  for (const [path, entry] of suspects) {
    await pause();
    const before = entry ? (fetched.get(entry) ?? entry.state) : files.NONE;
    changes.push({ path, before, after: files.stateSince(before, path, found.get(path)) });
  }
  return changes.filter(files.isRealChange);
}

async function walk(folders: string[], coverage: Coverage, pause: () => Promise<void> | undefined) {
  const found = new Map<string, Stats>();
  const closed: string[] = [];
  const pending = new Set(folders);
  for (const folder of pending) {
    await pause();
    const own = found.get(folder) ?? statsAt(folder);
    if (own) found.set(folder, own);
    if (!own?.isDirectory()) continue;
    const names = coverage.enters(folder) ? namesIn(folder) : undefined;
    if (!names) closed.push(folder);
    for (const name of names ?? []) {
      const path = `${folder}/${name}`;
      const stats = coverage.isPithsOwn(path) ? undefined : statsAt(path);
      if (stats) found.set(path, stats);
      if (stats?.isDirectory()) pending.add(path);
    }
    if (found.size > MAX_PATHS) throw new Error("the project holds over a million files");
  }
  return { found, closed };
}

/**
 * Git holds a file if the index has its very inode, times and size, and the blob has that size too. A blob of another
 * size was converted, as line ends and LFS files are. Any other filter might keep the size, so there git is not relied on.
 */
async function addFilesThatGitHolds(scope: Scope, found: Map<string, Stats>, snapshot: Snapshot, previous?: Snapshot) {
  const ofGit = [...found.keys()].filter((path) => path.includes("/.git"));
  const named = (name: string): string[] => ofGit.filter((path) => path.endsWith(name));
  const attributes = [...named("/.gitattributes"), ...named("/info/attributes")];
  if (attributes.some((path) => /\sfilter=(?!lfs\b)/.test(textAt(path) ?? ""))) return;
  const trees = new Set([repositoryOf(scope.root) ?? scope.root, ...named("/.git").map(parentOf)]);
  for (const tree of trees) {
    const folder = gitFolderOf(tree);
    if (!folder) continue;
    const repository = snapshot.gitFolders.push(commonFolderOf(folder)) - 1;
    const indexTime = statsAt(`${folder}/index`)?.mtimeMs ?? 0;
    const unchecked: [string, Stats, IndexEntry][] = [];
    for (const staged of readIndex(`${folder}/index`) ?? []) {
      const path = `${tree}/${/[\x80-\xff]/.test(staged.name) ? Buffer.from(staged.name, "latin1") : staged.name}`;
      const [stats, old] = [found.get(path), previous?.entries.get(path)];
      // A file that is as new as the index may have changed again within the same tick.
      if (!stats?.isFile() || !isAsStaged(stats, staged) || stats.ctimeMs >= indexTime) continue;
      const isKnown = old?.git?.blob === staged.blob && old.git.repository === repository;
      if (isKnown && old.stamp === stampOf(stats)) snapshot.entries.set(path, old);
      else if (stats.size <= MAX_BLOB_BYTES) unchecked.push([path, stats, staged]);
    }
    const blobs = unchecked.map(([, , { blob }]) => blob);
    const sizes = await sizesOf(scope, `${snapshot.gitFolders[repository]}/objects`, blobs);
    for (const [index, [path, stats, { blob, size }]] of unchecked.entries()) {
      if (sizes[index] !== size) continue;
      const state = files.stateOf(path, stats, size > files.LARGE_BYTES ? files.versionOf(path, stats) : blob);
      snapshot.entries.set(path, { stamp: stampOf(stats), state, git: { blob, size, repository } });
    }
  }
}

function isAsStaged(stats: Stats, staged: IndexEntry): boolean {
  const isSameTime = (a: number, b: number): boolean => Math.abs(a - b) < 0.001;
  const isSameFile = stats.ino % 2 ** 32 === staged.inode && stats.size === staged.size;
  return isSameFile && isSameTime(stats.ctimeMs, staged.ctimeMs) && isSameTime(stats.mtimeMs, staged.mtimeMs);
}

/** Copies the blobs of these entries into the store, and gives the states that name those copies. */
async function fetchFromGit(scope: Scope, snapshot: Snapshot, entries: Entry[]): Promise<Map<Entry, files.FileState>> {
  const fetched = new Map<Entry, files.FileState>();
  for (const [repository, folder] of snapshot.gitFolders.entries()) {
    const isMissing = (entry: Entry): boolean => entry.git?.repository === repository && !fetched.has(entry);
    const fetchFrom = async (objects: string): Promise<void> => {
      const wanted = entries.filter(isMissing).flatMap((entry) => (entry.git ? { ...entry.git, entry } : []));
      for await (const [{ entry }, content] of readBlobs(scope, objects, wanted)) {
        const file = entry.state as files.File;
        fetched.set(entry, { ...file, id: scope.store.put(content, files.isVersion(file.id) ? file.id : undefined) });
      }
    };
    await fetchFrom(`${folder}/objects`);
    if (!entries.some(isMissing)) continue;
    const rebuilt = mkdtempSync(`${scope.store.pathOf("git")}-`);
    for (const [path, { state }] of snapshot.entries) {
      if (state.kind !== "file" || !isWithin(path, `${folder}/objects`) || !files.isGitObject(path)) continue;
      const link = rebuilt + path.slice(`${folder}/objects`.length);
      mkdirSync(parentOf(link), { recursive: true, mode: 0o700 });
      symlinkSync(scope.store.pathOf("objects", state.id), link);
    }
    await fetchFrom(rebuilt).finally(() => rmSync(rebuilt, { recursive: true }));
  }
  return fetched;
}
