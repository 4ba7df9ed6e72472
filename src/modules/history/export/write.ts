// Writes an export to a file. It replaces an earlier export, and no other file.

import { closeSync, mkdirSync, openSync, statSync, writeFileSync } from "node:fs";
import { dirname, resolve } from "node:path";
import type { AppOptions, Entry, Pith } from "../../../core.ts";
import {
  expandHome,
  MemoryStore,
  messageOf,
  plainText,
  readSnapshot,
  Session,
  statsOf,
  writeErr,
  writeOut,
} from "../../../core.ts";
import { MARK } from "./cards.ts";
import { htmlExport } from "./html.ts";
import { markdownExport } from "./markdown.ts";

const USAGE = "Use: pith --export SESSION [FILE.html|FILE.md]";
const MAX_FIRST_LINE_BYTES = 256;
const PIECES_PER_WRITE = 100;

/** `pith --export SESSION [FILE]`, or `pith --export FILE` for the session of `--session` or the latest one here. */
export async function exportFromCommandLine(pith: Pith, words: string[], options: AppOptions): Promise<number> {
  const first = String(options.flags?.export);
  const isOutputOnly = words.length === 0 && /\.(md|markdown|html?)$/i.test(first);
  const [wanted, output, extra] = isOutputOnly ? [options.session, first] : [first, ...words];
  if (extra !== undefined) throw new Error(`Too many arguments. ${USAGE}`);
  const { folder } = pith.sessions;
  const path = wanted === undefined ? folder.latest() : folder.stored(wanted);
  if (!path) throw new Error(`This folder has no session to export. ${USAGE}`);

  const session = new Session(readSnapshot(path, (warning) => writeErr(`${plainText(warning)}\n`)));
  writeOut(`${plainText(await writeExport(pith, session, output))}\n`);
  return 0;
}

/** Returns the absolute path. Without `output`, the file is named after the session and put in the working folder. */
export async function writeExport(pith: Pith, session: Session, output = "", format = formatOf(output)) {
  const name = `pith-session-${session.header.id.replace(/\W/g, "").slice(0, 8)}.${format}`;
  const wanted = resolve(pith.place.cwd, expandHome(output, pith.place.userHome));
  const path = statsOf(wanted, statSync)?.isDirectory() ? resolve(wanted, name) : wanted;
  await refuseOtherFile(path);
  const render = format === "md" ? markdownExport : htmlExport;
  const entries = Array.from(session.store.newestFirst(), (entry) => masked(pith, entry)).reverse();
  writePieces(path, render(new Session(new MemoryStore(session.header, entries)), pith.tools.all()));
  return path;
}

/** An export is made to be passed on, and the session may be older than the masking of its secrets. It shows no ids. */
function masked(pith: Pith, { id, parentId, timestamp, ...body }: Entry): Entry {
  return { id, parentId, timestamp, ...pith.mask(body) };
}

function writePieces(path: string, pieces: Generator<string>): void {
  const fd = create(path);
  try {
    for (const batch of pieces.chunks(PIECES_PER_WRITE)) writeFileSync(fd, batch.join(""));
  } finally {
    closeSync(fd);
  }
}

function create(path: string): number {
  try {
    mkdirSync(dirname(path), { recursive: true });
    return openSync(path, "w", 0o600);
  } catch (error) {
    throw new Error(`Cannot write the export to ${path} (${messageOf(error)}). Give another path.`);
  }
}

function formatOf(output: string): "html" | "md" {
  return /\.(md|markdown)$/i.test(output) ? "md" : "html";
}

async function refuseOtherFile(path: string): Promise<void> {
  const stats = statsOf(path, statSync);
  if (!stats?.isFile() || stats.size === 0) return;
  const [firstLine = ""] = (await Bun.file(path).slice(0, MAX_FIRST_LINE_BYTES).text()).split("\n");
  if (firstLine.trimEnd().endsWith(MARK)) return;
  throw new Error(`${path} exists and is not an export, so pith left it as it is. Give another path.`);
}
