// `pith guide`: the manual and the types for extensions, from inside the executable, so that pith can extend itself.

import customise from "../../../docs/customise.md" with { type: "text" };
import configuration from "../../../docs/reference/configuration.md" with { type: "text" };
import reference from "../../../docs/reference/extensions.md" with { type: "text" };
import firstExtension from "../../../docs/write-an-extension.md" with { type: "text" };
import agentTypes from "../../core/agent/types.ts" with { type: "text" };
import events from "../../core/app/events.ts" with { type: "text" };
import hooks from "../../core/app/hooks.ts" with { type: "text" };
import registry from "../../core/app/registry.ts" with { type: "text" };
import runtime from "../../core/app/runtime.ts" with { type: "text" };
import modelTypes from "../../core/model/types.ts" with { type: "text" };
import { writeOut } from "../../core.ts";
import types from "../../shared/extension-api.ts" with { type: "text" };
import { parseFlags } from "../../shared/usage.ts";

const fenced = (source: string): string => `\`\`\`ts\n${source.replace(/^import [^;]*;\n/gm, "")}\`\`\`\n`;

const PARTS = new Map([
  ["extensions", `${firstExtension}\n${reference}`],
  ["types", `# Extension types\n\n${fenced(types)}\n${fenced(hooks)}`],
  ["core", `# What a module can do, and so an extension\n\n${[registry, runtime, events].map(fenced).join("\n")}`],
  ["messages", `# Messages, tools and agent events\n\n${fenced(modelTypes)}\n${fenced(agentTypes)}`],
  ["configuration", `${customise}\n${configuration}`],
]);

export async function guide(args: string[]): Promise<number> {
  const usage = `Usage: pith guide [${[...PARTS.keys()].join(" | ")}]`;
  const names = parseFlags(args, {}, usage).positionals;
  const parts = (names.length > 0 ? names : ["extensions", "types"]).map((name) => PARTS.get(name));
  if (parts.includes(undefined)) throw new Error(usage);
  writeOut(parts.join("\n"));
  const more =
    "`pith guide messages` (the types used above), `core` (flags, settings, wrappers), `configuration` (skills)";
  if (args.length === 0) writeOut(`\nMore: ${more}.\n`);
  return 0;
}
