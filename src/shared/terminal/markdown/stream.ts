// Markdown that is still arriving. Text goes in, finished lines come out once, and only the unfinished end is drawn
// again, so the cost of a delta does not depend on what came before it.
//
// Blocks are told apart here, line by line, since a whole-document parser would have to start over for each delta.

import { expandTabs, plainText } from "../../../core.ts";
import { blue, dim } from "../../style.ts";
import { wrap } from "../layout.ts";
import { Highlighter } from "./highlight.ts";
import { hasOpenEmphasis, lastSafeCut } from "./inline.ts";
import { Prose } from "./prose.ts";
import { DELIMITER_ROW, Table } from "./table.ts";

const FENCE = /^([\s>]*(?:(?:[-*+]|\d+[.)]) +)?)(`{3,}|~{3,})\s*([^\s`]*)[^`]*$/;
const RULE = /^ {0,3}([-*_])(?: *\1){2,} *$/;
const LIST_ITEM = /^\s*(?:[-*+]|\d+[.)]) /;
const CODE_INDENT = /^(?: {4}|\t)/;
/** A line that starts no block of its own. */
const CONTINUATION = /^\s*(?!\d+[.)] )[\p{L}\d][^|]*$/u;
/** The start of an unfinished line longer than this is laid out early, up to the first span that is still open. */
const LONG_LINE = 400;
/** Past this, a span that is still open is taken for plain text. */
const MAX_LINE = 4000;

interface CodeBlock {
  fence: string;
  /** How far the fence is indented. */
  margin: number;
  /** The marks of the quote that holds the block, which are no part of the code. A list's indent stays. */
  quote: RegExp;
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
  /** Set once the start of the unfinished line has been laid out early. */
  #prose: Prose | undefined;
  #code: CodeBlock | undefined;
  #table: Table | undefined;
  /** A line with a `|` in it, which only the next line can show to be a table's header. */
  #maybeHeader: string | undefined;
  /** Lines in which emphasis has begun, and which a later line may end. */
  #unclosed: string[] = [];
  /** Where the text of the last list item starts. Code is indented from there. */
  #listIndent = 0;
  #isInIndentedCode = false;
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
    const tail = partial.slice(-MAX_LINE);
    if (this.#code) return tail ? wrap(this.#code.highlighter.preview(tail.replace(this.#code.quote, "")), width) : [];
    const rows = this.#heldRows(width);
    if (this.#prose) rows.push(...this.#prose.rows(partial, width));
    else if (this.#isIndentedCode(partial)) rows.push(...wrap(indentedCode(tail), width));
    else if (partial.trim() && !this.#table) rows.push(...proseRows(tail, width));
    return this.#gap === "due" && rows.length > 0 ? ["", ...rows] : rows;
  }

  /** All the lines that were not taken yet. */
  end(width: number): string[] {
    this.#finished = this.take(width);
    if (this.#partial || this.#prose) this.#endLine(width);
    this.#release(width);
    return this.#finished.splice(0);
  }

  #endLine(width: number): void {
    const line = this.#partial;
    this.#partial = "";
    if (this.#prose) this.#write(this.#prose.rows(line, width));
    else if (this.#code) this.#codeLine(line, this.#code);
    else if (this.#table && line.includes("|")) this.#write(this.#table.add(line, width));
    else if (this.#unclosed.length > 0 && CONTINUATION.test(line)) this.#proseLine(line, width);
    else if (this.#maybeHeader && DELIMITER_ROW.test(line)) {
      this.#table = new Table(this.#maybeHeader, line);
      this.#maybeHeader = undefined;
    } else {
      this.#release(width);
      this.#blockLine(line, width);
    }
    this.#prose = undefined;
  }

  #blockLine(line: string, width: number): void {
    const [, indent = "", fence, language = ""] = FENCE.exec(line) ?? [];
    const isCode = !fence && this.#isIndentedCode(line);
    if (isCode) this.#isInIndentedCode = true;
    else this.#noteBlock(line);
    if (isCode) this.#write([indentedCode(line)]);
    else if (fence) {
      const quote = new RegExp(`^[\\s>]{0,${indent.includes(">") ? indent.length : 0}}`);
      this.#code = { fence, margin: indent.length, quote, highlighter: new Highlighter(language.toLowerCase()) };
      this.#write([dim(line.replace(quote, ""))]);
    } else if (line.trim() === "") this.#gap = this.#gap === "start" ? "start" : "due";
    else if (RULE.test(line)) this.#write([dim("─".repeat(Math.min(width, 40)))]);
    else if (line.includes("|")) this.#maybeHeader = line;
    else this.#proseLine(line, width);
  }

  #noteBlock(line: string): void {
    if (line.trim() !== "") this.#isInIndentedCode = false;
    this.#listIndent = LIST_ITEM.exec(line)?.[0].length ?? (/^\S/.test(line) ? 0 : this.#listIndent);
  }

  #isIndentedCode(line: string): boolean {
    const mayStart = this.#gap !== "none" && !this.#maybeHeader && !this.#unclosed[0];
    const isIndented = expandTabs(line.slice(0, 100)).search(/\S/) >= this.#listIndent + 4;
    return (mayStart || this.#isInIndentedCode) && isIndented;
  }

  /** Lines are joined only where emphasis runs from one to the next. */
  #proseLine(line: string, width: number): void {
    this.#unclosed.push(line);
    const joined = this.#unclosed.reduce((text, next) => `${text} ${next.trim()}`);
    if (joined.length < LONG_LINE) {
      if (hasOpenEmphasis(joined)) return;
      this.#unclosed = [joined];
    }
    this.#release(width);
  }

  #codeLine(line: string, { fence, margin, quote, highlighter }: CodeBlock): void {
    const text = line.replace(quote, "");
    const closes = /^\s*(?:`+|~+)\s*$/.test(text) && text.includes(fence) && line.search(/[`~]/) < margin + 4;
    if (closes) this.#code = undefined;
    this.#write([closes ? dim(text) : highlighter.next(text)]);
  }

  /** The rows whose look a later line may still change. */
  #heldRows(width: number): string[] {
    const lines = this.#maybeHeader ? [this.#maybeHeader] : this.#unclosed;
    return this.#table?.pending(width) ?? lines.flatMap((line) => proseRows(line, width));
  }

  #release(width: number): void {
    this.#write(this.#heldRows(width));
    this.#table = this.#maybeHeader = undefined;
    this.#unclosed = [];
  }

  #shortenPartial(width: number): void {
    if (this.#code || this.#partial.length < LONG_LINE) return;
    if (!this.#prose) {
      if (this.#isIndentedCode(this.#partial)) return;
      if (this.#partial.length < MAX_LINE && this.#partial.includes("|")) return;
      if (this.#table && this.#partial.startsWith("|")) return;
      this.#release(width);
      this.#noteBlock(this.#partial);
      this.#prose = new Prose(this.#partial);
      this.#partial = this.#partial.slice(this.#prose.markerLength);
    }
    let cut = lastSafeCut(this.#partial.slice(0, MAX_LINE));
    if (this.#partial.length - cut > MAX_LINE) cut = Math.max(0, this.#partial.lastIndexOf(" "));
    if (this.#partial.length - cut > MAX_LINE) cut = this.#partial.length;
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

function indentedCode(line: string): string {
  return blue(line.replace(CODE_INDENT, ""));
}

function proseRows(line: string, width: number): string[] {
  const prose = new Prose(line);
  return prose.rows(line.slice(prose.markerLength), width);
}
