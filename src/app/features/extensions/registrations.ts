// What the extensions registered, as the orchestrator's own tools, slash commands and shortcuts.

import type { Tool, ToolResult } from "../../../agent/types.ts";
import { checkedResult } from "../../../extensions/content.ts";
import type { Extension } from "../../../extensions/extension.ts";
import type { Runner } from "../../../extensions/runner.ts";
import type { Completion, ToolDefinition } from "../../../extensions/types.ts";
import type { SlashCommand } from "../../feature.ts";
import type { Host } from "./host.ts";

export type Shortcut = { key: string; description?: string };
type Owned<Item> = { item: Item; extension: Extension };

export class Registrations {
  #host: Host;
  #runner: Runner;
  /** One tool for each definition, because the orchestrator tells a change of tools by identity. */
  #tools = new WeakMap<ToolDefinition, Tool>();

  constructor(host: Host, runner: Runner) {
    this.#host = host;
    this.#runner = runner;
  }

  tools(): Tool[] {
    const registered = [...this.#byName(({ tools }) => tools).values()];
    return registered.map(({ item }) => this.#tools.getOrInsertComputed(item, () => this.#toolFor(item)));
  }

  toolGuidelines(): string {
    const registered = this.#byName(({ tools }) => tools);
    const lines = this.#host.actions.getActiveTools().flatMap((name) => {
      const { promptSnippet, promptGuidelines = [] } = registered.get(name)?.item ?? {};
      return (promptSnippet ? [`${name}: ${promptSnippet}`] : []).concat(promptGuidelines);
    });
    return [...new Set(lines)].map((line) => `- ${line}`).join("\n");
  }

  slashCommands(): SlashCommand[] {
    return [...this.#byName(({ commands }) => commands)].map(([name, { item, extension }]) => ({
      name,
      description: item.description,
      source: "extension",
      sourceInfo: extension.source,
      run: async (args) => {
        await extension.guard(`/${name}`, () => item.handler(args, this.#host.commandContext));
      },
    }));
  }

  async complete(name: string, prefix: string): Promise<Completion[]> {
    const found = this.#byName(({ commands }) => commands).get(name);
    const ask = (): unknown => found?.item.getArgumentCompletions?.(prefix);
    const items = await found?.extension.guard(`completing /${name}`, ask);
    return Array.isArray(items) ? items : [];
  }

  shortcuts(): Shortcut[] {
    const registered = [...this.#byName(({ shortcuts }) => shortcuts)];
    return registered.map(([key, { item }]) => ({ key, description: item.description }));
  }

  /** False when no extension has it. */
  async runShortcut(key: string): Promise<boolean> {
    const found = this.#byName(({ shortcuts }) => shortcuts).get(key.toLowerCase());
    await found?.extension.guard(key, () => found.item.handler(this.#host.context));
    return found !== undefined;
  }

  /** Of two with one name, that of the extension which loaded later. */
  #byName<Item>(registryOf: (extension: Extension) => Map<string, Item>): Map<string, Owned<Item>> {
    const all = new Map<string, Owned<Item>>();
    for (const extension of this.#runner.extensions) {
      for (const [name, item] of registryOf(extension)) all.set(name, { item, extension });
    }
    return all;
  }

  #toolFor(definition: ToolDefinition): Tool {
    const { name, description, parameters, executionMode, prepareArguments } = definition;
    const execute: Tool["execute"] = async (id, args, signal, onUpdate) => {
      const update = (part: ToolResult): void => onUpdate(checkedResult(part));
      return this.#host.fit(checkedResult(await definition.execute(id, args, signal, update, this.#host.context)));
    };
    return { name, description, parameters, executionMode, prepareArguments, execute };
  }
}
