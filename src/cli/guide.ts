// `pith guide`: the manual and the types for extensions, from inside the executable, so that pith can extend itself.

import configuration from "../../docs/configuration.md" with { type: "text" };
import manual from "../../docs/extensions.md" with { type: "text" };
import agentTypes from "../agent/types.ts" with { type: "text" };
import events from "../extensions/events.ts" with { type: "text" };
import types from "../extensions/types.ts" with { type: "text" };
import { writeOut } from "../io/stdio.ts";
import modelTypes from "../model/types.ts" with { type: "text" };

const fenced = (source: string): string => `\`\`\`ts\n${source.replace(/^import .*\n/gm, "")}\`\`\`\n`;

const PARTS = new Map([
  ["extensions", manual],
  ["types", `# Extension types\n\n${fenced(types)}\n${fenced(events)}`],
  ["messages", `# Messages, tools and agent events\n\n${fenced(modelTypes)}\n${fenced(agentTypes)}`],
  ["configuration", configuration],
]);

export async function guide(args: string[]): Promise<number> {
  const parts = (args.length > 0 ? args : ["extensions", "types"]).map((name) => PARTS.get(name));
  if (parts.includes(undefined)) throw new Error(`Usage: pith guide [${[...PARTS.keys()].join(" | ")}]`);
  writeOut(parts.join("\n"));
  if (args.length === 0)
    writeOut("\nMore: `pith guide messages` (the types used above), `pith guide configuration` (settings, skills).\n");
  return 0;
}
