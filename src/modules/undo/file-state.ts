// What is at a path, as far as undo can tell and bring back.

import { readFileSync, readlinkSync, realpathSync, type Stats } from "node:fs";
import { dirname } from "node:path";
import { orUndefined, statsOf } from "../../core.ts";
import type { Scope } from "./scope.ts";

export type FileState =
  | { kind: "none" }
  | { kind: "file"; mode: number; hash: string }
  | { kind: "folder"; mode: number }
  | { kind: "link"; target: string }
  /** Something that undo has no copy of, and so never deletes or replaces. `stamp` changes with the file. */
  | { kind: "uncopied"; why: "ignored" | "too large" | "unreadable"; stamp?: string };

export interface Change {
  path: string;
  before: FileState;
  after: FileState;
  /** Why this change is not to be reversed unless the user insists. */
  skipReason?: string;
}

export const NONE: FileState = { kind: "none" };
export const IGNORED: FileState = { kind: "uncopied", why: "ignored" };

export function sameState(a: FileState, b: FileState): boolean {
  return Bun.deepEquals(a, b);
}

export function isIgnored(state: FileState): boolean {
  return sameState(state, IGNORED);
}

export function isRealChange({ before, after }: Change): boolean {
  return !sameState(before, after);
}

export function stampOf(stats: Stats): string {
  return `${stats.ino}:${stats.size}:${stats.ctimeMs}`;
}

/** Whether no folder above `path` is a link, so that a write to `path` cannot land somewhere else. */
export function isDirect(path: string): boolean {
  const parent = dirname(path);
  const stats = statsOf(parent);
  return stats ? stats.isDirectory() && realpathSync(parent) === parent : isDirect(parent);
}

/** The state now, with a file's content copied into the store. */
export function capture(scope: Scope, path: string): FileState {
  const stats = isDirect(path) ? statsOf(path) : undefined;
  return stats ? captureWithStats(scope, path, stats, scope.maxFileBytes) : NONE;
}

export function captureWithStats(scope: Scope, path: string, stats: Stats, maxBytes: number): FileState {
  const mode = stats.mode & 0o7777;
  if (stats.isDirectory()) return { kind: "folder", mode };
  if (stats.isSymbolicLink()) return { kind: "link", target: readlinkSync(path) };
  if (!stats.isFile()) return IGNORED;
  if (stats.size > maxBytes) return { kind: "uncopied", why: "too large", stamp: stampOf(stats) };
  const content = orUndefined(() => readFileSync(path));
  if (!content) return { kind: "uncopied", why: "unreadable", stamp: stampOf(stats) };
  return { kind: "file", mode, hash: scope.store.put(content) };
}
