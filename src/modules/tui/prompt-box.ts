// The place where the user types: the editor, with history and completion.

import { join } from "node:path";
import type { QueueName } from "../../core/app/hooks.ts";
import { oneLine } from "../../core/io/text.ts";
import { cyan, yellow } from "../../shared/style.ts";
import type { Client } from "./client.ts";
import { Completion } from "./completion.ts";
import { Editor } from "./terminal/editor/editor.ts";
import { History } from "./terminal/editor/history.ts";
import type { Key } from "./terminal/keys.ts";

const MENU_ROWS = 8;

export class PromptBox {
  readonly #client: Client;
  readonly editor: Editor;
  readonly #history: History;
  readonly #completion: Completion;

  constructor(client: Client) {
    this.#client = client;
    const { home, noSession } = client.pith.options;
    this.editor = new Editor(client.keymap);
    this.#history = new History(noSession ? undefined : join(home, "history.jsonl"));
    this.#completion = new Completion(this.editor.draft, client);
  }

  get hasMenu(): boolean {
    return this.#completion.menu !== undefined;
  }

  /** The menu's keys come before all others. */
  handleMenuKey(key: Key): boolean {
    const completion = this.#completion;
    if (!completion.menu) return false;
    const { kind, list } = completion.menu;
    return this.#client.keymap.dispatch(key, {
      ...list.handlers,
      "tui.input.tab": () => void completion.accept(),
      "app.interrupt": () => completion.close(),
      // Declining leaves the key to send the draft: a chosen command runs at once.
      "tui.select.confirm": () => completion.isCurrent && kind !== "argument" && completion.accept() && kind === "file",
    });
  }

  handleKey(key: Key): void {
    const { keymap } = this.#client;
    const { draft } = this.editor;
    const { text, caret } = draft;
    const handled = keymap.dispatch(key, {
      "tui.input.submit": () => this.#submit("steer"),
      "app.message.followUp": () => this.#submit("followUp"),
      "app.history.search": () => void this.#searchHistory(),
    });
    if (!handled && this.editor.handleKey(key)) {
      if (draft.text !== text && key.name !== "paste") this.#completion.update();
      else if (draft.caret !== caret) this.#completion.close();
    } else if (!handled) {
      keymap.dispatch(key, {
        "tui.editor.cursorUp": () => this.#recall(1),
        "tui.editor.cursorDown": () => this.#recall(-1),
      });
    }
  }

  set(text: string): void {
    this.editor.draft.set(text);
    this.#completion.close();
  }

  /** Puts text before whatever has been typed since. */
  giveBack(text: string): void {
    const { draft } = this.editor;
    draft.replace(0, 0, draft.text ? "\n\n" : "");
    draft.caret = 0;
    draft.insert(text, 30);
    draft.caret = draft.text.length;
  }

  render(width: number, height: number, placeholder: string): string[] {
    const menu = this.#completion.menu?.list.render(width, Math.min(MENU_ROWS, Math.max(1, height - 1))) ?? [];
    const bar = (this.editor.draft.text.startsWith("!") ? yellow : cyan)("┃ ");
    this.editor.options.placeholder = placeholder;
    return [...this.editor.render(width - 2, Math.max(1, height - menu.length)).map((row) => bar + row), ...menu];
  }

  #submit(queue: QueueName): void {
    const { draft } = this.editor;
    if (queue === "steer" && draft.text[draft.caret - 1] === "\\") {
      draft.replace(draft.caret - 1, draft.caret, "\n");
      return;
    }
    const text = draft.value.trimEnd();
    this.set("");
    if (!text) return;
    this.#history.add(text);
    void this.#client.submit(text, queue);
  }

  #recall(direction: 1 | -1): void {
    const entry = this.#history.step(direction, this.editor.draft.value);
    if (entry === undefined) return;
    this.set("");
    this.giveBack(entry);
  }

  async #searchHistory(): Promise<void> {
    const items = this.#history.entries.map((entry) => ({ value: entry, label: oneLine(entry), keywords: entry }));
    const chosen = await this.#client.host.choose({ title: "Earlier prompts", items, exact: true });
    if (chosen?.value) this.#client.host.giveBack(chosen.value);
  }
}
