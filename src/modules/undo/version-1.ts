// Rewrites a store of pith 0.1.0 in today's format. Its copies stay as they are.

import { renameSync, rmSync, utimesSync, writeFileSync } from "node:fs";
import { parseJson } from "../../core.ts";
import { stampOf, statsAt } from "./disk.ts";
import { type FileState, NONE } from "./file-state.ts";
import { JournalFile, type Line, type Step, VERSION } from "./journal.ts";
import { noteProject, type Scope } from "./scope.ts";
import { type Snapshot, snapshotText } from "./snapshot.ts";

type OldState = Exclude<FileState, { kind: "file" }> | { kind: "file"; mode: number; hash: string };
type OldChange = { path: string; before: OldState; after: OldState; doubt?: string };

/** The lines of a journal, merged. A run that has no `changes` was killed. */
type OldJournal = Line & { changes?: OldChange[]; edit?: OldChange; baseline?: string; busy?: number };

export function migrate(scope: Scope): Promise<void> {
  const { store, root } = scope;
  const lastUsedAt = statsAt(store.pathOf("journals"))?.mtimeMs ?? Infinity;
  return store.locked(() => {
    for (const file of JournalFile.list(store)) migrateJournal(scope, file);
    rmSync(`${store.path}/latest`, { force: true });
    // A folder that is newer than the store is another project at the same path.
    if ((statsAt(root)?.birthtimeMs ?? 0) > lastUsedAt) store.write("project", `${lastUsedAt} ${root}`);
    else noteProject(scope);
  });
}

function migrateJournal(scope: Scope, file: JournalFile): void {
  const oldLines = file.lines().filter(Boolean) as OldJournal[];
  const {
    changes,
    baseline,
    busy,
    version,
    time = 0,
    kind,
    session,
    label,
    sessionFile,
    toggles,
    gap,
  }: OldJournal = Object.assign({}, ...oldLines);
  if (version !== 1) return;
  const edits = new Map(oldLines.flatMap(({ edit }) => (edit ? [[edit.path, edit]] : [])));
  const steps = (changes ?? [...edits.values()]).map(({ path, before, after, doubt }): Step => {
    return { path, before: stateFrom(before), after: stateFrom(after), at: time, skipReason: doubt };
  });
  const isComparing = !changes && busy !== undefined && baseline !== undefined;
  if (isComparing)
    writeFileSync(file.snapshotPath, snapshotText(snapshotFrom(scope, baseline, steps)), { mode: 0o600 });
  const header = { version: VERSION, time, root: scope.root, kind, session, label, sessionFile, toggles, gap };
  const lines = [{ ...header, isComparing, hasEnded: changes !== undefined }, ...steps.map((step) => ({ step }))];

  // The journal's time tells when a killed pith died.
  const lastWrite = statsAt(file.path)?.mtime ?? new Date();
  writeFileSync(`${file.path}.new`, lines.map((line) => `\n${JSON.stringify(line)}`).join(""), { mode: 0o600 });
  utimesSync(`${file.path}.new`, lastWrite, lastWrite);
  renameSync(`${file.path}.new`, file.path);
}

function stateFrom(old: OldState): FileState {
  if (old.kind === "uncopied") return { kind: "uncopied", why: old.why };
  return old.kind === "file" ? { kind: "file", mode: old.mode, id: old.hash } : old;
}

/** The old snapshot has a listing for each folder. It knew nothing of what was ignored, and of git's own folder. */
function snapshotFrom({ store, root }: Scope, hash: string, edits: Step[]): Snapshot {
  const load = (id: string): unknown => parseJson(store.get(id)?.toString() ?? "");
  const { folders = {} } = (load(hash) ?? {}) as { folders?: Record<string, { listing: string }> };
  const snapshot: Snapshot = { folders: [root], gitFolders: [], closed: [], entries: new Map() };
  const add = (path: string, state: FileState): unknown => snapshot.entries.set(path, { stamp: "", state });
  const leaveAsItIs = (path: string): void => {
    snapshot.closed.push(path);
    snapshot.entries.set(path, { stamp: stampOf(statsAt(path)), state: NONE });
  };
  leaveAsItIs(root);
  if (folders[root]) snapshot.closed = [];
  for (const [folder, { listing }] of Object.entries(folders)) {
    const entries = load(listing) as [name: string, state: OldState][] | undefined;
    if (!entries) snapshot.closed.push(folder);
    for (const [name, old] of entries ?? []) {
      if (old.kind === "uncopied") leaveAsItIs(`${folder}/${name}`);
      else add(`${folder}/${name}`, stateFrom(old));
    }
  }
  // Where the run edited a file, the comparison goes on from that edit.
  for (const { path, after = NONE } of edits) if (path.startsWith(`${root}/`)) add(path, after);
  return snapshot;
}
