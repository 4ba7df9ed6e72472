// Words the outcome of a stage's checks for the learner.

import colors from "picocolors";
import type { Outcome } from "./check.ts";

const LABEL_WIDTH = 12;
const MAX_LINES = 30;
const MAX_LINE_LENGTH = 400;

/**
 * A renderer's output, when it is printed to debug it, must not move this terminal's cursor. Unicode's line and
 * paragraph separators are spelled out too, since they would look like a line end or like nothing.
 */
function visible(line: string): string {
  const escaped = (character: string) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
  const shown = line
    .replaceAll("\t", "\\t")
    .replaceAll("\r", "\\r")
    .replace(/[\p{Cc}\p{Zl}\p{Zp}]/gu, escaped);
  return shown.length > MAX_LINE_LENGTH ? `${shown.slice(0, MAX_LINE_LENGTH)}…` : shown;
}

function field(label: string, text: string | undefined): string[] {
  if (!text) return [];
  const width = Math.max((process.stdout.columns || Infinity) - LABEL_WIDTH, 20);
  const lines = text.split("\n");
  if (lines.length > MAX_LINES) lines.splice(MAX_LINES, Infinity, `… and ${lines.length - MAX_LINES} more lines`);
  return lines
    .map(visible)
    .flatMap((line) => (line.length > width ? Bun.wrapAnsi(line, width, { hard: true }).split("\n") : [line]))
    .map((line, index) => colors.bold((index === 0 ? `  ${label}` : "").padEnd(LABEL_WIDTH)) + line);
}

export function report({ titles, total, given, printed, failure }: Outcome): string {
  const passed = (failure ? titles.slice(0, -1) : titles).map((title) => `  ${colors.green("ok")}  ${title}`);
  if (!failure) return passed.join("\n");
  return [
    ...passed,
    "",
    colors.bold(`Next, check ${titles.length} of ${total}: ${titles.at(-1)}`),
    "",
    ...field("Given", given),
    ...field("Problem", failure.problem),
    ...field("Expected", failure.expected),
    ...field("Got", failure.got),
    ...field("Printed", printed.join("\n")),
    ...field("Hint", failure.hint),
  ].join("\n");
}
