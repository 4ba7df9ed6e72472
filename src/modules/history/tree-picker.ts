// /tree: the session as a graph to search, label and move in.

import type { Pith } from "../../core.ts";
import { askForLine, type Item, pick, whileWorking } from "../../shared/picker.ts";
import { setLabel } from "../../shared/session-stats.ts";
import { blue, bold, cyan, dim, magenta } from "../../shared/style.ts";
import { oneLine } from "../../shared/text.ts";
import { moveInTree, offerPrompt } from "./moves.ts";
import { type TreeRow, treeRows } from "./tree.ts";

/** Forks deeper than this are not indented further, which keeps the text in view. */
const MAX_INDENT = 24;
const [ACTIVE_MARK, OTHER_MARK] = [cyan("● "), dim("○ ")];

export async function browseTree(pith: Pith): Promise<void> {
  let withResults = false;
  let initial: string | undefined;
  const { rows, leafId } = treeRows(pith.session, pith.tools.all());
  if (rows.length === 0) throw new Error("This session has no messages yet.");
  for (;;) {
    const chosen = await pick(pith.ui, {
      title: "Session tree",
      items: graph(rows, leafId, withResults),
      initial: initial ?? leafId ?? undefined,
      exact: true,
      actions: { "app.tree.editLabel": "label" },
      switches: { "app.tree.filter.noTools": withResults ? "hide results" : "show results" },
    });
    if (!chosen) return;
    const row = rows.find(({ id }) => id === chosen.value);
    initial = row?.id;
    if (!row) withResults = !withResults;
    else if (chosen.action) await label(pith, row);
    else return row.id === leafId && row.kind !== "user" ? undefined : move(pith, row);
  }
}

/** Depth first, indenting only where the conversation forks. A loop, since a branch may be of any depth. */
function graph(rows: TreeRow[], leafId: string | null, withResults: boolean): Item[] {
  const children = Map.groupBy(rows, (row) => row.parentId);
  const below = (id: string | null, indent: string): { row: TreeRow; lead: string; indent: string }[] =>
    (children.get(id) ?? []).map((row, index, { length }) => {
      if (length === 1) return { row, lead: indent, indent };
      const [lead, more] = index === length - 1 ? ["└─ ", "   "] : ["├─ ", "│  "];
      return { row, lead: indent + lead, indent: (indent + more).slice(-MAX_INDENT) };
    });
  const items: Item[] = [];
  const stack = below(null, "").reverse();
  for (let next = stack.pop(); next; next = stack.pop()) {
    const { row, lead, indent } = next;
    const isPlainResult = row.kind === "toolResult" && !row.label && row.id !== leafId && lead === indent;
    const prefix = (lead && dim(lead)) + (row.active ? ACTIVE_MARK : OTHER_MARK);
    if (withResults || !isPlainResult) items.push({ value: row.id, prefix, label: labelOf(row, leafId) });
    for (const child of below(row.id, indent).reverse()) stack.push(child);
  }
  return items;
}

function labelOf({ id, kind, preview, label }: TreeRow, leafId: string | null): string {
  const text = kind === "user" ? bold(`you: ${preview}`) : kind === "assistant" ? preview : dim(preview);
  return `${id === leafId ? blue("(here) ") : ""}${label ? magenta(`[${oneLine(label)}] `) : ""}${text}`;
}

async function label(pith: Pith, row: TreeRow): Promise<void> {
  const text = pith.mask(await askForLine(pith.ui, `Label\n${row.preview}`, row.label));
  if (text === undefined) return;
  setLabel(pith.session, row.id, text);
  row.label = oneLine(text) || undefined;
}

async function move(pith: Pith, row: TreeRow): Promise<void> {
  const { ui } = pith;
  const [plain, withSummary] = ["Just move", "Move, and bring a summary of what is left behind"];
  const answer = await ui.select("Move here? Nothing is deleted.", [plain, withSummary], { message: row.preview });
  if (!answer) return;
  const summarize = answer === withSummary;
  offerPrompt(pith, await whileWorking(ui, summarize ? "Summarising" : "Moving", moveInTree(pith, row.id, summarize)));
}
