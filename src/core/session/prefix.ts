// The system prompt and the tools that begin every request. They are stored as system messages, each patching the last.

import { specOf, textOf } from "../model/messages.ts";
import type { ToolSpec } from "../model/types.ts";
import type { Entry, SystemMessage } from "./entries.ts";

export interface Prefix {
  sections: Record<string, string>;
  tools: ToolSpec[];
}

/** The prefix in force after an entry. */
export function prefixAfter(prefix: Prefix | undefined, entry: Entry): Prefix | undefined {
  if (entry.type === "compaction" && entry.systemMessage) return patch(undefined, entry.systemMessage);
  return entry.type === "message" && entry.message.role === "system" ? patch(prefix, entry.message) : prefix;
}

/** Names every section and tool, changed or not, so that their order is stored too. */
export function systemMessageFor(prefix: Prefix, old?: Prefix): SystemMessage {
  const goneSections = Object.keys(old?.sections ?? {}).filter((name) => !Object.hasOwn(prefix.sections, name));
  const goneTools = old?.tools.filter(({ name }) => !prefix.tools.some((tool) => tool.name === name)) ?? [];
  return {
    role: "system",
    content: "",
    sections: { ...prefix.sections, ...Object.fromEntries(goneSections.map((name) => [name, null])) },
    toolsAdded: prefix.tools.map(specOf),
    toolsRemoved: goneTools.length > 0 ? goneTools.map(({ name }) => ({ name })) : undefined,
    timestamp: Date.now(),
  };
}

function patch(old: Prefix | undefined, message: SystemMessage): Prefix {
  const sections = { ...old?.sections };
  const added = textOf(message.content ?? "");
  if (added) sections.instructions = [sections.instructions, added].filter(Boolean).join("\n\n");
  for (const [name, text] of Object.entries(message.sections ?? {})) {
    delete sections[name];
    if (typeof text === "string") sections[name] = text;
  }
  const { toolsAdded = [], toolsRemoved = [] } = message;
  const named = new Set([...toolsAdded, ...toolsRemoved].map((tool) => tool.name));
  return { sections, tools: [...(old?.tools ?? []).filter((tool) => !named.has(tool.name)), ...toolsAdded] };
}
