// The sessions folder: one subfolder for each project, one file for each session, named by its time and id.

import { existsSync, statSync } from "node:fs";
import { join, resolve } from "node:path";
import { pathsIn } from "../io/paths.ts";
import type { Header } from "./entries.ts";
import { idInFileName } from "./file.ts";

export class SessionFolder {
  readonly #project: string;

  constructor(
    readonly root: string,
    private readonly cwd: string,
  ) {
    // The hash tells `a/b-c` from `a-b/c`.
    const readable = cwd.replace(/[^\w.]+/g, "-").slice(-60);
    this.#project = join(root, `${readable.replace(/^[-.]+/, "")}-${Bun.hash.crc32(cwd).toString(16)}`);
  }

  pathFor({ timestamp, id }: Header): string {
    return join(this.#project, `${timestamp.replace(/[:.]/g, "-")}_${id}.jsonl`);
  }

  /** This project's session files, or every project's. */
  files(all = false): string[] {
    const folders = all ? [this.root, ...pathsIn(this.root).filter((path) => !isSessionName(path))] : [this.#project];
    return folders.flatMap((folder) => pathsIn(folder)).filter(isSessionName);
  }

  /** The session of this project that was written to last. */
  latest(): string | undefined {
    const dated = this.files().map((path) => ({ path, time: statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0 }));
    return dated.sort((a, b) => b.time - a.time || (a.path < b.path ? 1 : -1))[0]?.path;
  }

  /** The file of a path or id, which must exist. */
  stored(pathOrId: string): string {
    const path = this.locate(pathOrId);
    if (!existsSync(path)) throw new Error(`There is no session file at ${path}.`);
    return path;
  }

  /** A path, which need not exist yet, or the start of an id from any project. */
  locate(pathOrId: string): string {
    const path = resolve(this.cwd, pathOrId);
    if (/[/.]/.test(pathOrId) || statSync(path, { throwIfNoEntry: false })?.isFile()) return path;
    const [only, ...others] = this.files(true).filter((file) => pathOrId && idInFileName(file).startsWith(pathOrId));
    if (!only)
      throw new Error(`No session has the id "${pathOrId}". Pick one with \`pith -r\`, or give a .jsonl path.`);
    if (others.length === 0) return only;
    const some = [only, ...others].slice(0, 5).join("\n  ");
    throw new Error(`The id "${pathOrId}" fits ${others.length + 1} sessions. Give more of it, or a path:\n  ${some}`);
  }
}

function isSessionName(path: string): boolean {
  return path.endsWith(".jsonl");
}
