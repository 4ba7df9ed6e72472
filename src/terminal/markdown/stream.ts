// Markdown that is still arriving. Text goes in, finished lines come out once, and only the unfinished end is drawn
// again, so the cost of a delta does not depend on what came before it.
//
// Blocks are told apart here, line by line, since a whole-document parser would have to start over for each delta.

import { plainText } from "../../text/plain.ts";
import { wrap } from "../layout.ts";
import { dim } from "../style.ts";
import { Highlighter } from "./highlight.ts";
import { lastSafeCut } from "./inline.ts";
import { Prose } from "./prose.ts";
import { DELIMITER_ROW, Table } from "./table.ts";

const FENCE = /^(\s*(?:(?:[-*+]|\d+[.)]) +)?)(`{3,}|~{3,})\s*([^\s`]*)[^`]*$/;
const RULE = /^ {0,3}([-*_])(?: *\1){2,} *$/;
/** An unfinished line longer than this gives up its start, if no span is open there. */
const LONG_LINE = 400;
/** Past this, a span that is still open is taken for plain text. */
const LONGEST_LINE = 4000;

interface CodeBlock {
  fence: string;
  /** The margin of the list that holds the block, which is no part of the code. */
  indent: RegExp;
  highlighter: Highlighter;
}

export function renderMarkdown(text: string, width: number): string[] {
  const stream = new MarkdownStream();
  stream.push(text);
  return stream.end(width);
}

export class MarkdownStream {
  #unread = "";
  /** The line that has no end yet. */
  #partial = "";
  #finished: string[] = [];
  /** Set once the start of `partial`'s line has been given up. */
  #prose: Prose | undefined;
  #code: CodeBlock | undefined;
  #table: Table | undefined;
  /** A line with a `|` in it, which only the next line can show to be a table's header. */
  #maybeHeader: string | undefined;
  /** Blank lines are written only between other lines, and only one at a time. */
  #gap: "start" | "none" | "due" = "start";

  push(delta: string): void {
    this.#unread += delta;
  }

  /** The lines that were finished since the last call. Code is not wrapped, so that it copies as it was written. */
  take(width: number): string[] {
    const [first = "", ...rest] = plainText(this.#unread).split("\n");
    this.#unread = "";
    this.#partial += first;
    for (const next of rest) {
      this.#endLine(width);
      this.#partial = next;
    }
    this.#shortenPartial(width);
    return this.#finished.splice(0);
  }

  /** What is not finished yet, as of the last `take`. */
  live(width: number): string[] {
    const partial = this.#partial;
    const code = this.#code;
    if (code)
      return partial
        ? wrap(code.highlighter.preview(partial.slice(-LONGEST_LINE).replace(code.indent, "")), width)
        : [];
    const rows = this.#table?.pending(width) ?? (this.#maybeHeader ? proseRows(this.#maybeHeader, width) : []);
    if (this.#prose) rows.push(...this.#prose.rows(partial, width));
    else if (partial.trim() && !this.#table) rows.push(...proseRows(partial.slice(-LONGEST_LINE), width));
    return this.#gap === "due" && rows.length > 0 ? ["", ...rows] : rows;
  }

  /** All the lines that were not taken yet. */
  end(width: number): string[] {
    this.#finished = this.take(width);
    if (this.#partial || this.#prose) this.#endLine(width);
    this.#endTable(width);
    return this.#finished.splice(0);
  }

  #endLine(width: number): void {
    const line = this.#partial;
    this.#partial = "";
    if (this.#prose) this.#write(this.#prose.rows(line, width));
    else if (this.#code) this.#codeLine(line, this.#code);
    else if (this.#table && line.includes("|")) this.#write(this.#table.add(line, width));
    else if (this.#maybeHeader && DELIMITER_ROW.test(line)) {
      this.#table = new Table(this.#maybeHeader, line);
      this.#maybeHeader = undefined;
    } else {
      this.#endTable(width);
      this.#blockLine(line, width);
    }
    this.#prose = undefined;
  }

  #blockLine(line: string, width: number): void {
    const [, indent = "", fence, language = ""] = FENCE.exec(line) ?? [];
    if (fence) {
      const highlighter = new Highlighter(language.toLowerCase());
      this.#code = { fence, indent: new RegExp(`^\\s{0,${indent.length}}`), highlighter };
      this.#write([dim(line.trim())]);
    } else if (line.trim() === "") this.#gap = this.#gap === "start" ? "start" : "due";
    else if (RULE.test(line)) this.#write([dim("─".repeat(Math.min(width, 40)))]);
    else if (line.includes("|")) this.#maybeHeader = line;
    else this.#write(proseRows(line, width));
  }

  #codeLine(line: string, { fence, indent, highlighter }: CodeBlock): void {
    const text = line.replace(indent, "");
    const closes = /^ {0,3}(?:`+|~+)\s*$/.test(text) && text.includes(fence);
    if (closes) this.#code = undefined;
    this.#write([closes ? dim(fence) : highlighter.next(text)]);
  }

  #endTable(width: number): void {
    if (this.#table) this.#write(this.#table.pending(width));
    if (this.#maybeHeader) this.#write(proseRows(this.#maybeHeader, width));
    this.#table = this.#maybeHeader = undefined;
  }

  #shortenPartial(width: number): void {
    if (this.#code || this.#partial.length < LONG_LINE) return;
    if (!this.#prose) {
      if (this.#partial.length < LONGEST_LINE && this.#partial.includes("|")) return;
      if (this.#table && this.#partial.startsWith("|")) return;
      this.#endTable(width);
      this.#prose = new Prose(this.#partial);
      this.#partial = this.#partial.slice(this.#prose.markerLength);
    }
    let cut = lastSafeCut(this.#partial.slice(0, LONGEST_LINE));
    if (this.#partial.length - cut > LONGEST_LINE) cut = Math.max(0, this.#partial.lastIndexOf(" "));
    if (this.#partial.length - cut > LONGEST_LINE) cut = this.#partial.length;
    if (cut > 0) this.#write(this.#prose.add(this.#partial.slice(0, cut), width));
    this.#partial = this.#partial.slice(cut);
  }

  #write(lines: string[]): void {
    if (lines.length === 0) return;
    if (this.#gap === "due") this.#finished.push("");
    this.#gap = "none";
    for (const line of lines) this.#finished.push(line);
  }
}

function proseRows(line: string, width: number): string[] {
  const prose = new Prose(line);
  return prose.rows(line.slice(prose.markerLength), width);
}
