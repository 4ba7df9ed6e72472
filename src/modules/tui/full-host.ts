// The full interface: it lays out the live area, routes keys, and shows one dialog at a time in the editor's place.

import { oneLine } from "../../core/io/text.ts";
import type { Chosen, Menu, Question } from "../../shared/picker.ts";
import { cyan, dim } from "../../shared/style.ts";
import type { Client } from "./client.ts";
import type { FirstFrame } from "./first-frame.ts";
import type { Host } from "./host.ts";
import { PromptBox } from "./prompt-box.ts";
import { heading, Picker, TextDialog, type TextQuestion } from "./terminal/dialogs.ts";
import { editExternally } from "./terminal/editor/external.ts";
import { clipboardSequence, type Features, featuresOf, notifySequence, titleSequence } from "./terminal/features.ts";
import { keyName } from "./terminal/keymap.ts";
import type { Key } from "./terminal/keys.ts";
import { type Document, Pager } from "./terminal/pager.ts";
import { pictureOf } from "./terminal/picture.ts";
import { type Component, renderSafely, type Screen } from "./terminal/screen.ts";
import { footerLines, pack } from "./views/footer.ts";

/** A dialog waits for this long a pause in typing, so that keys meant for the draft cannot answer it. */
const TYPING_PAUSE_MS = 800;
const MAX_QUEUED_ROWS = 6;

export class FullHost implements Host, Component {
  readonly #client: Client;
  readonly #firstFrame: FirstFrame;
  readonly printImage: Host["printImage"];
  readonly #screen: Screen;
  readonly #features: Features;
  readonly #prompt: PromptBox;
  #dialog: Component | undefined;
  /** Resolves when the dialogs asked for so far are over. */
  #dialogsOver: Promise<unknown> = Promise.resolve();
  #lastTyped = 0;
  #aboutToQuit = false;
  #title = "";

  constructor(client: Client, firstFrame: FirstFrame) {
    this.#client = client;
    this.#firstFrame = firstFrame;
    this.#features = featuresOf(client.pith.options.env);
    this.#screen = firstFrame.screen;
    this.#prompt = new PromptBox(client);
    this.printImage = this.#features.pictures ? this.#printPicture : undefined;
  }

  get width(): number {
    return this.#screen.width;
  }

  open(): void {
    this.#screen.root = this;
    this.#screen.open();
    for (const key of this.#firstFrame.keys.splice(0)) this.handleKey(key);
    this.#screen.draw();
    process.on("SIGTSTP", this.#onStopSignal);
  }

  close(): Promise<void> {
    process.off("SIGTSTP", this.#onStopSignal);
    return this.#screen.close();
  }

  print(lines: string[]): void {
    this.#screen.print(lines);
  }

  redraw(now = false): void {
    if (now) this.#screen.draw();
    else this.#screen.requestFrame();
  }

  clear(): void {
    this.#screen.clear();
  }

  choose<Value>(choice: Menu<Value>, signal?: AbortSignal): Promise<Chosen<Value> | undefined> {
    return this.#showDialog((done) => new Picker(this.#fitted(choice), this.#client.keymap, done), signal);
  }

  ask(question: TextQuestion, signal?: AbortSignal): Promise<string | undefined> {
    return this.#showDialog((done) => new TextDialog(this.#fitted(question), this.#client.keymap, done), signal);
  }

  read(document: Document): void {
    this.#screen.setCover(new Pager(document, this.#client.keymap, () => this.#screen.setCover(undefined)));
  }

  setDraft(text: string): void {
    this.#prompt.set(text);
    this.redraw();
  }

  giveBack(text: string): void {
    this.#prompt.giveBack(text);
    this.redraw();
  }

  setTitle(title: string): void {
    this.#title = title;
    this.#screen.send(titleSequence(title));
  }

  alert(message: string): void {
    this.#screen.send(notifySequence(message, this.#features));
  }

  copy(text: string): boolean {
    this.#screen.send(clipboardSequence(text));
    return true;
  }

  /** The editor or dialog gets its room first, then the footer, and the work in progress gets the rest. */
  render(width: number, height: number): string[] {
    const { transcript, activity, keymap } = this.#client;
    const work = renderSafely(() => {
      transcript.flush();
      return transcript.live();
    });
    if (this.#dialog) return ["", ...this.#dialog.render(width, Math.max(2, height - 1))];
    const editorRows = Math.max(Math.min(height, 2), Math.floor(height * 0.6));
    const editor = this.#prompt.render(width, editorRows, pack(this.#hints(), width - 2)[0] ?? "");
    const below = [
      ...this.#widgets(true),
      ...(height > 12 && !this.#prompt.hasMenu ? [""] : []),
      ...this.#footer(width),
    ].slice(0, Math.max(0, Math.min(height - editor.length - 1, height >> 1)));
    const state = [
      ...activity.lines(`${keymap.label("app.interrupt")} interrupts`),
      ...this.#queued(),
      ...this.#widgets(false),
    ];
    return [...work, ...(state.length > 0 ? ["", ...state] : []), ...(height > 5 ? [""] : []), ...editor, ...below];
  }

  handleKey(key: Key): void {
    const client = this.#client;
    const prompt = this.#prompt;
    const wasAboutToQuit = this.#aboutToQuit;
    this.#aboutToQuit = false;
    if (client.keymap.dispatch(key, { "app.suspend": () => this.#suspend(0) })) return;
    if (this.#dialog) {
      this.#dialog.handleKey(key);
      return;
    }
    this.#lastTyped = performance.now();
    if (prompt.handleMenuKey(key)) return;
    const run = (work: () => unknown) => (): void => void client.attempt(work);
    const more = (): Promise<typeof import("./commands.ts")> => import("./commands.ts");
    const handled = client.keymap.dispatch(key, {
      "app.interrupt": run(() => client.interrupt()),
      "app.clear": () => this.#clearOrQuit(wasAboutToQuit),
      "app.exit": () => prompt.editor.draft.text === "" && client.ended.resolve(0),
      "app.repaint": () => this.clear(),
      "app.editor.external": run(() => this.#editExternally()),
      "app.message.dequeue": run(() => client.takeBackQueued()),
      "app.model.select": () => void client.submit("/model"),
      "app.tools.expand": run(async () => (await more()).readTranscript(client)),
      "app.thinking.toggle": run(async () => (await more()).toggleThinking(client)),
      "app.thinking.cycle": run(async () => (await more()).cycleThinking(client)),
    });
    if (handled) return;
    const shortcut = client.pith.registered.shortcuts.entries.findLast(({ name }) => keyName(name) === key.name);
    if (shortcut) void client.attempt(() => shortcut.item.handler());
    else prompt.handleKey(key);
  }

  #printPicture(base64: string, placeholder: string): void {
    const picture = pictureOf(base64, { columns: this.width, rows: this.#screen.height });
    this.#screen.printWhenReady(picture.then((drawn) => [drawn ?? placeholder]));
  }

  #hints(): string[] {
    const { activity, keymap } = this.#client;
    if (activity.isRunning)
      return [`${keymap.label("tui.input.submit")} steers`, `${keymap.label("app.message.followUp")} queues`];
    return activity.busy ? [] : ["Ask anything", "/ commands", "@ files", "! shell"];
  }

  #footer(width: number): string[] {
    if (this.#aboutToQuit) return [`  ${this.#client.keymap.label("app.clear")} again to quit`];
    return this.#prompt.hasMenu
      ? []
      : renderSafely(() => footerLines(this.#client.status, width - 2).map((row) => `  ${row}`));
  }

  #queued(): string[] {
    const { steering, followUp } = this.#client.status.queues;
    const rows = [
      ...steering.map((text) => `${cyan("  steer")} ${oneLine(text)}`),
      ...followUp.map((text) => `${cyan("  later")} ${oneLine(text)}`),
    ];
    const more = rows.length > MAX_QUEUED_ROWS ? `${rows.length - MAX_QUEUED_ROWS} more · ` : "";
    const hint = dim(`  ${more}${this.#client.keymap.label("app.message.dequeue")} takes them back`);
    return rows.length > 0 ? [...rows.slice(0, MAX_QUEUED_ROWS), hint] : [];
  }

  #widgets(below: boolean): string[] {
    return [...this.#client.status.widgets.values()].flatMap((widget) => (widget.below === below ? widget.lines : []));
  }

  #clearOrQuit(wasAboutToQuit: boolean): void {
    const client = this.#client;
    if (wasAboutToQuit) client.ended.resolve(0);
    else if (this.#prompt.editor.draft.text !== "") this.#prompt.set("");
    else if (client.activity.busy) void client.attempt(() => client.interrupt());
    this.#aboutToQuit = true;
  }

  async #editExternally(): Promise<void> {
    const { value } = this.#prompt.editor.draft;
    this.#prompt.set(await this.#lend(() => editExternally(value, this.#client.pith.options.env)));
  }

  readonly #onStopSignal = (): void => this.#suspend(process.pid);

  /** Target 0 is the whole job, as Ctrl+Z would stop it. The call to `kill` returns once the shell has resumed it. */
  #suspend(target: number): void {
    void this.#lend(() => process.kill(target, "SIGTSTP"));
  }

  async #lend<T>(work: () => T | Promise<T>): Promise<T> {
    await this.close();
    try {
      return await work();
    } finally {
      this.open();
      this.setTitle(this.#title);
    }
  }

  /** A question too tall for the live area is printed, so that all of it can be read before it is answered. */
  #fitted<Asked extends Question>(question: Asked): Asked {
    const lines = heading(question, this.width);
    if (lines.length <= Math.max(2, this.#screen.height - 10)) return question;
    this.print(["", ...lines]);
    return { ...question, title: oneLine(question.title).slice(0, 2 * this.width), message: undefined };
  }

  #showDialog<T>(
    create: (done: (answer: T | undefined) => void) => Component,
    signal?: AbortSignal,
  ): Promise<T | undefined> {
    const answer = this.#dialogsOver.then(async () => {
      while (this.#isTyping()) await Bun.sleep(TYPING_PAUSE_MS / 8);
      if (signal?.aborted) return undefined;
      const { promise, resolve } = Promise.withResolvers<T | undefined>();
      const done = (value: T | undefined): void => {
        if (this.#dialog === dialog) this.#dialog = undefined;
        this.redraw();
        resolve(value);
      };
      const dialog = create(done);
      this.#dialog = dialog;
      signal?.addEventListener("abort", () => done(undefined));
      this.redraw();
      return promise;
    });
    this.#dialogsOver = answer.catch(() => {});
    return answer;
  }

  #isTyping(): boolean {
    return this.#prompt.editor.draft.text !== "" && performance.now() - this.#lastTyped < TYPING_PAUSE_MS;
  }
}
