// What a notice becomes when it is meant for the pager: a diff of several files, or a log.

import { plainText } from "../../../core.ts";
import { bold, green, red } from "../../../shared/style.ts";
import { plural } from "../../../shared/text.ts";
import type { Document } from "../terminal/pager.ts";
import { drawRows, GAP, parseDiff, type Row } from "./diff.ts";

const FILE_MARK = "━━";

/** The first line is the title. */
export function logDocument(text: string): Document {
  const [title = "", ...lines] = plainText(text).split("\n");
  return { title, parts: [() => lines], startAtEnd: true };
}

/** It opens on the list of files. Lines that belong to no file's hunks, such as a note on a binary file, end the list. */
export function diffDocument(diff: string): Document {
  const files: { path: string; rows: Row[] }[] = [];
  const notes: string[] = [];
  for (const row of parseDiff(diff)) {
    const [, side, path] = (!row.sign && /^(---|\+\+\+) (?:[ab]\/)?(.*)/.exec(row.text.trimEnd())) || [];
    const file = files.at(-1);
    if (side === "---" && path) files.push({ path, rows: [] });
    else if (file && path) file.path = path === "/dev/null" ? file.path : path;
    else if (file && (row.sign || row.text === GAP)) file.rows.push(row);
    else if (row.text) notes.push(row.sign + row.text);
  }
  const counts = (rows: Row[]): string => {
    const count = (sign: string): string => sign + rows.filter((row) => row.sign === sign).length;
    return `${green(count("+"))} ${red(count("-"))}`;
  };
  const total = `${bold(plural(files.length, "file"))}  ${counts(files.flatMap(({ rows }) => rows))}`;
  const others = notes.length > 0 ? [bold("Also"), ...notes.map((note) => `  ${note}`)] : [];
  const list = () => [total, ...files.map(({ path, rows }) => `  ${path}  ${counts(rows)}`), ...others];
  const parts = files.map(({ path, rows }) => (width: number) => [
    `${bold(`${FILE_MARK} ${path}`)}  ${counts(rows)}`,
    ...drawRows(rows, width, path.replace(/.*[./]/, "").toLowerCase()),
  ]);
  const jumps = [
    { name: "file", next: "]", previous: "[", starts: [FILE_MARK] },
    { name: "hunk", next: "n", previous: "N", starts: [FILE_MARK, GAP] },
  ];
  return { title: "Diff", parts: [list, ...parts], jumps };
}
