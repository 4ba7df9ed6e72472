// A scrolling list with one row selected: the body of a picker and of the completion menu.

import { clip, widthOf } from "../../core.ts";
import type { Item } from "../picker.ts";
import { bold, cyan, dim } from "../style.ts";
import type { Handlers } from "./keymap.ts";
import { pad } from "./layout.ts";

const PAGE = 10;

export class List<Value> {
  #index: number;
  #top = 0;

  readonly handlers: Handlers = {
    "tui.select.up": () => this.#select(this.#index > 0 ? this.#index - 1 : Infinity),
    "tui.select.down": () => this.#select(this.#index < this.items.length - 1 ? this.#index + 1 : 0),
    "tui.select.pageUp": () => this.#select(this.#index - PAGE),
    "tui.select.pageDown": () => this.#select(this.#index + PAGE),
  };

  constructor(
    readonly items: Item<Value>[],
    initial?: Value,
  ) {
    const found = items.findIndex((item) => item.value === initial);
    this.#index = Math.max(0, found);
  }

  get selected(): Item<Value> | undefined {
    return this.items[this.#index];
  }

  /** `3/40`. */
  get position(): string {
    return `${Math.min(this.#index + 1, this.items.length)}/${this.items.length}`;
  }

  render(width: number, height: number): string[] {
    this.#top = Math.max(0, this.#index - height + 1, Math.min(this.#top, this.#index));
    const shown = this.items.slice(this.#top, this.#top + height);
    const widest = (texts: string[]): number => Math.max(0, ...texts.map(widthOf));
    const labels = widest(shown.map(({ prefix = "", label }) => prefix + label));
    const details = widest(shown.map(({ detail }) => (detail ? `  ${detail}` : "")));
    // Details get up to two fifths of the row, and more when the labels leave it.
    const labelWidth = Math.min(labels, width - 2 - Math.min(details, Math.floor(width * 0.4)));
    return shown.map((item) => {
      const isSelected = item === this.selected;
      const label = (item.prefix ?? "") + (isSelected ? bold(item.label) : item.label);
      const row = item.detail ? `${pad(clip(label, labelWidth), labelWidth)}  ${dim(item.detail)}` : label;
      return clip((isSelected ? cyan("❯ ") : "  ") + row, width);
    });
  }

  #select(index: number): void {
    this.#index = Math.max(0, Math.min(index, this.items.length - 1));
  }
}
