// The servers' tools, as text for a model that is looking for one.

import type { RemoteTool, Server } from "./server.ts";

const WITH_SCHEMA = 5;
const IN_BRIEF = 20;
const NAMES_ONLY_ABOVE = 50;
const SUMMARY_LENGTH = 100;
const INSTRUCTIONS_LENGTH = 1000;

export interface Offer {
  /** `server/name`. */
  id: string;
  server: Server;
  tool: RemoteTool;
}

export function offersOf(servers: Server[]): Offer[] {
  return servers.flatMap((server) =>
    (server.tools ?? []).map((tool) => ({ id: `${server.config.name}/${tool.name}`, server, tool })),
  );
}

export function inBrief({ id, tool }: Offer): string {
  const [firstLine = ""] = String(tool.description ?? "")
    .trim()
    .split("\n", 1);
  return `${id}: ${firstLine.slice(0, SUMMARY_LENGTH)}`;
}

/** The best matches in full and the next in brief. Without a query or a match, a list of all tools. */
export function searchText(servers: Server[], query: string): string {
  const offers = offersOf(servers);
  const down = servers
    .filter(({ tools }) => !tools)
    .map(({ config, state }) => `Server ${config.name} is unavailable (${state}).`);
  const found = rank(offers, query.trim().toLowerCase()).slice(0, WITH_SCHEMA + IN_BRIEF);
  if (found.length > 0) {
    return [...down, ...found.slice(0, WITH_SCHEMA).map(inFull), ...found.slice(WITH_SCHEMA).map(inBrief)].join("\n");
  }
  const heading = `${query ? "Nothing matches. " : ""}There are ${offers.length} tools. Search for one to get its schema.`;
  const list = offers.map((offer) => (offers.length > NAMES_ONLY_ABOVE ? offer.id : inBrief(offer)));
  const advice = servers.flatMap(({ config, instructions }) => {
    return instructions ? [`\n${config.name} says: ${instructions.slice(0, INSTRUCTIONS_LENGTH)}`] : [];
  });
  return [...down, heading, ...list, ...advice].join("\n");
}

function inFull({ id, tool }: Offer): string {
  return `${id}: ${tool.description ?? ""}\nInput schema: ${JSON.stringify(tool.inputSchema)}\n`;
}

/** A word counts more in a name than in a description, and more the fewer tools have it. */
function rank(offers: Offer[], query: string): Offer[] {
  const exact = offers.filter(({ id, tool }) => [id, tool.name].some((name) => name.toLowerCase() === query));
  if (exact.length > 0) return exact;
  const entries = offers.map((offer) => {
    return { offer, name: offer.id.toLowerCase(), text: String(offer.tool.description ?? "").toLowerCase(), score: 0 };
  });
  for (const word of new Set(query.match(/[\p{L}\p{N}]+/gu))) {
    const stem = word.replace(/(?<=...)s$/, "");
    const hits = entries.filter(({ name, text }) => name.includes(stem) || text.includes(stem));
    const weight = Math.log(1 + entries.length / hits.length);
    for (const hit of hits) hit.score += hit.name.includes(stem) ? 3 * weight : weight;
  }
  return entries
    .filter(({ score }) => score > 0)
    .sort((a, b) => b.score - a.score)
    .map(({ offer }) => offer);
}
