// The system prompt and the tool list, which open every request.
// They stay as the session stored them, across resume too: prompt caches and replayed reasoning depend on it.
// Only a change that the user asked for starts a new prefix; other changes reach the model as news.

import { notice } from "../agent/messages.ts";
import type { Tool } from "../agent/types.ts";
import { specOf } from "../model/messages.ts";
import type { Core } from "./core.ts";

type Sections = Record<string, string>;

/** The one section of a prompt that a feature replaced for a run. */
const REPLACED = "replaced";
/** These come from the command line that began the session, and hold for all of it. */
const SET_AT_START = ["instructions", "addendum"];

export class Prefix {
  #core: Core;
  #renew: boolean | undefined;

  constructor(core: Core) {
    this.#core = core;
  }

  /** The next run takes the system prompt that the files give now. */
  renew(): void {
    this.#renew = true;
  }

  /** The tools that the model gets. */
  tools(): Tool[] {
    const names = this.#core.activeTools;
    return this.#core.allTools().filter((tool) => !names || names.includes(tool.name));
  }

  /** A mistyped name would silently leave the model without that tool. */
  checkToolNames(names: string[]): void {
    const known = this.#core.allTools().map((tool) => tool.name);
    const unknown = names.find((name) => !known.includes(name));
    if (unknown) throw new Error(`There is no tool named "${unknown}". Choose from: ${known.join(", ")}.`);
  }

  /** The system prompt for the next run. */
  propose(): string {
    return render(this.#sections());
  }

  /** Puts the proposed prompt in force, or a feature's replacement for it. */
  adopt(systemPrompt: string): void {
    const proposed = this.#sections();
    const replaced = systemPrompt !== render(proposed);
    this.#renew = false;
    this.#use(replaced ? { [REPLACED]: systemPrompt } : proposed, this.tools());
    if (!replaced) this.#tellChanges(proposed);
  }

  /** Extensions may add and remove tools in the middle of a run. */
  refreshTools(): void {
    const tools = this.tools();
    const known = this.#core.agent.state.tools;
    if (tools.length === known.length && tools.every((tool, index) => tool === known[index])) return;
    this.#use(this.#core.session.prefix?.sections ?? {}, tools);
  }

  #sections(): Sections {
    const { session, options } = this.#core;
    const stored = session.prefix;
    const renew = this.#renew ?? (options.systemPrompt ?? options.appendSystemPrompt) !== undefined;
    if (!stored || renew || REPLACED in stored.sections) return this.#fresh();
    // Other tools start a new prefix anyway, as in a session that another program wrote.
    return same(stored.tools, this.tools().map(specOf)) ? stored.sections : this.#fresh();
  }

  #fresh(): Sections {
    const all = this.#core.features.flatMap((feature) => Object.entries(feature.promptSections?.() ?? {}));
    return Object.fromEntries(all.filter(([, text]) => text));
  }

  #use(sections: Sections, tools: Tool[]): void {
    const { session, agent } = this.#core;
    Object.assign(agent.state, { systemPrompt: render(sections), tools });
    const prefix = { sections, tools: tools.map(specOf) };
    if (session.prefix && same(session.prefix.sections, sections) && same(session.prefix.tools, prefix.tools)) return;
    session.setPrefix(prefix);
    this.#core.syncContext();
  }

  /** Appends what differs between the prompt in force and the files, unless that is the last thing it was told. */
  #tellChanges(inForce: Sections): void {
    const fresh = this.#fresh();
    const changes = Object.keys({ ...inForce, ...fresh })
      .filter((name) => inForce[name] !== fresh[name] && !SET_AT_START.includes(name))
      .map((name) => fresh[name] ?? `The "${name}" part no longer applies.`);
    const told = this.#core.agent.state.messages.findLast(
      (message) => message.role === "custom" && message.customType === "instructions",
    );
    if (changes.length === 0 && !told) return;
    const text = changes.length
      ? `Parts of your instructions have changed. They now read:\n\n${changes.join("\n\n")}`
      : "Your instructions are again as the system prompt gives them.";
    if (told?.role !== "custom" || told.content !== text) void this.#core.tell(notice("instructions", text, false));
  }
}

function render(sections: Sections): string {
  return Object.values(sections).join("\n\n");
}

/** Equal as a request would carry them, order included. */
function same(a: unknown, b: unknown): boolean {
  return JSON.stringify(a) === JSON.stringify(b);
}
