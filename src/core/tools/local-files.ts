// The file operations of this machine.

import { mkdirSync, readdirSync, readFileSync, statSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { lockFolder } from "../io/lock.ts";
import { canonicalPath, expandHome, statsOf } from "../io/paths.ts";
import { replaceFile } from "../io/replace-file.ts";
import type { FileInfo, FileOperations } from "./operations.ts";

const CHUNK_BYTES = 512 * 1024;
const WIDE_SPACES = /[\u00a0\u2000-\u200a\u202f\u205f\u3000]/g;

export function localFiles(cwd: string, userHome: string): FileOperations {
  return {
    resolve: async (path) => canonicalPath(chooseSpelling(path, cwd, userHome, statsOf)),
    stat: async (path) => describe(path),
    list: async (path) =>
      readdirSync(path, { withFileTypes: true }).map((entry) => entry.name + (entry.isDirectory() ? "/" : "")),
    readFile: async (path) => readFileSync(path),
    readChunks,
    async writeFile(path, content) {
      mkdirSync(dirname(path), { recursive: true });
      replaceFile(path, content);
    },
    // A lock on the file itself would be lost when a new file is renamed over it.
    lock: (path) => lockFolder(dirname(path)),
  };
}

/** The literal path wins. Only when nothing is there are the usual slips tried. The result is absolute. */
export function chooseSpelling(path: string, cwd: string, userHome: string, find: (path: string) => unknown): string {
  const absolute = (spelling: string): string => resolve(cwd, expandHome(spelling, userHome));
  const bare = path.replace(/^@/, "");
  // macOS puts a narrow space into the names of screenshots, which models type as a plain one.
  const slips = [bare, bare.replace(WIDE_SPACES, " "), bare.replace(/ (?=[AP]M\b)/, "\u202f"), bare.normalize("NFD")];
  return [...new Set([path, ...slips])].map(absolute).find((one) => find(one)) ?? absolute(path);
}

function describe(path: string): FileInfo | undefined {
  const stats = statSync(path, { bigint: true, throwIfNoEntry: false });
  if (!stats) return undefined;
  const kind = stats.isFile() ? "file" : stats.isDirectory() ? "directory" : "special";
  return { kind, size: Number(stats.size), version: `${stats.ino}:${stats.size}:${stats.mtimeNs}` };
}

async function* readChunks(path: string): AsyncGenerator<Buffer> {
  await using file = await (await import("node:fs/promises")).open(path);
  const buffer = Buffer.allocUnsafe(CHUNK_BYTES);
  for (;;) {
    const { bytesRead } = await file.read(buffer, 0, buffer.length, null);
    if (bytesRead === 0) return;
    yield buffer.subarray(0, bytesRead);
  }
}
