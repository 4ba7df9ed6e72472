// Text for people: exact, or in aligned columns.

import { effectsOf } from "../core/agent/messages.ts";
import type { Tool } from "../core/agent/types.ts";
import { plainText } from "../core/io/text.ts";
import type { ToolCall } from "../core/model/types.ts";

const INVISIBLE = /[\x00-\x08\x0b-\x1f\x7f-\x9f\u200b\u200e\u200f\u2028-\u202e\u2060-\u2069\ufeff]/g;

/** Spells out what could hide or reorder a text that a person must judge exactly, such as a command to approve. */
export function visibleText(text: string): string {
  return text.replace(INVISIBLE, (character) => `\\u{${character.charCodeAt(0).toString(16)}}`);
}

/** One line for each row, with two spaces between columns. */
export function columns(rows: string[][]): string {
  const cells = rows.map((row) => row.map((cell) => plainText(cell).replace(/\s/g, " ")));
  const widths: number[] = [];
  for (const row of cells) {
    for (const [index, cell] of row.entries()) widths[index] = Math.max(widths[index] ?? 0, Bun.stringWidth(cell));
  }
  const padded = (cell: string, index: number): string =>
    cell + " ".repeat((widths[index] ?? 0) - Bun.stringWidth(cell));
  return cells.map((row) => `${row.map(padded).join("  ").trimEnd()}\n`).join("");
}

/** The start of a text on one clean line. */
export function oneLine(text: string, length = 120): string {
  const start = text.trimStart().slice(0, length * 2);
  const line = plainText(start).replace(/\s+/g, " ").trim();
  return (line.length > length ? `${line.slice(0, length - 1)}…` : line).toWellFormed();
}

/** A call on one line, such as `read src/main.ts`. Where the tool names no subject, the first text argument stands in. */
export function describeCall(tools: readonly Tool[], call: Pick<ToolCall, "name" | "arguments">): string {
  const subject =
    effectsOf(tools, call).subject ?? Object.values(call.arguments).find((one) => typeof one === "string");
  return oneLine(`${call.name} ${String(subject ?? "").slice(0, 500)}`);
}
