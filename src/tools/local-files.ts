// The file operations of this machine.

import { mkdirSync, readdirSync, readFileSync, statSync } from "node:fs";
import { open } from "node:fs/promises";
import { dirname } from "node:path";
import { replaceFile } from "../io/replace-file.ts";
import type { FileInfo, FileOperations } from "./operations.ts";
import { resolveToolPath } from "./paths.ts";

const CHUNK_BYTES = 512 * 1024;

export function localFiles(cwd: string, userHome: string): FileOperations {
  return {
    resolve: async (path) => resolveToolPath(path, cwd, userHome),
    stat: async (path) => describe(path),
    list: async (path) =>
      readdirSync(path, { withFileTypes: true }).map((entry) => entry.name + (entry.isDirectory() ? "/" : "")),
    readFile: async (path) => readFileSync(path),
    readChunks,
    async writeFile(path, content) {
      mkdirSync(dirname(path), { recursive: true });
      replaceFile(path, content);
    },
  };
}

function describe(path: string): FileInfo | undefined {
  const stats = statSync(path, { bigint: true, throwIfNoEntry: false });
  if (!stats) return undefined;
  const kind = stats.isFile() ? "file" : stats.isDirectory() ? "directory" : "special";
  return { kind, size: Number(stats.size), version: `${stats.ino}:${stats.size}:${stats.mtimeNs}` };
}

async function* readChunks(path: string): AsyncGenerator<Buffer> {
  await using file = await open(path);
  const buffer = Buffer.allocUnsafe(CHUNK_BYTES);
  for (;;) {
    const { bytesRead } = await file.read(buffer, 0, buffer.length, null);
    if (bytesRead === 0) return;
    yield buffer.subarray(0, bytesRead);
  }
}
