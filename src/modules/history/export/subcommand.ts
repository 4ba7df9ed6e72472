// `pith --export SESSION [FILE]`, or `pith --export FILE` for the session that `--session` names or the latest one here.

import type { Pith } from "../../../core/app/app.ts";
import type { AppOptions } from "../../../core/app/options.ts";
import { writeErr, writeOut } from "../../../core/io/stdio.ts";
import { plainText } from "../../../core/io/text.ts";
import { readSnapshot } from "../../../core/session/file.ts";
import { Session } from "../../../core/session/session.ts";
import { formatFor, writeExport } from "./write.ts";

const USAGE = "Use: pith --export SESSION [FILE.html|FILE.md]";

export async function exportSession(pith: Pith, words: string[], options: AppOptions): Promise<number> {
  const first = String(options.flags?.export);
  const isOutputOnly = words.length === 0 && /\.(md|markdown|html?)$/i.test(first);
  const [wanted, output, extra] = isOutputOnly ? [options.session, first] : [first, ...words];
  if (extra !== undefined) throw new Error(`Too many arguments. ${USAGE}`);
  const { folder } = pith.sessions;
  const path = wanted === undefined ? folder.latest() : folder.stored(wanted);
  if (!path) throw new Error(`This folder has no session to export. ${USAGE}`);

  const session = new Session(readSnapshot(path, (warning) => writeErr(`${plainText(warning)}\n`)));
  writeOut(`${plainText(writeExport(pith, session, formatFor(output), output))}\n`);
  return 0;
}
