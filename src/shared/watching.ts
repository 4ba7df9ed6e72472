// How other modules hear of what commands change. On Linux the sandbox stops each call that would change a file, tells
// the observers, and only then lets the call go on. So an observer still finds the old state at the path.
//
//   sed -i s/a/b/ f     write /p/sedX4 · mode /p/sedX4 · rename /p/sedX4 to /p/f
//   rm -r d             remove /p/d/x · remove /p/d
//
// A change is an attempt: the call may still fail, and the path need not exist. What is written through a file that is
// already open is not told again. Without the sandbox module nothing fires or answers the two events below.

import { readFileSync, readlinkSync } from "node:fs";
import { basename } from "node:path";
import { orUndefined } from "../core.ts";

export interface Change {
  /**
   * - `write`: the file is opened for writing, created or truncated. Its content changes in place.
   * - `create`: a folder, a FIFO or a link is made. This fails if the path exists.
   * - `remove`: a file, a link or an empty folder loses its name.
   * - `rename`: `from`, with all beneath it, replaces `path`.
   * - `exchange`: `from` and `path` swap places.
   * - `mode`: the permissions or other attributes change.
   */
  kind: "write" | "create" | "remove" | "rename" | "exchange" | "mode";
  /** Absolute, with links resolved as the call itself will resolve them. */
  path: string;
  /** The source of a rename or an exchange, or the file that a new hard link shares. */
  from?: string;
  /** What is to be created is a folder. */
  isFolder?: boolean;
  /** A name is not UTF-8, so `path` and `from` hold one byte in each character: use `Buffer.from(path, "latin1")`. */
  isRaw?: boolean;
  /** The thread that made the call. */
  pid: number;
  /** The `pid` of the `RunningCommand` that the caller descends from. A daemon that has left it gives another number. */
  command(): number;
}

export interface Observer {
  /** Why the change must not happen, as the end of "It ...". The call then fails, and no observer gets `before`. */
  refuse?(change: Change): string | undefined;
  /**
   * The command waits meanwhile, and this runs thousands of times a second, so return a promise only for slow work.
   * Other changes are told while a promise is pending. If it throws or rejects, the call fails and the model hears why.
   */
  before?(change: Change): Promise<void> | undefined;
  /** Some changes were not seen, or will not be: a process could not be looked into, or the watcher has failed. */
  missed?(why: string): void;
}

declare module "../core/app/hooks.ts" {
  interface Hooks {
    /** The sandbox is about to start its first command. Add to `observers`, which hear of changes in `folders` below. */
    watch_start: { observers: Observer[] };
    /**
     * Fire this to ask the sandbox. It adds the canonical `folders` that count as the user's work: the project, its git
     * folders and the added ones. It sets `isWatched` if the observers will hear of all that the allowed call `pending`
     * changes there, or, without `pending`, of all that an ordinary command changes. Otherwise it says `whyNot`.
     */
    watch_status: { pending?: PendingCall; folders: string[]; isWatched: boolean; whyNot?: string };
    /** Fire this to make a canonical folder writable until pith ends, as `--add-dir` does. Credentials stay closed. */
    open_folder: { path: string };
  }
}

declare module "../core/app/options.ts" {
  interface AppOptions {
    /** Absolute paths of folders that count as a part of the project. */
    addedFolders?: string[];
  }
}

/** The process that a thread belongs to, or its parent. It is 0 when the thread has gone. */
export function statusOf(thread: number, field: "Tgid" | "PPid"): number {
  const status = orUndefined(() => readFileSync(`/proc/${thread}/status`, "latin1"));
  return Number(status?.match(new RegExp(`^${field}:\\s*(\\d+)`, "m"))?.[1] ?? 0);
}

/** The file name of the program that a process runs. It is empty when the process has gone. */
export function programOf(pid: number): string {
  return basename(orUndefined(() => readlinkSync(`/proc/${pid}/exe`)) ?? "");
}
