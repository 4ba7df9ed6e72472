// `pith --export SESSION [FILE]`, or `pith --export FILE` for the session that `--session` names or the latest one here.

import { join } from "node:path";
import type { AppOptions, Place } from "../app/options.ts";
import { writeErr, writeOut } from "../io/stdio.ts";
import { writeExport } from "../session/export/write.ts";
import { readSnapshot } from "../session/file.ts";
import { SessionFolder } from "../session/folder.ts";
import { Session } from "../session/session.ts";
import { plainText } from "../text/plain.ts";

const MARKDOWN = /\.(md|markdown)$/i;
const HTML = /\.html?$/i;

export async function exportSession(args: string[], { cwd, home }: Place, options: AppOptions): Promise<number> {
  const outputOnly = args.length === 1 && args.some((arg) => MARKDOWN.test(arg) || HTML.test(arg));
  const [wanted, output, extra] = outputOnly ? [options.session, ...args] : args;
  if (extra !== undefined) throw new Error("Too many arguments. Use: pith --export SESSION [FILE.html|FILE.md]");
  const folder = new SessionFolder(join(home, "sessions"), cwd);
  const path = wanted === undefined ? folder.latest() : folder.stored(wanted);
  if (!path) throw new Error("This folder has no session to export. Use: pith --export SESSION [FILE.html|FILE.md]");

  const session = new Session(readSnapshot(path, (warning) => writeErr(`${plainText(warning)}\n`)));
  writeOut(`${plainText(writeExport(session, MARKDOWN.test(output ?? "") ? "markdown" : "html", cwd, output))}\n`);
  return 0;
}
