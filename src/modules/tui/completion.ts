// The menu under the editor, for `/commands`, their arguments and `@files`.

import type { Pith } from "../../core.ts";
import { fuzzyFilter } from "../../shared/fuzzy.ts";
import type { Item } from "../../shared/picker.ts";
import type { Draft } from "../../shared/terminal/draft.ts";
import type { Key } from "../../shared/terminal/keys.ts";
import { List } from "../../shared/terminal/list.ts";
import { oneLine } from "../../shared/text.ts";
import type { Client } from "./client.ts";
import type { FileIndex } from "./file-index.ts";
import { mentionOf, unquoted } from "./mentions.ts";

interface Suggestions {
  kind: "command" | "argument" | "file";
  /** An item's value replaces the text from here to the caret. */
  start: number;
  list: List<string>;
}

const MENTION = /(?<=^|\s)@("[^"\n]*|'[^'\n]*|(?!['"])(?:\\.|[^\s"\\])*)$/;

export class Completion {
  menu: Suggestions | undefined;
  /** False while the menu still shows the matches for earlier text. */
  #isCurrent = true;
  #search = new AbortController();
  #files: Promise<FileIndex> | undefined;

  constructor(
    private readonly draft: Draft,
    private readonly client: Client,
  ) {}

  /** Call after each edit. */
  update(): void {
    const { text, caret } = this.draft;
    const before = text.slice(Math.max(0, caret - 300), caret);
    const mention = MENTION.exec(before);
    const [whole, name = "", argument] = (caret === before.length && /^\/(\S*)(?: (.*))?$/.exec(before)) || [];
    const previous = this.menu;
    const files = this.#files;
    this.close();
    const { signal } = this.#search;
    if (mention) {
      this.menu = previous?.kind === "file" ? previous : undefined;
      this.#files = files;
      this.#findFiles(unquoted(mention[1] ?? ""), caret - mention[0].length, signal).catch(() => {});
    } else if (argument !== undefined) this.#findArguments(name, argument, signal).catch(() => {});
    else if (whole) this.#show("command", 0, commandItems(this.client.pith, name));
  }

  /** The paths are dropped too, so the next mention sees the files as they are by then. */
  close(): void {
    this.#search.abort();
    this.#search = new AbortController();
    this.menu = this.#files = undefined;
  }

  /** Offer each key to the menu first. False when the menu does not take the key. */
  handleKey(key: Key): boolean {
    if (!this.menu) return false;
    const { kind, list } = this.menu;
    return this.client.keymap.dispatch(key, {
      ...list.handlers,
      "tui.input.tab": () => void this.#accept(),
      "app.interrupt": () => this.close(),
      // Declining leaves the key to send the draft: a chosen command runs at once.
      "tui.select.confirm": () => this.#isCurrent && kind !== "argument" && this.#accept() && kind === "file",
    });
  }

  /** False when there is nothing to add, as the selected item is what was typed. */
  #accept(): boolean {
    const value = this.menu?.list.selected?.value;
    if (!this.menu || value === undefined) return false;
    const typed = this.draft.text.slice(this.menu.start, this.draft.caret);
    this.draft.replace(this.menu.start, this.draft.caret, value);
    this.update();
    return typed !== value.trimEnd();
  }

  async #findFiles(query: string, start: number, signal: AbortSignal): Promise<void> {
    this.#isCurrent = false;
    this.#files ??= import("./file-index.ts").then(({ FileIndex }) => new FileIndex(this.client.pith.options.cwd));
    const index = await this.#files;
    // Once with the paths that are known so far, and again if more were still to come.
    for (let isLast = false; !isLast && !signal.aborted; await index.complete) {
      isLast = Bun.peek.status(index.complete) !== "pending";
      const paths = await index.search(query, signal);
      if (!signal.aborted) this.#show("file", start, paths.map(fileItem));
    }
  }

  async #findArguments(name: string, prefix: string, signal: AbortSignal): Promise<void> {
    const items = (await this.client.pith.prompts.commands().get(name)?.getArgumentCompletions?.(prefix)) ?? [];
    const choices = items.map(({ value, label }) => ({ value, label: oneLine(label ?? value) }));
    if (!signal.aborted) this.#show("argument", name.length + 2, choices);
  }

  #show(kind: Suggestions["kind"], start: number, items: Item[]): void {
    const selected = this.#isCurrent ? this.menu?.list.selected?.value : undefined;
    this.menu = items.length > 0 ? { kind, start, list: new List(items, selected) } : undefined;
    this.#isCurrent = true;
    this.client.output.redraw();
  }
}

function commandItems(pith: Pith, typed: string): Item[] {
  return fuzzyFilter([...pith.prompts.commands()], typed, ([name]) => name).map(([name, { description = "" }]) => ({
    value: `/${name} `,
    label: `/${oneLine(name)}`,
    detail: oneLine(description),
  }));
}

function fileItem(path: string): Item {
  return { value: mentionOf(path), label: oneLine(path) };
}
