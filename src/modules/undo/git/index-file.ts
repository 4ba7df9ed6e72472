// Reads git's index, versions 2 to 4, as gitformat-index(5) describes it. Asking git instead would let it run the
// filters and monitors that the repository names, outside the sandbox.

import { readFileSync } from "node:fs";
import { orUndefined } from "../../../core.ts";
import { onDisk, stampOf, statsAt } from "../disk.ts";

/** The times, the inode and the size are those of the file when git last found it equal to the blob. */
export interface IndexEntry {
  /** One character for each byte. */
  name: string;
  blob: string;
  mode: number;
  /** Above 0 in a conflict. */
  stage: number;
  /** The bits of `assume-unchanged`, `skip-worktree` and `add -N`, which change what `git status` says. */
  marks: number;
  ctimeMs: number;
  mtimeMs: number;
  inode: number;
  size: number;
}

const [HEADER_BYTES, STAT_BYTES] = [12, 40];
const [ASSUME_VALID_FLAG, EXTENDED_FLAG, NAME_LENGTH_MASK] = [0x8000, 0x4000, 0xfff];

let latest: { stamp: string; entries: IndexEntry[] | undefined } | undefined;

/** Undefined for a file that is no index. */
export function readIndex(path: string): IndexEntry[] | undefined {
  const stats = statsAt(path);
  if (!stats?.isFile()) return undefined;
  if (latest?.stamp !== stampOf(stats)) {
    const bytes = orUndefined(() => readFileSync(onDisk(path)));
    latest = { stamp: stampOf(stats), entries: parseIndex(bytes) };
  }
  return latest.entries;
}

export function parseIndex(bytes: Buffer | undefined): IndexEntry[] | undefined {
  // The file does not say which hash it uses. With the wrong one, neither the checksum nor the names' lengths fit.
  const parseWith = (hash: "sha1" | "sha256") => orUndefined(() => bytes && parse(bytes, hash));
  return parseWith("sha1") ?? parseWith("sha256");
}

export function stagedDigest(path: string): string | undefined {
  const lines = readIndex(path)?.map(
    ({ name, blob, mode, stage, marks }) => `${mode} ${stage + marks} ${blob} ${name}`,
  );
  return lines && Bun.hash(lines.join("\0")).toString(36);
}

function parse(bytes: Buffer, hash: "sha1" | "sha256"): IndexEntry[] | undefined {
  if (bytes.toString("latin1", 0, 4) !== "DIRC") return undefined;
  const hashBytes = hash === "sha1" ? 20 : 32;
  const checksum = bytes.subarray(-hashBytes);
  // With `index.skipHash`, the checksum is all zeros.
  if (checksum.some(Boolean) && !checksum.equals(Bun.CryptoHasher.hash(hash, bytes.subarray(0, -hashBytes))))
    return undefined;
  const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  const [version, count] = [view.getUint32(4), view.getUint32(8)];
  const timeAt = (offset: number): number => view.getUint32(offset) * 1000 + view.getUint32(offset + 4) / 1e6;
  const entries: IndexEntry[] = [];
  for (let start = HEADER_BYTES, name = ""; entries.length < count; ) {
    const flagsAt = start + STAT_BYTES + hashBytes;
    const flags = view.getUint16(flagsAt);
    let nameAt = flagsAt + (flags & EXTENDED_FLAG ? 4 : 2);
    // Version 4 gives a name as the previous one, less some bytes at its end, and a new ending.
    let dropped = version === 4 ? view.getUint8(nameAt) & 0x7f : name.length;
    while (version === 4 && view.getUint8(nameAt++) & 0x80)
      dropped = ((dropped + 1) << 7) | (view.getUint8(nameAt) & 0x7f);
    const end = bytes.indexOf(0, nameAt);
    name = name.slice(0, name.length - dropped) + bytes.toString("latin1", nameAt, end);
    if (end < 0 || Math.min(name.length, NAME_LENGTH_MASK) !== (flags & NAME_LENGTH_MASK)) return undefined;
    entries.push({
      name,
      blob: bytes.toString("hex", start + STAT_BYTES, flagsAt),
      mode: view.getUint32(start + 24),
      stage: (flags >> 12) & 3,
      marks: (flags & ASSUME_VALID_FLAG) | (flags & EXTENDED_FLAG ? view.getUint16(flagsAt + 2) : 0),
      ctimeMs: timeAt(start),
      mtimeMs: timeAt(start + 8),
      inode: view.getUint32(start + 20),
      size: view.getUint32(start + 36),
    });
    // The older versions pad each entry with NULs to a multiple of eight bytes.
    start = version === 4 ? end + 1 : start + ((end - start + 8) & ~7);
  }
  return entries;
}
