// Writes an export piece by piece. It replaces an earlier export, and no other file.

import { closeSync, mkdirSync, openSync, statSync, writeFileSync } from "node:fs";
import { dirname, resolve } from "node:path";
import type { Pith } from "../../../core/app/app.ts";
import { linesFromStart } from "../../../core/io/file-lines.ts";
import { expandHome } from "../../../core/io/paths.ts";
import { withFile } from "../../../core/session/file.ts";
import type { Session } from "../../../core/session/session.ts";
import { MARK } from "./cards.ts";
import { htmlExport } from "./html.ts";
import { markdownExport } from "./markdown.ts";

export type ExportFormat = "html" | "markdown";

const WRITE_LENGTH = 256 * 1024;

export function formatFor(output = ""): ExportFormat {
  return /\.(md|markdown)$/i.test(output) ? "markdown" : "html";
}

/** Returns the absolute path. Without `output`, the file is named after the session and put in the working folder. */
export function writeExport({ place, tools }: Pith, session: Session, format: ExportFormat, output?: string): string {
  const name = `pith-session-${session.header.id.replace(/\W/g, "").slice(0, 8)}.${format === "html" ? "html" : "md"}`;
  const wanted = resolve(place.cwd, expandHome(output || ".", place.userHome));
  const path = statSync(wanted, { throwIfNoEntry: false })?.isDirectory() ? resolve(wanted, name) : wanted;
  refuseOtherFile(path);
  mkdirSync(dirname(path), { recursive: true });
  const fd = openSync(path, "w", 0o600);
  try {
    let pending = "";
    for (const piece of (format === "html" ? htmlExport : markdownExport)(session, tools.all())) {
      pending += piece;
      if (pending.length < WRITE_LENGTH) continue;
      writeFileSync(fd, pending);
      pending = "";
    }
    writeFileSync(fd, pending);
  } finally {
    closeSync(fd);
  }
  return path;
}

function refuseOtherFile(path: string): void {
  const stats = statSync(path, { throwIfNoEntry: false });
  if (!stats?.isFile() || stats.size === 0) return;
  const isExport = withFile(path, ({ fd, size }) =>
    linesFromStart(fd, size)
      .take(1)
      .some(({ text }) => text.trimEnd().endsWith(MARK)),
  );
  if (!isExport) throw new Error(`${path} exists and is not an export, so pith left it as it is. Give another path.`);
}
