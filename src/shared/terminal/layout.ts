// Wrapping and padding styled text, which is taken as a run of graphemes.

import { expandTabs, STYLE, widthOf } from "../../core.ts";
import { dim } from "../style.ts";

const RESET = "\x1b[0m";
const LINK_END = "\x1b]8;;\x1b\\";

/** Scripts and symbols in which each character stands alone. They spare the segmenter, which is slow to load. */
const STANDS_ALONE = /^[\0-\u02ff\u0370-\u0482\u2010-\u2027\u2030-\u205e\u2190-\u27bf\u4e00-\u9fff]*$/;
let segmenter: Intl.Segmenter | undefined;

export function graphemes(text: string): string[] {
  if (STANDS_ALONE.test(text)) return text.split("");
  segmenter ??= new Intl.Segmenter();
  return Array.from(segmenter.segment(text), (part) => part.segment);
}

/** An OSC 8 link. */
export function link(text: string, url: string): string {
  return `\x1b]8;;${url.toWellFormed().replace(/[^!-~]+/g, encodeURIComponent)}\x1b\\${text}${LINK_END}`;
}

export function pad(text: string, width: number): string {
  return text + " ".repeat(Math.max(0, width - widthOf(text)));
}

/** Where each row of an unstyled line starts. Rows break after a space or around a wide character where they can. */
export function rowStarts(line: string, width: number, measure: (grapheme: string) => number = widthOf): number[] {
  const starts = [0];
  let offset = 0;
  let used = 0;
  let lastBreak = { offset: 0, used: 0 };
  for (const grapheme of graphemes(line)) {
    const cells = grapheme.length === 1 && grapheme >= " " && grapheme <= "~" ? 1 : measure(grapheme);
    if (cells > 1) lastBreak = { offset, used };
    // One space may hang over the edge, so that no row starts with the gap between two words.
    if (used > 0 && used + cells > (grapheme === " " ? width + 1 : width)) {
      const at = lastBreak.used > 0 ? lastBreak : { offset, used };
      starts.push(at.offset);
      used -= at.used;
      lastBreak = { offset: 0, used: 0 };
    }
    offset += grapheme.length;
    used += cells;
    if (grapheme === " " || cells > 1) lastBreak = { offset, used };
  }
  return starts;
}

/** Wraps styled text. Each row opens and closes its own styles, so it can be drawn alone. */
export function wrap(text: string, width: number): string[] {
  return expandTabs(text)
    .split("\n")
    .flatMap((line) => (widthOf(line) <= width ? line : wrapLine(line, Math.max(1, width))));
}

/** Wraps text behind `first`, with the later rows behind `rest`. */
export function hang(first: string, text: string, width: number, rest = " ".repeat(widthOf(first))): string[] {
  return wrap(text, width - widthOf(first)).map((row, index) => (index === 0 ? first : rest) + row);
}

/** Fills rows with whole parts, so that a narrow screen loses none. */
export function pack(parts: string[], width: number): string[] {
  const rows: string[] = [];
  for (const part of parts) {
    const joined = `${rows.at(-1)}${dim(" · ")}${part}`;
    if (rows.length > 0 && widthOf(joined) <= width) rows[rows.length - 1] = joined;
    else rows.push(part);
  }
  return rows;
}

/** `Bun.sliceAnsi` could cut the rows, but it starts over for each row, which is slow for a long line beyond ASCII. */
function wrapLine(line: string, width: number): string[] {
  // Text and styles alternate.
  const parts = line.split(STYLE);
  const starts = rowStarts(parts.filter((_, index) => index % 2 === 0).join(""), width);
  const open = new Map<string, string>();
  const rows: string[] = [];
  let row = "";
  let offset = 0;
  for (const [index, part] of parts.entries()) {
    if (index % 2 === 1) {
      track(open, part);
      row += part;
      continue;
    }
    let taken = 0;
    for (let end = starts[rows.length + 1]; end !== undefined && end <= offset + part.length; ) {
      row += part.slice(taken, end - offset).replace(/ $/, "");
      rows.push(row + (open.has("link") ? LINK_END : "") + (open.size > 0 ? RESET : ""));
      row = [...open.values()].join("");
      taken = end - offset;
      end = starts[rows.length + 1];
    }
    row += part.slice(taken);
    offset += part.length;
  }
  return [...rows, widthOf(row) > width ? row.replace(/ (?=[^ ]*$)/, "") : row];
}

/** The code that ends each style that is not a colour. */
const ENDED_BY: Record<number, number> = { 1: 22, 2: 22, 3: 23, 4: 24, 7: 27, 9: 29 };

/** Keeps the styles in force, each under the code that ends it. */
function track(open: Map<string, string>, style: string): void {
  const code = Number.parseInt(style.slice(2), 10) || 0;
  if (style === LINK_END) open.delete("link");
  else if (style[1] === "]") open.set("link", style);
  else if (code === 0) open.clear();
  else if (!open.delete(String(code))) open.set(String(ENDED_BY[code] ?? 39), style);
}
