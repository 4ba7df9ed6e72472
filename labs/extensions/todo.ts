// A to-do list that follows branches. Each result of the tool carries the whole list in its `details`,
// so the list at any point of the session is the last such result on the way there.

import { type Static, Type } from "@sinclair/typebox";
import type { ExtensionAPI, ExtensionContext } from "../../src/index.ts";

const Item = Type.Object({ text: Type.String(), done: Type.Boolean() });
type Item = Static<typeof Item>;

export default function (pi: ExtensionAPI): void {
  let items: Item[] = [];

  function use(list: Item[], ctx: ExtensionContext): void {
    items = list;
    ctx.ui.setWidget("todo", items.some((item) => !item.done) ? lines(items) : undefined);
  }

  pi.on("session_start", (_event, ctx) => use(listOnBranch(ctx), ctx));
  pi.on("session_tree", (_event, ctx) => use(listOnBranch(ctx), ctx));

  pi.registerTool({
    name: "todo",
    description:
      "Keep a to-do list for a task with several steps. Send the whole list to change it, or nothing to read it.",
    parameters: Type.Object({ items: Type.Optional(Type.Array(Item)) }),
    execute(_id, args, _signal, _onUpdate, ctx) {
      use(args.items ?? items, ctx);
      return { content: [{ type: "text", text: describe(items) }], details: { items } };
    },
  });

  pi.registerCommand("todos", {
    description: "Show the to-do list",
    handler: (_args, ctx) => ctx.ui.notify(describe(items)),
  });
}

function listOnBranch(ctx: ExtensionContext): Item[] {
  for (const entry of ctx.sessionManager.getBranch().reverse()) {
    if (entry.type !== "message" || entry.message.role !== "toolResult" || entry.message.toolName !== "todo") continue;
    const details = entry.message.details as { items?: Item[] } | undefined;
    if (details?.items) return details.items;
  }
  return [];
}

function lines(items: Item[]): string[] {
  return items.map(({ text, done }) => `[${done ? "x" : " "}] ${text}`);
}

function describe(items: Item[]): string {
  return lines(items).join("\n") || "The list is empty.";
}
