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
import { droppedPaths, mentionOf } from "./mentions.ts";
import { History } from "./terminal/history.ts";

const MENU_ROWS = 8;
const IMAGE_NAME = /\.(?:png|jpe?g|gif|webp|bmp)$/i;
/** A pasted log or document may begin with `!`. A space before it keeps it from running as a shell script. */
const PROSE_AFTER_BANG = /^!(?:\[|.*\n\s*\S|.{999})/;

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
      "app.clipboard.pasteImage": () => void this.client.attempt(() => this.#pasteImage()),
    });
    if (handled || (key.name === "paste" && this.#attachDropped(key.text ?? ""))) return;
    if (key.name === "paste" && caret === 0 && PROSE_AFTER_BANG.test(key.text ?? "")) this.draft.type(" ");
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
    this.#history.add(text, (raw) => this.client.pith.mask(raw));
    void this.client.submit(text, queue);
  }

  async #pasteImage(): Promise<void> {
    const path = await (await import("./clipboard.ts")).saveClipboardImage(this.client.pith);
    this.#startWord();
    this.draft.insertCollapsed(mentionOf(path).trimEnd(), "[image]");
    this.draft.type(" ");
  }

  /** Dropped images are attached. Any other file may be private, so it is attached only where it is dropped behind an `@`. */
  #attachDropped(pasted: string): boolean {
    const { draft } = this;
    const paths = /^[!/]/.test(draft.text) || !this.client.pith.hears("attach") ? [] : droppedPaths(pasted);
    const isBehindAt = /(?:^|\s)@$/.test(draft.text.slice(0, draft.caret));
    if (paths.length === 0 || !(isBehindAt || paths.every((path) => IMAGE_NAME.test(path)))) return false;
    if (isBehindAt) draft.deleteTo(draft.caret - 1);
    this.#startWord();
    draft.type(paths.map(mentionOf).join(""));
    this.completion.close();
    return true;
  }

  #startWord(): void {
    if (/\S/.test(this.draft.text.charAt(this.draft.caret - 1))) this.draft.type(" ");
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
