// The active branch as Markdown. Whatever could be taken for HTML, or swallow what follows it, goes into a fence.

import { plainText, type Session, type Tool } from "../../../core.ts";
import { labelsOf } from "../../../shared/session-stats.ts";
import { fenced } from "../../../shared/text.ts";
import { cardFor, MARK, overview, type Part } from "./cards.ts";

export function* markdownExport(session: Session, tools: Tool[] = []): Generator<string> {
  const { title, facts } = overview(session);
  const labels = labelsOf(session);
  yield `${MARK}\n\n# ${escaped(title)}\n\n${facts.map((fact) => `- ${escaped(fact)}\n`).join("")}\n`;
  for (const entry of session.branch()) {
    const card = cardFor(entry, tools);
    if (!card) continue;
    const label = labels.get(entry.id);
    yield `${card.kind === "tool" ? "###" : "##"} ${escaped(label ? `${card.title} (${label})` : card.title)}\n\n`;
    if (card.note) yield `*${escaped(card.note)}*\n\n`;
    for (const part of card.parts) yield `${renderPart(part)}\n\n`;
  }
}

function renderPart(part: Part): string {
  if (part.kind === "image") return "*(image)*";
  const text = plainText(part.text);
  const title = part.title ? `**${escaped(part.title)}**\n\n` : "";
  const isProse = part.kind === "markdown" || part.kind === "text";
  return title + (isProse && isHarmless(text) ? text : fenced(text, part.kind === "diff" ? "diff" : "text"));
}

/** Asks the parser: no raw HTML, no image to fetch, no link but to the web, and no block left open. */
function isHarmless(text: string): boolean {
  const probe = `${text}\n\n---`;
  const html = Bun.markdown.html(probe);
  if (html !== Bun.markdown.html(probe, { noHtmlBlocks: true, noHtmlSpans: true })) return false;
  return /<hr ?\/?>\n$/.test(html) && !/<img |<a href="(?!https?:)/.test(html);
}

function escaped(text: string): string {
  return plainText(String(text))
    .replace(/\s+/g, " ")
    .replace(/[\\`*_[\]<>&#~]/g, "\\$&");
}
