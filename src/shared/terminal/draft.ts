// Text with a caret, and the edits that can be made to it. It knows no keys and draws nothing.
// A big paste is held as one private-use character, so that no edit can leave half of a paste behind.

import { plainText } from "../../core.ts";
import { graphemes } from "./layout.ts";

const FIRST_PASTE = 0x10f000;
const PASTES = /[\u{10f000}-\u{10fffd}]/gu;
const UNDO_STEPS = 200;
/** How far from the caret the next grapheme or word is looked for. */
const REACH = 256;

/** In Thai, Hindi or Arabic, each mark of a syllable is a key press. An accent or an emoji's selector is not. */
const TYPED_ALONE = /(?![\u0300-\u036f\u20e3\p{Variation_Selector}])[\p{L}\p{M}]$/u;

export class Draft {
  text = "";
  caret = 0;
  readonly #pastes = new Map<string, { text: string; label: string }>();
  readonly #earlier: { text: string; caret: number }[] = [];
  #killed = "";
  /** The last edit and where it left the caret. A run of typing is one undo step, and a run of kills one yank. */
  #last: { kind: "type" | "kill"; caret: number } | undefined;

  /** The text with every paste in full. */
  get value(): string {
    return this.text.replace(PASTES, (mark) => this.#pastes.get(mark)?.text ?? mark);
  }

  /** The text as it is shown, with a label for each paste. */
  shown(text: string, style: (label: string) => string): string {
    return text.replace(PASTES, (mark) => style(this.#pastes.get(mark)?.label ?? mark));
  }

  replace(from: number, to: number, text: string): void {
    this.#remember();
    this.#splice(from, to, text);
  }

  set(text: string): void {
    this.replace(0, this.text.length, plainText(text));
  }

  type(text: string): void {
    if (!this.#continues("type") || text === " ") this.#remember();
    this.#splice(this.caret, this.caret, plainText(text));
    this.#last = { kind: "type", caret: this.caret };
  }

  /** Collapses text of more than `maxLines` lines, or of as many characters as would fill them. */
  insert(raw: string, maxLines = 10): void {
    const text = plainText(raw);
    const lines = text.trimEnd().split("\n").length;
    const isBig = lines > maxLines || text.length > maxLines * 100;
    if (isBig) this.insertCollapsed(text, `[pasted ${lines > 1 ? `${lines} lines` : `${text.length} characters`}]`);
    else this.replace(this.caret, this.caret, text);
  }

  insertCollapsed(text: string, label: string): void {
    const mark = String.fromCodePoint(FIRST_PASTE + this.#pastes.size);
    this.#pastes.set(mark, { text, label });
    this.replace(this.caret, this.caret, mark);
  }

  /** Expands the collapsed paste that touches the caret. False when there is none. */
  openPaste(): boolean {
    const at = [this.caret - 2, this.caret].find((at) => at >= 0 && this.#pastes.has(this.text.slice(at, at + 2)));
    if (at === undefined) return false;
    this.replace(at, at + 2, this.#pastes.get(this.text.slice(at, at + 2))?.text ?? "");
    return true;
  }

  deleteTo(offset: number): void {
    if (offset !== this.caret) this.replace(Math.min(offset, this.caret), Math.max(offset, this.caret), "");
  }

  /** Deletes, and keeps the text for `yank`. */
  killTo(offset: number): void {
    if (offset === this.caret) return;
    const kept = this.#continues("kill") ? this.#killed : "";
    this.#killed =
      offset < this.caret ? this.text.slice(offset, this.caret) + kept : kept + this.text.slice(this.caret, offset);
    this.deleteTo(offset);
    this.#last = { kind: "kill", caret: this.caret };
  }

  yank(): void {
    this.replace(this.caret, this.caret, this.#killed);
  }

  undo(): void {
    Object.assign(this, this.#earlier.pop());
    this.#last = undefined;
  }

  get left(): number {
    return this.caret - (graphemes(this.#before).at(-1)?.length ?? 0);
  }

  /** Where Backspace deletes to. */
  get lastTyped(): number {
    const last = TYPED_ALONE.exec(this.#before);
    return last ? this.caret - last[0].length : this.left;
  }

  get right(): number {
    return this.caret + (graphemes(this.#after)[0]?.length ?? 0);
  }

  get wordLeft(): number {
    return this.caret - (/(?:[\p{L}\p{M}\p{N}_]+|[^\p{L}\p{M}\p{N}_\s]+)?\s*$/u.exec(this.#before)?.[0].length ?? 0);
  }

  get wordRight(): number {
    return this.caret + (/^\s*(?:[\p{L}\p{M}\p{N}_]+|[^\p{L}\p{M}\p{N}_\s]+)?/u.exec(this.#after)?.[0].length ?? 0);
  }

  lineStart(offset = this.caret): number {
    return offset <= 0 ? 0 : this.text.lastIndexOf("\n", offset - 1) + 1;
  }

  lineEnd(offset = this.caret): number {
    const end = this.text.indexOf("\n", offset);
    return end < 0 ? this.text.length : end;
  }

  get #before(): string {
    return this.text.slice(Math.max(0, this.caret - REACH), this.caret).replace(/^[\udc00-\udfff]/, "");
  }

  get #after(): string {
    return this.text.slice(this.caret, this.caret + REACH).replace(/[\ud800-\udbff]$/, "");
  }

  #continues(kind: "type" | "kill"): boolean {
    return this.#last?.kind === kind && this.#last.caret === this.caret;
  }

  #remember(): void {
    if (this.#earlier.push({ text: this.text, caret: this.caret }) > UNDO_STEPS) this.#earlier.shift();
  }

  #splice(from: number, to: number, text: string): void {
    this.text = this.text.slice(0, from) + text + this.text.slice(to);
    this.caret = from + text.length;
    this.#last = undefined;
  }
}
