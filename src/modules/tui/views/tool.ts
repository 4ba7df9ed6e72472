// How a tool call looks: a heading, and as much of its result as is worth the room.

import type { Effects, Tool, ToolCall, ToolResult } from "../../../core.ts";
import { clip, effectsOf, expandTabs, isObject, plainText, textOf } from "../../../core.ts";
import { bold, dim, green, red, type Style } from "../../../shared/style.ts";
import { hang, wrap } from "../../../shared/terminal/layout.ts";
import { duration, plural, visibleText } from "../../../shared/text.ts";
import { diffLines } from "./diff.ts";

export type Call = Pick<ToolCall, "name" | "arguments">;

export interface View {
  width: number;
  /** Paths within this folder are shown without it. */
  cwd: string;
  /** The effects that a tool declares decide how its calls look. */
  tools: Tool[];
  /** The pager's view, which leaves nothing out. */
  full?: boolean;
  hideThinking?: boolean;
}

/** Rows shown of each kind of body. */
const ROWS = { command: 4, output: 6, edit: 60, write: 14 };

export function finishedTool(call: Call, result: ToolResult, view: View, ms = 0): string[] {
  const details = isObject(result.details) ? result.details : {};
  const notes = [
    typeof details.added === "number" && `${green(`+${details.added}`)} ${red(`-${details.removed}`)}`,
    typeof details.lines === "number" && details.lines > 0 && dim(plural(details.lines, "line")),
    ms >= 1000 && dim(duration(ms)),
  ];
  const mark = result.isError ? red("✗") : green("●");
  return [...heading(mark, call, notes.filter(Boolean).join(" "), view), ...body(call, result, details.diff, view)];
}

export function runningTool(call: Call, output: string, view: View, ms: number): string[] {
  return [...heading(dim("○"), call, ms >= 1000 ? dim(duration(ms)) : "", view), ...outputLines(output, "tail", view)];
}

function subjectOf(call: Call, { reads, writes, command, subject }: Effects, cwd: string): string {
  if (subject && (reads || writes || command))
    return subject.startsWith(`${cwd}/`) && !command ? subject.slice(cwd.length + 1) : subject;
  return Object.keys(call.arguments).length > 0 ? JSON.stringify(call.arguments) : "";
}

function heading(mark: string, call: Call, note: string, view: View): string[] {
  const effects = effectsOf(view.tools, call);
  const text = subjectOf(call, effects, view.cwd);
  const title = effects.command === undefined ? plainText(call.name) : "$";
  const shown = visibleText(view.full ? text : text.slice(0, view.width * (ROWS.command + 1)));
  const rows = hang(`${mark} `, [bold(title), shown, note && ` ${note}`].filter(Boolean).join(" "), view.width);
  if (view.full || rows.length <= ROWS.command) return rows;
  return [...rows.slice(0, ROWS.command - 1), `  ${dim("…")} ${note}`];
}

function body(call: Call, result: ToolResult, diff: unknown, view: View): string[] {
  const { reads, writes, command } = effectsOf(view.tools, call);
  if (typeof diff === "string" && !result.isError) {
    const lines = diff.trimEnd().split("\n");
    // The first line is a hunk header, which takes no row.
    const kept = view.full ? lines.length : 1 + (reads ? ROWS.edit : ROWS.write);
    const shown = lines.slice(0, kept).map((line) => (view.full ? line : line.slice(0, view.width * 6)));
    const rows = diff ? diffLines(shown.join("\n"), view.width - 2) : [];
    return [...rows, ...leftOut(lines.length - kept, "more")].map((row) => `  ${row}`);
  }
  if (reads?.length && !writes && !result.isError && !view.full) return [];
  const text = textOf(result.content);
  if (command !== undefined) return outputLines(text, "tail", view);
  return outputLines(text, "head", view, result.isError ? red : dim);
}

/** A head is wrapped, since it is most often a sentence. A tail is clipped, so that a live one keeps its height. */
function outputLines(text: string, part: "head" | "tail", view: View, style: Style = dim): string[] {
  if (!text.trim()) return [];
  const lines = text.trimEnd().split("\n");
  const kept = view.full ? lines : part === "head" ? lines.slice(0, ROWS.output) : lines.slice(-ROWS.output);
  const rows = kept.flatMap((line) => {
    const shown = style(expandTabs(plainText(view.full ? line : line.slice(0, view.width * 4))));
    return view.full || part === "head" ? wrap(shown, view.width - 2) : clip(shown, view.width - 2);
  });
  const hidden = lines.length - kept.length;
  const all = part === "head" ? [...rows, ...leftOut(hidden, "more")] : [...leftOut(hidden, "earlier"), ...rows];
  return all.map((row) => `  ${row}`);
}

export function leftOut(count: number, which: string): string[] {
  return count > 0 ? [dim(`… ${plural(count, `${which} line`)}`)] : [];
}
