// Text for people: exact, in aligned columns, or written short.

import { effectsOf, plainText, type Tool, type ToolCall } from "../core.ts";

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
  const { subject, detail = "" } = effectsOf(tools, call);
  const about = subject ?? Object.values(call.arguments).find((one) => typeof one === "string") ?? "";
  return oneLine(`${call.name} ${String(about).slice(0, 500)} ${detail}`);
}

/** A Markdown code block that nothing in the text can end. */
export function fenced(text: string, language = ""): string {
  const longest = (text.match(/`{3,}/g) ?? []).reduce((max, run) => Math.max(max, run.length), 2);
  const fence = "`".repeat(longest + 1);
  return `${fence}${language}\n${text.replace(/\n$/, "")}\n${fence}`;
}

/** `950`, `1.2k`, `128k`, `1.5M`. */
export function shortCount(count: number): string {
  const [size, unit] = count >= 999_500 ? [count / 1e6, "M"] : count >= 1000 ? [count / 1000, "k"] : [count, ""];
  return `${size < 10 ? Number(size.toFixed(1)) : Math.round(size)}${unit}`;
}

export function duration(ms: number): string {
  const seconds = Math.max(0, Math.floor(ms / 1000));
  return seconds < 60 ? `${seconds}s` : `${Math.floor(seconds / 60)}m ${seconds % 60}s`;
}

export function age(time: number): string {
  const minutes = Math.floor((Date.now() - time) / 60_000);
  if (minutes < 60) return minutes < 1 ? "just now" : `${minutes}m ago`;
  return minutes < 1440 ? `${Math.floor(minutes / 60)}h ago` : `${Math.floor(minutes / 1440)}d ago`;
}

export function dollars(cost: number): string {
  return `$${cost.toFixed(cost < 0.1 ? 3 : 2)}`;
}

export function plural(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}

export function shortPath(path: string, home: string | undefined): string {
  return home && `${path}/`.startsWith(`${home}/`) ? `~${path.slice(home.length)}` : path;
}
