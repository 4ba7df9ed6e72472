// How a tool call looks: a heading, and as much of its result as is worth the room.

import type { ToolResult } from "../../../agent/types.ts";
import { isObject } from "../../../io/json.ts";
import { textOf } from "../../../model/messages.ts";
import { clip, expandTabs, hang, wrap } from "../../../terminal/layout.ts";
import { bold, dim, green, red, type Style } from "../../../terminal/style.ts";
import { plainText } from "../../../text/plain.ts";
import { visibleText } from "../../../text/visible.ts";
import { diffLines } from "./diff.ts";
import { duration, plural } from "./format.ts";

export interface Call {
  name: string;
  args: Record<string, unknown>;
}

export interface View {
  width: number;
  /** Paths within this folder are shown without it. */
  cwd: string;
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
    call.name === "read" &&
      typeof details.lines === "number" &&
      details.lines > 0 &&
      dim(plural(details.lines, "line")),
    ms >= 1000 && dim(duration(ms)),
  ];
  const mark = result.isError ? red("✗") : green("●");
  return [...heading(mark, call, notes.filter(Boolean).join(" "), view), ...body(call, result, details.diff, view)];
}

export function runningTool(call: Call, output: string, view: View, ms: number): string[] {
  return [...heading(dim("○"), call, ms >= 1000 ? dim(duration(ms)) : "", view), ...outputLines(output, "tail", view)];
}

function subjectOf({ name, args }: Call, cwd: string): string {
  if (name === "bash" && typeof args.command === "string") return args.command.trim();
  if (["read", "edit", "write"].includes(name) && typeof args.path === "string") {
    const path = args.path.startsWith(`${cwd}/`) ? args.path.slice(cwd.length + 1) : args.path;
    return typeof args.offset === "number" && args.offset > 1 ? `${path}:${args.offset}` : path;
  }
  return Object.keys(args).length > 0 ? JSON.stringify(args) : "";
}

function heading(mark: string, call: Call, note: string, view: View): string[] {
  const text = subjectOf(call, view.cwd);
  const title = call.name === "bash" ? "$" : plainText(call.name);
  const shown = visibleText(view.full ? text : text.slice(0, view.width * (ROWS.command + 1)));
  const rows = hang(`${mark} `, [bold(title), shown, note && ` ${note}`].filter(Boolean).join(" "), view.width);
  return view.full || rows.length <= ROWS.command
    ? rows
    : [...rows.slice(0, ROWS.command - 1), `  ${dim("…")} ${note}`];
}

function body({ name }: Call, result: ToolResult, diff: unknown, view: View): string[] {
  if (typeof diff === "string" && !result.isError) {
    const lines = diff.trimEnd().split("\n");
    // The first line is a hunk header, which takes no row.
    const kept = view.full ? lines.length : 1 + (name === "write" ? ROWS.write : ROWS.edit);
    const shown = lines.slice(0, kept).map((line) => (view.full ? line : line.slice(0, view.width * 6)));
    const rows = diff ? diffLines(shown.join("\n"), view.width - 2) : [];
    return [...rows, ...leftOut(lines.length - kept, "more")].map((row) => `  ${row}`);
  }
  if (name === "read" && !result.isError && !view.full) return [];
  const text = textOf(result.content);
  if (name === "bash") return outputLines(text, "tail", view);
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

function leftOut(count: number, which: string): string[] {
  return count > 0 ? [dim(`… ${plural(count, `${which} line`)}`)] : [];
}
