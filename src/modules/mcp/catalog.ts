// The servers' tools, as text for a model that is looking for one.

import { type ToolResult, textResult } from "../../core.ts";
import { plural } from "../../shared/text.ts";
import type { RemoteTool, Server } from "./server.ts";

const WITH_SCHEMA = 5;
const IN_BRIEF = 20;
const NAMES_ONLY_ABOVE = 50;
const SUMMARY_LENGTH = 100;
const INSTRUCTIONS_LENGTH = 1000;

export function toolsOf(servers: Server[]): RemoteTool[] {
  return servers.flatMap((server) => server.tools ?? []);
}

export function inBrief({ id, description }: RemoteTool): string {
  const [firstLine = ""] = `${description ?? ""}`.trim().split("\n", 1);
  return `${id}: ${firstLine.slice(0, SUMMARY_LENGTH)}`;
}

/** The best matches in full and the next in brief. Without a query or a match, a list of all tools. */
export function searchResult(servers: Server[], query: string): ToolResult {
  const tools = toolsOf(servers);
  const down = servers.flatMap((one) => (one.tools ? [] : `Server ${one.config.name} is unavailable (${one.state}).`));
  const found = rank(tools, query.trim().toLowerCase()).slice(0, WITH_SCHEMA + IN_BRIEF);
  const matches = found.map((tool, index) => (index < WITH_SCHEMA ? inFull(tool) : inBrief(tool)));
  const details = {
    shown: [...down, ...(found.length > 0 ? found : tools).map(inBrief)].slice(0, NAMES_ONLY_ABOVE).join("\n"),
  };
  if (matches.length > 0) return { ...textResult([...down, ...matches].join("\n")), details };

  const count = `There ${tools.length === 1 ? "is" : "are"} ${plural(tools.length, "tool")}.`;
  const heading = `${query ? "Nothing matches. " : ""}${count} Search for one to get its schema.`;
  const list = tools.map((tool) => (tools.length > NAMES_ONLY_ABOVE ? tool.id : inBrief(tool)));
  const advice = servers.flatMap(adviceOf);
  return { ...textResult([...down, heading, ...list, ...advice].join("\n")), details };
}

function adviceOf({ config, connection }: Server): string[] {
  const text = connection?.instructions;
  return text && typeof text === "string" ? [`\n${config.name} says: ${text.slice(0, INSTRUCTIONS_LENGTH)}`] : [];
}

function inFull({ id, description, inputSchema }: RemoteTool): string {
  return `${id}: ${description ?? ""}\nInput schema: ${JSON.stringify(inputSchema)}\n`;
}

/** A word counts more in a name than in a description, and a rare word more than a common one. */
function rank(tools: RemoteTool[], query: string): RemoteTool[] {
  const exact = tools.filter(({ id, name }) => id.toLowerCase() === query || name.toLowerCase() === query);
  if (exact.length > 0) return exact;
  const rows = tools.map((tool) => ({ tool, text: `${tool.id} ${tool.description ?? ""}`.toLowerCase(), score: 0 }));
  for (const word of new Set(query.match(/[\p{L}\p{N}]+/gu))) {
    const stem = word.replace(/(?<=...)s$/, "");
    const hits = rows.filter(({ text }) => text.includes(stem));
    const weight = Math.log(1 + rows.length / hits.length);
    for (const hit of hits) hit.score += hit.tool.id.toLowerCase().includes(stem) ? 3 * weight : weight;
  }
  const matches = rows.filter(({ score }) => score > 0);
  return matches.sort((a, b) => b.score - a.score).map(({ tool }) => tool);
}
