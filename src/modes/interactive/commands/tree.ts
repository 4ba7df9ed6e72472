// /tree: the session as a graph to search, label and move in.

import type { Result } from "../../../app/features/index.ts";
import type { Item } from "../../../terminal/list.ts";
import { bold, cyan, dim, yellow } from "../../../terminal/style.ts";
import { oneLine } from "../../../text/excerpt.ts";
import type { Client } from "../client.ts";

type Row = Result<{ type: "get_tree_rows" }>["rows"][number];

/** Forks deeper than this are not indented further, which keeps the text in view. */
const DEEPEST_INDENT = 24;

export async function tree(client: Client): Promise<void> {
  const { app, host } = client;
  let withResults = false;
  let initial: string | undefined;
  for (;;) {
    const { rows, leafId } = await app.send({ type: "get_tree_rows" });
    if (rows.length === 0) throw new Error("This session has no messages yet.");
    const chosen = await host.choose({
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
    else if (chosen.action) await label(client, row);
    else return row.id === leafId && row.kind !== "user" ? undefined : move(client, row);
  }
}

/** Depth first, indenting only where the conversation forks. A loop, since a branch may be of any depth. */
function graph(rows: Row[], leafId: string | null, withResults: boolean): Item[] {
  const children = Map.groupBy(rows, (row) => row.parentId);
  const below = (id: string | null, indent: string): { row: Row; lead: string; indent: string }[] =>
    (children.get(id) ?? []).map((row, index, { length }) => {
      if (length === 1) return { row, lead: indent, indent };
      const [lead, more] = index === length - 1 ? ["└─ ", "   "] : ["├─ ", "│  "];
      return { row, lead: indent + lead, indent: (indent + more).slice(-DEEPEST_INDENT) };
    });
  const items: Item[] = [];
  const stack = below(null, "").reverse();
  for (let next = stack.pop(); next; next = stack.pop()) {
    const { row, lead, indent } = next;
    const isPlainResult = row.kind === "toolResult" && !row.label && row.id !== leafId && lead === indent;
    if (withResults || !isPlainResult) {
      items.push({
        value: row.id,
        prefix: dim(lead) + (row.active ? cyan("● ") : dim("○ ")),
        label: labelOf(row, leafId),
      });
    }
    for (const child of below(row.id, indent).reverse()) stack.push(child);
  }
  return items;
}

function labelOf({ id, kind, preview, label }: Row, leafId: string | null): string {
  const text = kind === "user" ? bold(`you: ${preview}`) : kind === "assistant" ? preview : dim(preview);
  return `${id === leafId ? cyan("(here) ") : ""}${label ? yellow(`[${oneLine(label)}] `) : ""}${text}`;
}

async function label({ app, host }: Client, row: Row): Promise<void> {
  const text = await host.ask({ title: "Label", message: dim(row.preview), initial: row.label, singleLine: true });
  if (text !== undefined) await app.send({ type: "set_label", entryId: row.id, label: text });
}

async function move({ app, host, activity }: Client, row: Row): Promise<void> {
  const items = [
    { value: false, label: "Just move" },
    { value: true, label: "Move, and bring a summary of what is left behind" },
  ];
  const chosen = await host.choose({ title: "Move here? Nothing is deleted.", message: dim(row.preview), items });
  if (!chosen) return;
  const moving = app.send({ type: "navigate_tree", entryId: row.id, summarize: chosen.value });
  const { editorText } = await activity.during(chosen.value ? "Summarising" : "Moving", moving);
  if (editorText) host.giveBack(editorText);
}
