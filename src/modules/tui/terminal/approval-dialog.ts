// The dialog for a question whose wrong answer does harm. It is never a search: typed words are a reason for no.
//
// `y`, `n` and a digit choose, but each may also start a sentence, as in "yarn is what we use". So such a key only
// selects its choice, and answers when Enter or a pause follows. One more key makes it the start of a reason.

import { clip } from "../../../core.ts";
import type { ApprovalChoice } from "../../../shared/approval.ts";
import { bold, cyan, dim, yellow } from "../../../shared/style.ts";
import type { Component } from "../../../shared/terminal/components.ts";
import { Editor } from "../../../shared/terminal/editor.ts";
import type { Keymap } from "../../../shared/terminal/keymap.ts";
import type { Key } from "../../../shared/terminal/keys.ts";
import { hang, pack, wrap } from "../../../shared/terminal/layout.ts";
import type { Done } from "./dialogs.ts";
import type { Document } from "./pager.ts";

/** A choice of a plain dialog may be neither a yes nor a no. */
export type Choice = Omit<ApprovalChoice, "kind"> & Partial<ApprovalChoice>;

export interface ApprovalView {
  title: string;
  why: string;
  /** What is to be judged, such as a command or a diff, with nothing left out. */
  body(width: number): string[];
  choices: Choice[];
  takesReason: boolean;
}

export interface Verdict {
  choice?: Choice;
  reason?: string;
}

export interface ApprovalHost {
  readonly keymap: Keymap;
  /** A key may be meant for a prompt that is not sent yet. With one, nothing is selected at first and only Enter answers. */
  readonly draft: string;
  showDocument(document: Document): void;
}

const ANSWER_PAUSE_MS = 700;
/** On a lower screen, only the selected choice says what it covers. */
const ROOMY_HEIGHT = 20;

/** What a typed answer means. */
export function verdictOf({ choices }: ApprovalView, typed: string): Verdict {
  const text = typed.trim();
  const isYes = /^y(es)?$/i.test(text);
  const kind = isYes ? "allow_once" : "reject_once";
  const choice = /^\d$/.test(text) ? choices[Number(text) - 1] : choices.find((one) => one.kind === kind);
  return isYes || /^(no?|\d|)$/i.test(text) ? { choice } : { choice, reason: text };
}

export class ApprovalDialog implements Component {
  readonly #answer: Editor;
  #selected: Choice | undefined;
  #pause: Timer | undefined;
  /** The question's rows by width, which of them is the first in view, and how many are in view. */
  readonly #rows = new Map<number, string[]>();
  #top = 0;
  #page = 1;

  constructor(
    private readonly approval: ApprovalView,
    private readonly host: ApprovalHost,
    private readonly done: Done<Verdict>,
  ) {
    const placeholder = approval.takesReason ? "Or type a reason for no" : "";
    this.#answer = new Editor(host.keymap, { singleLine: true, placeholder });
    this.#selected = host.draft === "" ? approval.choices[0] : undefined;
  }

  handleKey(key: Key): void {
    clearTimeout(this.#pause);
    const { approval } = this;
    const { draft } = this.#answer;
    const handled = this.host.keymap.dispatch(key, {
      "tui.select.up": () => this.#move(-1),
      "tui.select.down": () => this.#move(1),
      "tui.select.pageUp": () => this.#scroll(-1),
      "tui.select.pageDown": () => this.#scroll(1),
      "app.tools.expand": () => this.host.showDocument({ title: "Approval", parts: [this.#question] }),
      "tui.select.confirm": () => this.#confirm(),
      "tui.select.cancel": () => this.done(),
    });
    const before = draft.text;
    if (!handled) this.#answer.handleKey(key);
    if (draft.text === before) return;
    this.#selected = verdictOf(approval, draft.text).choice;
    const isShortcut = this.host.draft === "" && before === "" && key.name === "text" && /^[yn\d]$/i.test(draft.text);
    if (isShortcut) this.#pause = setTimeout(() => this.#confirm(), ANSWER_PAUSE_MS);
  }

  render(width: number, height: number): string[] {
    const inner = width - 2;
    const label = (action: string): string => this.host.keymap.label(action);
    const letters = ["yes", "no"].filter((word) => verdictOf(this.approval, word).choice);
    const others = [`${label("tui.select.confirm")} choose`, `${label("tui.select.cancel")} cancel`];
    const keys = [...letters.map((word) => `${word[0]} ${word}`), ...others];
    const isRoomy = height > ROOMY_HEIGHT;
    const bottom = [
      ...(isRoomy ? [""] : []),
      ...this.approval.choices.flatMap((choice, index) => this.#choiceRows(choice, index + 1, inner, isRoomy)),
      `  ${this.#answer.render(inner - 2, 1)[0]}`,
      ...pack(keys.map(dim), inner),
    ];
    const rows = this.#rows.getOrInsertComputed(inner, this.#question);
    return [...this.#inView(rows, height - bottom.length, inner), ...bottom].map((row) => yellow("▌ ") + row);
  }

  /** The title is paged with the rest, since some extensions put the whole command there. */
  readonly #question = (width: number): string[] => {
    const { title, why, body } = this.approval;
    const rows = body(width);
    return [...wrap(bold(title), width), ...(why ? wrap(why, width) : []), ...(rows.length > 0 ? ["", ...rows] : [])];
  };

  /** A question that is too long always says so, since what is out of view is approved too. */
  #inView(rows: string[], room: number, width: number): string[] {
    if (rows.length <= Math.max(1, room)) return rows;
    this.#page = Math.max(1, room - 1);
    this.#top = Math.max(0, Math.min(this.#top, rows.length - this.#page));
    const end = this.#top + this.#page;
    const { keymap } = this.host;
    const keys = `${keymap.label("tui.select.pageDown")} more · ${keymap.label("app.tools.expand")} all`;
    const place = bold(`Lines ${this.#top + 1}-${end} of ${rows.length}`) + dim(` · ${keys}`);
    return [...rows.slice(this.#top, end), clip(place, width)];
  }

  #choiceRows(choice: Choice, number: number, width: number, isRoomy: boolean): string[] {
    const isSelected = choice === this.#selected;
    const detail = choice.detail && (isRoomy || isSelected) ? `\n${dim(choice.detail)}` : "";
    const text = (isSelected ? bold(choice.label) : choice.label) + detail;
    return hang(isSelected ? cyan(`❯ ${number}. `) : `  ${number}. `, text, width);
  }

  #scroll(pages: number): void {
    this.#top += pages * this.#page;
  }

  #move(step: 1 | -1): void {
    const { choices } = this.approval;
    this.#answer.draft.set("");
    this.#selected = this.#selected
      ? choices.at((choices.indexOf(this.#selected) + step) % choices.length)
      : choices[0];
  }

  #confirm(): void {
    const { reason } = verdictOf(this.approval, this.#answer.draft.text);
    if (this.#selected || reason) this.done({ choice: this.#selected, reason });
  }
}
