// The two questions that can be asked: choose from a list, or type an answer.

import { fuzzyFilter } from "../../../shared/fuzzy.ts";
import type { Chosen, Item, Menu, Question } from "../../../shared/picker.ts";
import { bold, cyan, dim } from "../../../shared/style.ts";
import type { Component } from "../../../shared/terminal/components.ts";
import { Editor, type EditorOptions } from "../../../shared/terminal/editor.ts";
import type { Keymap } from "../../../shared/terminal/keymap.ts";
import type { Key } from "../../../shared/terminal/keys.ts";
import { pack, wrap } from "../../../shared/terminal/layout.ts";
import { List } from "../../../shared/terminal/list.ts";
import { oneLine } from "../../../shared/text.ts";

export type TextQuestion = Question & EditorOptions;

/** A dialog calls this once, and without an answer when it is cancelled. */
export type Done<Answer> = (answer?: Answer) => void;

const MAX_ROWS = 14;
/** On a screen as low as this, an item's help would push the title out of view. */
const LOW_HEIGHT = 10;
/** A list as short as this shows its search field only once something is typed. */
const SHORT_LIST = 7;

export function heading({ title, message }: Question, width: number): string[] {
  return [...wrap(bold(title), width), ...(message ? wrap(message, width) : [])];
}

export class Picker<Value> implements Component {
  readonly #search: Editor;
  #list: List<Value>;
  #texts: string[] | undefined;

  constructor(
    private readonly menu: Menu<Value>,
    private readonly keymap: Keymap,
    private readonly done: Done<Chosen<Value>>,
  ) {
    this.#search = new Editor(keymap, { singleLine: true, placeholder: "Type to search", initial: menu.query });
    this.#list = this.#matches();
  }

  handleKey(key: Key): void {
    const { actions = {}, switches = {} } = this.menu;
    const { selected } = this.#list;
    const finish = (action?: string) => (): unknown => selected && this.done({ value: selected.value, action });
    const handled = this.keymap.dispatch(key, {
      ...Object.fromEntries(Object.keys(actions).map((action) => [action, finish(action)])),
      ...Object.fromEntries(Object.keys(switches).map((action) => [action, () => this.done({ action })])),
      ...this.#list.handlers,
      "tui.select.confirm": finish(),
      "tui.select.cancel": () => this.done(),
    });
    const query = this.#search.draft.text;
    if (!handled) this.#search.handleKey(key);
    if (this.#search.draft.text !== query) this.#list = this.#matches();
  }

  render(width: number, height: number): string[] {
    const { items, switches, actions } = this.menu;
    const searches = items.length > SHORT_LIST || this.#search.draft.text !== "";
    const top = heading(this.menu, width);
    if (searches) top.push(cyan("┃ ") + this.#search.render(width - 2, 1)[0]);
    const keys = { "tui.select.confirm": "choose", ...switches, ...actions, "tui.select.cancel": "cancel" };
    const bottom = pack([...(searches ? [this.#list.position] : []), ...hints(keys, this.keymap)].map(dim), width);
    if (height > LOW_HEIGHT && items.some(({ help }) => help))
      bottom.unshift("", ...wrap(oneLine(this.#list.selected?.help ?? "", 300), width));
    const rows = this.#list.render(width, Math.max(1, Math.min(MAX_ROWS, height - top.length - bottom.length)));
    return [...top, ...(rows.length > 0 ? rows : [dim("  Nothing matches")]), ...(height > 3 ? bottom : [])];
  }

  #matches(): List<Value> {
    const { items, initial, exact } = this.menu;
    const query = this.#search.draft.text.trim();
    if (query === "") return new List(items, initial);
    const textOf = (item: Item<Value>): string => `${Bun.stripANSI(item.label)} ${item.keywords ?? ""}`;
    if (!exact) return new List(fuzzyFilter(items, query, textOf));
    const words = query.split(/\s+/).map((word) => new RegExp(RegExp.escape(word), "i"));
    this.#texts ??= items.map(textOf);
    return new List(items.filter((_, index) => words.every((word) => word.test(this.#texts?.[index] ?? ""))));
  }
}

export class TextDialog implements Component {
  readonly #editor: Editor;

  constructor(
    private readonly question: TextQuestion,
    private readonly keymap: Keymap,
    private readonly done: Done<string>,
  ) {
    this.#editor = new Editor(keymap, question);
  }

  handleKey(key: Key): void {
    const handled = this.keymap.dispatch(key, {
      "tui.input.submit": () => this.done(this.#editor.draft.value),
      "tui.select.cancel": () => this.done(),
    });
    if (!handled) this.#editor.handleKey(key);
  }

  render(width: number, height: number): string[] {
    const top = heading(this.question, width);
    const newLine: Record<string, string> = this.question.singleLine ? {} : { "tui.input.newLine": "new line" };
    const keys = hints({ "tui.input.submit": "done", ...newLine, "tui.select.cancel": "cancel" }, this.keymap);
    const rows = this.#editor.render(width - 2, Math.max(1, height - top.length - 1));
    return [...top, ...rows.map((row) => cyan("┃ ") + row), dim(keys.join(" · "))];
  }
}

/** Such as `Enter choose`, one for each action. */
export function hints(actions: Record<string, string>, keymap: Keymap): string[] {
  return Object.entries(actions).map(([action, name]) => `${keymap.label(action)} ${name}`);
}
