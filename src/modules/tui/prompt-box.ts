// The place where the user types: the editor, with history and completion.

import { join } from "node:path";
import type { QueueName } from "../../core.ts";
import { cyan, yellow } from "../../shared/style.ts";
import type { Draft } from "../../shared/terminal/draft.ts";
import { Editor } from "../../shared/terminal/editor.ts";
import type { Key } from "../../shared/terminal/keys.ts";
import { pack } from "../../shared/terminal/layout.ts";
import { oneLine } from "../../shared/text.ts";
import type { Client } from "./client.ts";
import { Completion } from "./completion.ts";
import { History } from "./terminal/history.ts";

const MENU_ROWS = 8;

export class PromptBox {
  readonly draft: Draft;
  readonly #editor: Editor;
  readonly #history: History;
  readonly completion: Completion;

  constructor(private readonly client: Client) {
    const { home, noSession } = client.pith.options;
    this.#editor = new Editor(client.keymap);
    this.draft = this.#editor.draft;
    this.#history = new History(noSession ? undefined : join(home, "history.jsonl"));
    this.completion = new Completion(this.draft, client);
  }

  handleKey(key: Key): void {
    const { keymap } = this.client;
    const { text, caret } = this.draft;
    const handled = keymap.dispatch(key, {
      "tui.input.submit": () => this.#submit("steer"),
      "app.message.followUp": () => this.#submit("followUp"),
      "app.history.search": () => void this.#searchHistory(),
    });
    if (handled) return;
    if (!this.#editor.handleKey(key)) {
      keymap.dispatch(key, {
        "tui.editor.cursorUp": () => this.#recall(1),
        "tui.editor.cursorDown": () => this.#recall(-1),
      });
    } else if (this.draft.text !== text && key.name !== "paste") this.completion.update();
    else if (this.draft.caret !== caret) this.completion.close();
  }

  set(text: string): void {
    this.draft.set(text);
    this.completion.close();
  }

  prepend(text: string): void {
    this.draft.replace(0, 0, this.draft.text ? "\n\n" : "");
    this.draft.caret = 0;
    this.draft.insert(text, 30);
    this.draft.caret = this.draft.text.length;
  }

  render(width: number, height: number): string[] {
    const menu = this.completion.menu?.list.render(width, Math.min(MENU_ROWS, Math.max(1, height - 1))) ?? [];
    const bar = (this.draft.text.startsWith("!") ? yellow : cyan)("┃ ");
    this.#editor.options.placeholder = pack(this.#hints(), width - 2)[0];
    return [...this.#editor.render(width - 2, Math.max(1, height - menu.length)).map((row) => bar + row), ...menu];
  }

  #hints(): string[] {
    const { activity, keymap, pith } = this.client;
    const prefixes = [pith.hears("attach") ? "@ files" : [], pith.hears("user_command") ? "! shell" : []].flat();
    if (activity.runMs === undefined) return activity.busy ? [] : ["Ask anything", "/ commands", ...prefixes];
    return [`${keymap.label("tui.input.submit")} steers`, `${keymap.label("app.message.followUp")} queues`];
  }

  #submit(queue: QueueName): void {
    const { draft } = this;
    if (queue === "steer" && draft.text[draft.caret - 1] === "\\") {
      draft.replace(draft.caret - 1, draft.caret, "\n");
      return;
    }
    const text = draft.value.trimEnd();
    this.set("");
    if (!text) return;
    this.#history.add(text);
    void this.client.submit(text, queue);
  }

  #recall(direction: 1 | -1): void {
    const entry = this.#history.step(direction, this.draft.value);
    if (entry === undefined) return;
    this.set("");
    this.prepend(entry);
  }

  async #searchHistory(): Promise<void> {
    const items = this.#history.entries.map((entry) => ({ value: entry, label: oneLine(entry), keywords: entry }));
    const chosen = await this.client.inTurn((host) => host.choose({ title: "Earlier prompts", items, exact: true }));
    if (chosen?.value) this.client.host.setDraft(chosen.value, true);
  }
}
