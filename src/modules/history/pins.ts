// `/pin TEXT` keeps a text in the context through every compaction. `/pin` alone shows the pins and removes one.

import type { Pith } from "../../core.ts";
import { budgetFor, carriedSoFar, estimateTokens, fitQuotes, notice, PINS, renderSummary } from "../../core.ts";
import { maskTyped } from "../../shared/secrets.ts";
import { oneLine } from "../../shared/text.ts";

const RESTATED = "pith.restated";

export async function pin(pith: Pith, typed: string): Promise<void> {
  const text = await maskTyped(pith, typed);
  const pins = [...new Set([...pith.session.pins, text])];
  const [tokens, limit] = [estimateTokens(pins.join("\n")), budgetFor(pith.agent.state.model).keptTail];
  if (tokens > limit)
    throw new Error(`The pins would take about ${tokens} tokens, and this model has room for ${limit}. Pin less.`);
  await save(pith, pins, `Pinned by the user, always in force: ${text}`, `Pinned: ${text}`);
}

export async function reviewPins(pith: Pith): Promise<void> {
  const { ui } = pith;
  const { pins } = pith.session;
  if (pins.length === 0) return ui.notify("Nothing is pinned. /pin TEXT keeps a text through every compaction.");
  const options = pins.map((text, index) => `${index + 1}. ${oneLine(text)}`);
  if (!ui.available) return ui.notify(options.join("\n"));
  const chosen = pins[options.indexOf((await ui.select("Remove a pin", options)) ?? "")];
  if (chosen === undefined) return;
  const rest = pith.session.pins.filter((text) => text !== chosen);
  await save(pith, rest, `The user removed this pin, so it no longer applies: ${chosen}`, `Unpinned: ${chosen}`);
}

/**
 * When Pi compacts a session that pith began, it drops the pins and the user's words, so they are told again here.
 * Finding them takes a long read, which is why a session that Pi began is left until pith's next compaction.
 */
export async function restateAfterPiCompaction(pith: Pith): Promise<void> {
  const { session } = pith;
  const latest = session.recent.findLast(
    (entry) => entry.type === "compaction" || (entry.type === "custom_message" && entry.customType === RESTATED),
  );
  if (!session.header.pithVersion || latest?.type !== "compaction" || latest.details?.quotes) return;
  const quotes = fitQuotes(carriedSoFar(session).quotes, budgetFor(pith.agent.state.model).userWords / 2);
  const text = renderSummary({ narrative: "", quotes, readFiles: [], modifiedFiles: [] }, session.pins, 0).trim();
  if (text) await pith.tell(notice(RESTATED, text, false));
}

/** Later checkpoints take the pins from the entry. Until the next checkpoint, the message tells the model. */
async function save(pith: Pith, pins: string[], message: string, shown: string): Promise<void> {
  pith.session.append({ type: "custom", customType: PINS, data: pins });
  await pith.tell({ ...notice("pin", message), details: { shown } });
}
