// The line under the editor: folder, branch, model, thinking level, context used, cache hits and cost.

import { oneLine } from "../../../core/io/text.ts";
import { widthOf } from "../../../core/renderer/renderer.ts";
import { dollars, shortCount, shortPath } from "../../../shared/format.ts";
import { dim, red, yellow } from "../../../shared/style.ts";
import type { Status } from "../status.ts";

export function footerLines(status: Status, width: number): string[] {
  const { pith, session, totals, extras } = status;
  const { input = 0, cacheRead = 0, cacheWrite = 0, cost = 0 } = totals ?? {};
  const model = session && pith.model;
  const parts = [
    oneLine(shortPath(pith.place.cwd, pith.place.userHome)) + (session?.branch ? ` (${oneLine(session.branch)})` : ""),
    session?.name && oneLine(session.name),
    session && oneLine(model ? model.id : "no model"),
    model?.reasoning && `thinking ${pith.agent.state.thinkingLevel}`,
  ].flatMap((part) => (part ? dim(part) : []));
  if (model) parts.push(contextUsed(session.contextTokens, model.contextWindow));
  if (cacheRead > 0) parts.push(dim(`${Math.floor((100 * cacheRead) / (input + cacheRead + cacheWrite))}% cached`));
  if (cost) parts.push(dim(dollars(cost)));
  return pack([...parts, ...extras.values()], width);
}

function contextUsed(tokens: number, window: number): string {
  const percent = Math.round((100 * tokens) / window);
  return (percent >= 90 ? red : percent >= 70 ? yellow : dim)(`${percent}% of ${shortCount(window)}`);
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
