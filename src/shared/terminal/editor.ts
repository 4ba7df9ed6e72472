// A multi-line editor: keys become edits of a draft, and the draft becomes rows. Only lines near the caret are laid out.

import { CARET, expandTabs, widthOf } from "../../core.ts";
import { blue, dim } from "../style.ts";
import { Draft } from "./draft.ts";
import type { Handlers, Keymap } from "./keymap.ts";
import type { Key } from "./keys.ts";
import { graphemes, rowStarts } from "./layout.ts";

type Row = { start: number; end: number };

export interface EditorOptions {
  /** Line breaks are dropped and pastes are never collapsed. */
  singleLine?: boolean;
  secret?: boolean;
  placeholder?: string;
  initial?: string;
}

export class Editor {
  readonly draft = new Draft();
  #width = 80;
  /** The offset of the first row in view. */
  #top = 0;
  /** The column that a run of moves up and down aims for. */
  #goal: { column: number; caret: number } | undefined;
  readonly #handlers = this.#bind(this.draft);

  constructor(
    private readonly keymap: Keymap,
    readonly options: EditorOptions = {},
  ) {
    if (options.initial) this.draft.set(options.initial);
  }

  /** False for a key that did nothing here, such as Up on the first row. */
  handleKey(key: Key): boolean {
    if (key.text === undefined) return this.keymap.dispatch(key, this.#handlers);
    if (key.name === "text") this.draft.type(key.text);
    else if (this.options.singleLine) this.draft.type(key.text.trim().replaceAll("\n", " "));
    else this.draft.insert(key.text);
    return true;
  }

  render(width: number, height: number): string[] {
    // The last cell is for the caret at the end of a full row.
    this.#width = Math.max(1, width - 1);
    const { text, caret } = this.draft;
    if (text === "") return [CARET + dim(this.options.placeholder ?? "")];
    const { rows, current } = this.#rowsNearCaret(height);
    const wanted = rows.findLastIndex((row) => row.start <= this.#top);
    const first = Math.max(0, current - height + 1, Math.min(wanted, current, rows.length - height));
    this.#top = rows[first]?.start ?? 0;
    return rows.slice(first, first + height).map(({ start, end }, index) => {
      if (first + index !== current) return this.#show(text.slice(start, end));
      return this.#show(text.slice(start, caret)) + CARET + this.#show(text.slice(caret, end));
    });
  }

  #bind(draft: Draft): Handlers {
    const go = (offset: number): void => {
      draft.caret = offset;
    };
    return {
      "tui.editor.cursorUp": () => this.#moveRows(-1),
      "tui.editor.cursorDown": () => this.#moveRows(1),
      "tui.editor.cursorLeft": () => go(draft.left),
      "tui.editor.cursorRight": () => go(draft.right),
      "tui.editor.cursorWordLeft": () => go(draft.wordLeft),
      "tui.editor.cursorWordRight": () => go(draft.wordRight),
      "tui.editor.cursorLineStart": () => go(draft.lineStart()),
      "tui.editor.cursorLineEnd": () => go(draft.lineEnd()),
      "tui.editor.deleteCharBackward": () => draft.deleteTo(draft.lastTyped),
      "tui.editor.deleteCharForward": () => draft.deleteTo(draft.right),
      "tui.editor.deleteWordBackward": () => draft.killTo(draft.wordLeft),
      "tui.editor.deleteWordForward": () => draft.killTo(draft.wordRight),
      "tui.editor.deleteToLineStart": () => draft.killTo(Math.min(draft.lineStart(), draft.left)),
      "tui.editor.deleteToLineEnd": () => draft.killTo(Math.max(draft.lineEnd(), draft.right)),
      "tui.editor.yank": () => draft.yank(),
      "tui.editor.undo": () => draft.undo(),
      "tui.input.newLine": () => !this.options.singleLine && draft.type("\n"),
      "tui.input.tab": () => draft.openPaste(),
    };
  }

  #moveRows(step: 1 | -1): boolean {
    const { draft } = this;
    const { rows, current } = this.#rowsNearCaret(1);
    const target = rows[current + step];
    if (!target) return false;
    const beforeCaret = draft.text.slice(rows[current]?.start, draft.caret);
    const column = this.#goal?.caret === draft.caret ? this.#goal.column : this.#measure(beforeCaret);
    const cells = graphemes(draft.text.slice(target.start, target.end));
    // The end of a wrapped row is the start of the next.
    if (rows[current + step + 1]?.start === target.end) cells.pop();
    let used = 0;
    draft.caret = target.start;
    for (const cell of cells) {
      used += this.#measure(cell);
      if (used > column) break;
      draft.caret += cell.length;
    }
    this.#goal = { column, caret: draft.caret };
    return true;
  }

  /** The rows of the caret's line and of `reach` lines on either side, and which of them holds the caret. */
  #rowsNearCaret(reach: number): { rows: Row[]; current: number } {
    const { draft } = this;
    let from = draft.lineStart();
    let to = draft.lineEnd();
    for (let step = 0; step < reach; step++) {
      from = draft.lineStart(from - 1);
      to = draft.lineEnd(to + 1);
    }
    const rows: Row[] = [];
    for (const line of draft.text.slice(from, to).split("\n")) {
      const starts = rowStarts(line, this.#width, (grapheme) => this.#measure(grapheme));
      for (const [index, start] of starts.entries()) {
        rows.push({ start: from + start, end: from + (starts[index + 1] ?? line.length) });
      }
      from += line.length + 1;
    }
    return { rows, current: rows.findLastIndex((row) => row.start <= draft.caret) };
  }

  #measure(text: string): number {
    return widthOf(this.#show(text));
  }

  #show(text: string): string {
    return this.options.secret ? "•".repeat(graphemes(text).length) : this.draft.shown(expandTabs(text), blue);
  }
}
