// Pi's common components, on pith's own layout, markdown, list and editor. pith's styles take the place of their themes.

import type { Component } from "../../shared/extension-api.ts";
import { dim } from "../../shared/style.ts";
import { Editor as OwnEditor } from "../../shared/terminal/editor.ts";
import { keyOf } from "../../shared/terminal/foreign.ts";
import { wrap } from "../../shared/terminal/layout.ts";
import { List } from "../../shared/terminal/list.ts";
import { renderMarkdown } from "../../shared/terminal/markdown/stream.ts";
import { COSMETIC_METHODS, hints, keybindings, keymap } from "./theme.ts";

type Choice = { value: string; label: string; description?: string };
type Setting = { id: string; label: string; currentValue: string; values?: string[] };

export class Container implements Component {
  children: Component[] = [];
  addChild(child: Component): void {
    this.children.push(child);
  }
  clear(): void {
    this.children = [];
  }
  removeChild(child: Component): void {
    this.children = this.children.filter((other) => other !== child);
  }
  invalidate(): void {
    for (const child of this.children) child.invalidate?.();
  }
  render(width: number): string[] {
    return this.children.flatMap((child) => child.render(width));
  }
}

for (const name of COSMETIC_METHODS) Object.assign(Container.prototype, { [name]: () => {} });

/** Padding above and below only gives a background room, so it is left out with the background. */
export class Box extends Container {
  constructor(private readonly paddingX = 1) {
    super();
  }
  override render(width: number): string[] {
    return super.render(Math.max(1, width - 2 * this.paddingX)).map((line) => " ".repeat(this.paddingX) + line);
  }
}

export class Text extends Box {
  constructor(text = "", paddingX = 1) {
    super(paddingX);
    this.setText(text);
  }
  setText(text: string): void {
    this.children = text.trim() ? [{ render: (width) => wrap(text, width) }] : [];
  }
}

/** It wraps where Pi's cuts. */
export class TruncatedText extends Text {}

export class Markdown extends Text {
  override setText(text: string): void {
    this.children = [{ render: (width) => renderMarkdown(text, width).flatMap((line) => wrap(line, width)) }];
  }
}

export class Spacer implements Component {
  constructor(private readonly lines = 1) {}
  invalidate(): void {}
  render = (): string[] => Array(this.lines).fill("");
}

export class DynamicBorder implements Component {
  constructor(private readonly colour: (text: string) => string = dim) {}
  invalidate(): void {}
  render = (width: number): string[] => [this.colour("─".repeat(width))];
}

export class BorderedLoader extends Text {
  readonly #controller = new AbortController();
  readonly signal = this.#controller.signal;
  onAbort?: () => void;
  constructor(_tui: unknown, _theme: unknown, message: string) {
    super(`${message}\n${hints.keyHint("tui.select.cancel", "cancel")}`, 0);
    this.signal.onabort = () => this.onAbort?.();
  }
  handleInput(bytes: string): void {
    if (keybindings.matches(bytes, "tui.select.cancel")) this.#controller.abort();
  }
}

export class SelectList extends Container {
  onSelect?: (choice: Choice) => void;
  onCancel?: () => void;
  protected list!: List<Choice>;
  constructor(
    protected choices: Choice[],
    height: number,
  ) {
    super();
    this.setSelectedIndex(0);
    this.addChild({ render: (width) => this.list.render(width, height) });
  }
  getSelectedItem = (): Choice | undefined => this.list.selected?.value;
  setSelectedIndex(index: number): void {
    const items = this.choices.map((one) => ({ value: one, label: one.label || one.value, detail: one.description }));
    this.list = new List(items, this.choices[index]);
  }
  handleInput(bytes: string): void {
    const confirm = () => this.list.selected && this.onSelect?.(this.list.selected.value);
    const endings = { "tui.select.confirm": confirm, "tui.select.cancel": () => this.onCancel?.() };
    keymap().dispatch(keyOf(bytes), { ...this.list.handlers, ...endings });
  }
}

/** Choosing a setting gives it its next value. */
export class SettingsList extends SelectList {
  constructor(all: Setting[], height: number, _: unknown, change: (id: string, to: string) => void, end: () => void) {
    const choices = all.map(({ id, label, currentValue }) => ({ value: id, label, description: currentValue }));
    super(choices, height);
    this.onCancel = end;
    this.onSelect = (choice) => {
      const index = this.choices.indexOf(choice);
      const values = all[index]?.values ?? [];
      choice.description = values[values.indexOf(choice.description ?? "") + 1] ?? values[0] ?? choice.description;
      this.setSelectedIndex(index);
      change(choice.value, choice.description ?? "");
    };
  }
}

export class Input extends Container {
  onSubmit?: (text: string) => void;
  onEscape?: () => void;
  onChange?: (text: string) => void;
  protected readonly editor = new OwnEditor(keymap(), { singleLine: true });
  override children = [{ render: (width: number) => this.editor.render(width, 10) }];
  getValue = (): string => this.editor.draft.value;
  setValue = (text: string): void => this.editor.draft.set(text);
  handleInput(bytes: string): void {
    if (keybindings.matches(bytes, "tui.input.submit")) this.onSubmit?.(this.getValue());
    else if (keybindings.matches(bytes, "tui.select.cancel")) this.onEscape?.();
    else if (this.editor.handleKey(keyOf(bytes))) this.onChange?.(this.getValue());
  }
}

export class Editor extends Input {
  protected override readonly editor = new OwnEditor(keymap());
  getText = this.getValue;
  setText = this.setValue;
}
