// The dialog for a question whose wrong answer does harm. It is never a search: typed words are a reason for no.
//
// `y`, `n` and a digit select a choice, and only Enter answers. Each of them may also start a sentence, as in "yarn is what
// we use" or "2 files are wrong", and no pause after the key proves that it does not.

import { clip } from "../../../core.ts";
import type { ApprovalChoice } from "../../../shared/approval.ts";
import { bold, cyan, dim, yellow } from "../../../shared/style.ts";
import type { Component } from "../../../shared/terminal/components.ts";
import { Editor } from "../../../shared/terminal/editor.ts";
import type { Keymap } from "../../../shared/terminal/keymap.ts";
import type { Key } from "../../../shared/terminal/keys.ts";
import { hang, pack, wrap } from "../../../shared/terminal/layout.ts";
import { type Done, hints } from "./dialogs.ts";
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

interface ApprovalHost {
  readonly keymap: Keymap;
  /** Keys may then be meant for the unsent prompt, so neither Enter nor its last letter and Enter can say yes. */
  readonly hasDraft: boolean;
  showDocument(document: Document): void;
}

/** On a lower screen, only the selected choice says what it covers. */
const ROOMY_HEIGHT = 20;
/** Where all the choices would leave the question fewer rows, only the selected one shows. */
const LEAST_QUESTION_ROWS = 3;
const ANSWER_ROWS = 4;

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
    this.#answer = new Editor(host.keymap, { placeholder });
    this.#selected = host.hasDraft ? undefined : approval.choices[0];
  }

  handleKey(key: Key): void {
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
    if (draft.text !== before) this.#selected = this.host.hasDraft ? undefined : this.#typed.choice;
  }

  render(width: number, height: number): string[] {
    const inner = width - 2;
    const all = this.#allChoices(inner, height > ROOMY_HEIGHT);
    const bottom = all.length + LEAST_QUESTION_ROWS <= height ? all : this.#oneChoice(inner, height);
    const rows = this.#rows.getOrInsertComputed(inner, this.#question);
    return [...this.#inView(rows, height - bottom.length, inner), ...bottom].map((row) => yellow("▌ ") + row);
  }

  get #typed(): Verdict {
    return verdictOf(this.approval, this.#answer.draft.value);
  }

  #allChoices(width: number, isRoomy: boolean): string[] {
    const letters = ["yes", "no"].filter((word) => verdictOf(this.approval, word).choice);
    const others = hints({ "tui.select.confirm": "choose", "tui.select.cancel": "cancel" }, this.host.keymap);
    return [
      ...(isRoomy ? [""] : []),
      ...this.approval.choices.flatMap((choice) => this.#choiceRows(choice, width, isRoomy)),
      ...this.#answerRows(width, isRoomy ? ANSWER_ROWS : 1),
      ...pack([...letters.map((word) => `${word[0]} ${word}`), ...others].map(dim), width),
    ];
  }

  /** For a tiny window, where the choice that Enter would give matters more than the others. */
  #oneChoice(width: number, height: number): string[] {
    const { choices } = this.approval;
    const rows = this.#selected ? this.#choiceRows(this.#selected, width, false) : [dim(`Type 1-${choices.length}`)];
    const answer = this.#answer.draft.text ? this.#answerRows(width, 1) : [];
    return [...rows.slice(0, Math.max(1, height - answer.length - LEAST_QUESTION_ROWS)), ...answer];
  }

  /** Someone who presses `y` expects that to be all, so the row says what is missing. */
  #answerRows(width: number, height: number): string[] {
    const isShortcut = this.#answer.draft.text !== "" && this.#selected && !this.#typed.reason;
    const hint = isShortcut ? bold(`  ${this.host.keymap.label("tui.select.confirm")} confirms`) : "";
    return this.#answer.render(width - 2, height).map((row, index) => `  ${row}${index === 0 ? hint : ""}`);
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
    const keys = hints({ "tui.select.pageDown": "more", "app.tools.expand": "all" }, this.host.keymap).join(" · ");
    const place = bold(`Lines ${this.#top + 1}-${end} of ${rows.length}`) + dim(` · ${keys}`);
    return [...rows.slice(this.#top, end), clip(place, width)];
  }

  #choiceRows(choice: Choice, width: number, isRoomy: boolean): string[] {
    const number = this.approval.choices.indexOf(choice) + 1;
    const isSelected = choice === this.#selected;
    const detail = choice.detail && (isRoomy || isSelected) ? `\n${dim(choice.detail)}` : "";
    const text = (isSelected ? bold(choice.label) : choice.label) + detail;
    return hang(`${isSelected ? cyan("❯") : " "} ${number}. `, text, width);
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
    if (this.#typed.reason) this.done(this.#typed);
    else if (this.#selected) this.done({ choice: this.#selected });
    else if (this.#answer.draft.text) this.#selected = this.#typed.choice;
  }
}
