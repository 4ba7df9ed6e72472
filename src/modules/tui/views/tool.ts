// How a tool call looks: a heading, and as much of its result as is worth the room. Whatever is cut says so.

import type { Content, Effects, Tool, ToolResult } from "../../../core.ts";
import { clip, effectsOf, expandTabs, isObject, plainText, textOf, widthOf } from "../../../core.ts";
import { shownText } from "../../../shared/shown.ts";
import { bold, dim, green, magenta, red, type Style, yellow } from "../../../shared/style.ts";
import type { Call, Painter, Space } from "../../../shared/terminal/components.ts";
import { hang, wrap } from "../../../shared/terminal/layout.ts";
import { duration, plural, visibleText } from "../../../shared/text.ts";
import { diffLines } from "./diff.ts";

export interface View extends Space {
  /** Paths within this folder are shown without it. */
  cwd: string;
  /** The effects that a tool declares decide how its calls look. */
  tools: Tool[];
  painters: Painter[];
  /** Tells how to see what was cut. */
  expandHint: string;
  hideThinking?: boolean;
}

/** Rows shown of each kind of body, and of one line. */
const ROWS = { command: 4, output: 6, edit: 60, write: 14, line: 4 };

export function finishedTool(call: Call, result: ToolResult, view: View, ms = 0): string[] {
  const details = isObject(result.details) ? result.details : {};
  const notes = [
    typeof details.added === "number" && `${green(`+${details.added}`)} ${red(`-${details.removed}`)}`,
    typeof details.lines === "number" && details.lines > 0 && dim(plural(details.lines, "line")),
    ms >= 1000 && dim(duration(ms)),
    !details.notRun && effectsOf(view.tools, call).unsandboxed && magenta("outside the sandbox"),
  ];
  const mark = result.isError ? red("✗") : green("●");
  const rows = [...(paintedResult(call, result, view, false) ?? body(call, result, details.diff, view))];
  if (typeof details.warning === "string") rows.push(...hang(yellow("! "), plainText(details.warning), view.width - 2));
  return [...heading(mark, call, notes.filter(Boolean).join(" "), view), ...rows.map(indented)];
}

export function runningTool(call: Call, soFar: ToolResult | undefined, view: View, ms: number): string[] {
  // The pager has only what has finished.
  const live = { ...view, expandHint: "" };
  const rows = soFar && (paintedResult(call, soFar, view, true) ?? outputLines(textFor(soFar, view), "tail", live));
  return [...heading(dim("○"), call, ms >= 1000 ? dim(duration(ms)) : "", live), ...(rows ?? []).map(indented)];
}

/** The lines of the first painter that gives any. */
export function painted({ painters }: View, paint: (painter: Painter) => string[] | undefined): string[] | undefined {
  return painters.values().map(paint).find(Boolean);
}

function paintedResult(call: Call, result: ToolResult, view: View, isRunning: boolean): string[] | undefined {
  return painted(view, (painter) =>
    painter.result?.(call, result, { width: view.width - 2, full: view.full, isRunning }),
  );
}

function indented(row: string): string {
  return `  ${row}`;
}

/** A block in brackets that follows the output is a note to the model. The pager shows all that the model got. */
function textFor({ content, details }: ToolResult, { full }: View): string {
  const isNote = (block: Content, index: number) =>
    index > 0 && block.type === "text" && /^\s*\[.*\]$/s.test(block.text);
  return full ? textOf(content) : (shownText(details) ?? textOf(content.filter((block, at) => !isNote(block, at))));
}

function subjectOf(call: Call, effects: Effects, { cwd, full }: View): string {
  const { reads, writes, command, subject, detail } = effects;
  if (subject && command) return [subject.trimEnd(), detail].filter(Boolean).join(" ");
  if (subject && (reads || writes)) return subject.startsWith(`${cwd}/`) ? subject.slice(cwd.length + 1) : subject;
  if ((subject || detail) && !full) return [subject, detail].filter(Boolean).join(" ");
  return Object.keys(call.arguments).length > 0 ? JSON.stringify(call.arguments) : "";
}

/** A long one keeps its end, since the last line of a script is often the one that acts. */
function heading(mark: string, call: Call, note: string, view: View): string[] {
  const { width, full } = view;
  const effects = effectsOf(view.tools, call);
  const title = bold(effects.command === undefined ? plainText(call.name) : "$");
  const own = painted(view, (painter) => painter.call?.(call, { width: width - 2, full }))?.join("\n");
  const subject = subjectOf(call, effects, view).trimEnd();
  const reach = width * ROWS.command;
  const ends = full || subject.length <= 2 * reach ? subject : `${subject.slice(0, reach)}\n${subject.slice(-reach)}`;
  const text = own ?? [title, visibleText(ends)].filter(Boolean).join(" ");
  const rows = hang(`${mark} `, text, width);
  const cut = [...rows.slice(0, ROWS.command - 2), ...leftOut("…", view).map(indented), rows.at(-1) ?? ""];
  const shown = full || own || rows.length <= ROWS.command ? rows : cut;
  const last = `${shown.at(-1)}${note && `  ${note}`}`;
  return widthOf(last) <= width ? shown.with(-1, last) : [...shown, indented(note)];
}

function body(call: Call, result: ToolResult, diff: unknown, view: View): string[] {
  const { reads, writes, command, waits } = effectsOf(view.tools, call);
  if (typeof diff === "string" && !result.isError) {
    // The first line is a hunk header, which takes no row.
    const { kept, note } = shorten(diff.trimEnd().split("\n"), 1 + (reads ? ROWS.edit : ROWS.write), view);
    return diff ? [...diffLines(kept.join("\n"), view.width - 2), ...note] : [];
  }
  if (reads?.length && !writes && !result.isError && !view.full) return [];
  if (command !== undefined || waits) return outputLines(textFor(result, view), "tail", view);
  return outputLines(textFor(result, view), "head", view, result.isError ? red : dim);
}

/** A head is wrapped, since it is most often a sentence. A tail is clipped, so that a live one keeps its height. */
function outputLines(text: string, part: "head" | "tail", view: View, style: Style = dim): string[] {
  if (!text.trim()) return [];
  const width = view.width - 2;
  const lines = text.trimEnd().split("\n");
  const clean = (line: string): string => style(expandTabs(plainText(line)));
  if (view.full || part === "head") {
    const { kept, note } = shorten(lines, ROWS.output, view);
    return [...kept.flatMap((line) => wrap(clean(line), width)), ...note];
  }
  const kept = lines.slice(-ROWS.output).map((line) => clean(line.slice(0, width * ROWS.line)));
  const hidden = lines.length - kept.length;
  const rows = kept.map((line) => clip(line, width));
  if (hidden > 0) return [...leftOut(`… ${plural(hidden, "earlier line")}`, view), ...rows];
  return view.expandHint && kept.some((line) => widthOf(line) > width) ? [...rows, ...leftOut("…", view)] : rows;
}

/** The first `count` lines, each within `rowsPerLine`, and a note if that is not all. */
export function shorten(lines: string[], count: number, view: View, rowsPerLine = ROWS.line) {
  if (view.full) return { kept: lines, note: [] };
  const limit = view.width * rowsPerLine;
  const kept = lines
    .slice(0, count)
    .map((line) => (line.length > limit ? `${line.slice(0, limit).toWellFormed()}…` : line));
  const hidden = lines.length - kept.length;
  if (hidden > 0) return { kept, note: leftOut(`… ${plural(hidden, "more line")}`, view) };
  return { kept, note: view.expandHint && kept.some((line) => line.length > limit) ? leftOut("…", view) : [] };
}

export function leftOut(what: string, { expandHint, width }: View): string[] {
  return wrap(dim([what, expandHint].filter(Boolean).join(what === "…" ? " " : " · ")), width - 2);
}
