// The servers' tools, as text for a model that is looking for one.

import type { RemoteTool, Server } from "./server.ts";

const WITH_SCHEMA = 5;
const WITHOUT_SCHEMA = 20;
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

export function describeTool({ id, tool }: Offer, detail: "name" | "brief" | "full"): string {
  const description = String(tool.description ?? "").trim();
  if (detail === "name") return id;
  if (detail === "brief") return `${id}: ${description.split("\n", 1).join("").slice(0, SUMMARY_LENGTH)}`;
  return `${id}: ${description}\nInput schema: ${JSON.stringify(tool.inputSchema, withoutDialect)}\n`;
}

/** The best matches in full and the next in brief. Without a query, or a match, all tools as briefly as `room` demands. */
export function searchText(servers: Server[], query: string, room: number): string {
  const offers = offersOf(servers);
  const down = servers
    .filter(({ tools }) => !tools)
    .map(({ config, state }) => `Server ${config.name} is unavailable (${state}).`);
  const found = rank(offers, query.trim().toLowerCase());
  if (found.length > 0) {
    const shown = found.slice(0, WITH_SCHEMA + WITHOUT_SCHEMA);
    const lines = shown.map((offer, index) => describeTool(offer, index < WITH_SCHEMA ? "full" : "brief"));
    const more = found.length > shown.length ? [`${found.length - shown.length} more tools match less well.`] : [];
    return [...down, ...lines, ...more].join("\n");
  }
  const advice = servers.flatMap(({ config, instructions }) => {
    return instructions ? [`\n${config.name} says: ${instructions.slice(0, INSTRUCTIONS_LENGTH)}`] : [];
  });
  const heading = `${query ? "Nothing matches. " : ""}There are ${offers.length} tools. Search for one to get its schema.`;
  const listing = (detail: "name" | "brief"): string => {
    return [...down, heading, ...offers.map((offer) => describeTool(offer, detail)), ...advice].join("\n");
  };
  const brief = listing("brief");
  return brief.length <= room / 4 ? brief : listing("name");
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

function withoutDialect(key: string, value: unknown): unknown {
  return key === "$schema" ? undefined : value;
}
