// The line under the editor: folder, branch, model, thinking level, context used, cache hits and cost.

import { widthOf } from "../../../terminal/layout.ts";
import { dim, red, yellow } from "../../../terminal/style.ts";
import { oneLine } from "../../../text/excerpt.ts";
import type { Status } from "../status.ts";
import { compact, dollars } from "./format.ts";

export function footerLines(status: Status, width: number): string[] {
  const { folder, branch, state, stats, extras } = status;
  const { input = 0, cacheRead = 0, cacheWrite = 0 } = stats?.tokens ?? {};
  const model = state?.model;
  const parts = [
    oneLine(folder) + (branch ? ` (${oneLine(branch)})` : ""),
    state?.sessionName && oneLine(state.sessionName),
    state && oneLine(model ? model.id : "no model"),
    model?.reasoning && `thinking ${state?.thinkingLevel}`,
  ].flatMap((part) => (part ? dim(part) : []));
  if (model && stats?.contextUsage) parts.push(contextUsed(stats.contextUsage.tokens, model.contextWindow));
  if (cacheRead > 0) parts.push(dim(`${Math.floor((100 * cacheRead) / (input + cacheRead + cacheWrite))}% cached`));
  if (stats?.cost) parts.push(dim(dollars(stats.cost)));
  return pack([...parts, ...extras.values()], width);
}

function contextUsed(tokens: number, window: number): string {
  const percent = Math.round((100 * tokens) / window);
  return (percent >= 90 ? red : percent >= 70 ? yellow : dim)(`${percent}% of ${compact(window)}`);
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
