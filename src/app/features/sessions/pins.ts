// `/pin TEXT` keeps a text in the context through every compaction. `/pin` alone shows the pins and removes one.

import { notice } from "../../../agent/messages.ts";
import { budgetFor, estimateTokens } from "../../../model/budget.ts";
import { PINS } from "../../../session/entries.ts";
import { oneLine } from "../../../text/excerpt.ts";
import type { Core } from "../../core.ts";
import type { SlashCommand } from "../../feature.ts";

export function pinCommand(core: Core): SlashCommand {
  /** The entry is for later checkpoints; until the next one, the model knows from the message. */
  async function save(pins: string[], news: string): Promise<void> {
    core.session.append({ type: "custom", customType: PINS, data: pins });
    await core.tell(notice("pin", news));
  }

  async function pin(text: string): Promise<void> {
    const pins = [...new Set([...core.session.pins, text])];
    const [tokens, limit] = [estimateTokens(pins.join("\n")), budgetFor(core.agent.state.model).keptTail];
    if (tokens > limit) {
      throw new Error(`The pins would take about ${tokens} tokens, and this model has room for ${limit}. Pin less.`);
    }
    await save(pins, `Pinned by the user, always in force: ${text}`);
  }

  async function review(): Promise<void> {
    const { pins } = core.session;
    if (pins.length === 0) return core.ui.notify("Nothing is pinned. /pin TEXT keeps a text through every compaction.");
    const options = pins.map((text, index) => `${index + 1}. ${oneLine(text)}`);
    if (!core.ui.available) return core.ui.notify(options.join("\n"));
    const chosen = pins[options.indexOf((await core.ui.select("Remove a pin", options)) ?? "")];
    if (chosen === undefined) return;
    await save(
      core.session.pins.filter((text) => text !== chosen),
      `The user removed this pin, so it no longer applies: ${chosen}`,
    );
  }

  return {
    name: "pin",
    description: "Keep a text through every compaction, or remove a pin",
    run: (text) => (text ? pin(text) : review()),
  };
}
