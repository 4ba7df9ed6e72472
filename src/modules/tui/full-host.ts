// The full interface: it lays out the live area, routes keys, and shows one dialog at a time in the editor's place.

import type { Chosen, Menu, Question } from "../../shared/picker.ts";
import type { Component, Terminal } from "../../shared/terminal/components.ts";
import { keyName } from "../../shared/terminal/keymap.ts";
import type { Key } from "../../shared/terminal/keys.ts";
import { hang } from "../../shared/terminal/layout.ts";
import { oneLine } from "../../shared/text.ts";
import type { Client } from "./client.ts";
import type { FirstFrame } from "./first-frame.ts";
import type { Host } from "./host.ts";
import { PromptBox } from "./prompt-box.ts";
import { ApprovalDialog, type ApprovalView, type Verdict } from "./terminal/approval-dialog.ts";
import { type Done, heading, Picker, TextDialog, type TextQuestion } from "./terminal/dialogs.ts";
import { editExternally } from "./terminal/external-editor.ts";
import { type Document, Pager } from "./terminal/pager.ts";
import { FRAME_MS, renderSafely, type Screen } from "./terminal/screen.ts";

/** A dialog waits for this long a pause in typing, so that keys meant for the draft cannot answer it. */
const TYPING_PAUSE_MS = 800;
/** Enough for an Enter that is pressed twice, where the user has just asked for the question and must not wait long. */
const SHORT_PAUSE_MS = 250;

export class FullHost implements Host, Component {
  readonly output: Screen;
  readonly terminal: Terminal;
  readonly #prompt: PromptBox;
  #dialog: Component | undefined;
  #lastTyped = -Infinity;
  /** The last key did nothing yet, and the footer says what it does when pressed again. */
  #pending: { action: string; effect: string } | undefined;

  constructor(
    private readonly client: Client,
    private readonly firstFrame: FirstFrame,
  ) {
    this.output = firstFrame.screen;
    this.#prompt = new PromptBox(client);
    this.terminal = this.#forModules();
  }

  open(): void {
    this.output.root = this;
    this.output.open();
    for (const key of this.firstFrame.keys.splice(0)) this.handleKey(key);
    this.output.redraw(true);
    process.on("SIGTSTP", this.#onStopSignal);
  }

  close(): Promise<void> {
    process.off("SIGTSTP", this.#onStopSignal);
    return this.output.close();
  }

  choose<Value>(menu: Menu<Value>, signal?: AbortSignal): Promise<Chosen<Value> | undefined> {
    return this.#showDialog((done) => new Picker(this.#fitted(menu), this.client.keymap, done), signal);
  }

  ask(question: TextQuestion, signal?: AbortSignal): Promise<string | undefined> {
    return this.#showDialog((done) => new TextDialog(this.#fitted(question), this.client.keymap, done), signal);
  }

  /** It waits for a pause also without a draft, or a key for the last question could answer this one. */
  approve(approval: ApprovalView, signal?: AbortSignal): Promise<Verdict | undefined> {
    const host = { keymap: this.client.keymap, showDocument: this.showDocument.bind(this) };
    const create = (done: Done<Verdict>) =>
      new ApprovalDialog(approval, { ...host, hasDraft: this.#prompt.draft.text !== "" }, done);
    return this.#showDialog(create, signal, approval.takesReason ? TYPING_PAUSE_MS : SHORT_PAUSE_MS);
  }

  showDocument(document: Document): void {
    const { output } = this;
    const close = (): void => output.setOverlay(undefined);
    output.setOverlay(new Pager(document, this.client.keymap, close, () => output.redraw()));
  }

  setDraft(text: string, keepDraft = false): void {
    if (keepDraft) this.#prompt.prepend(text);
    else this.#prompt.set(text);
    this.output.redraw();
  }

  /** The editor or dialog gets its room first, then the footer, and the work in progress gets the rest. */
  render(width: number, height: number): string[] {
    const { transcript, activity, status, keymap } = this.client;
    const work = renderSafely(() => transcript.update());
    const dialog = this.#dialog;
    const spacer = height > 5 ? [""] : [];
    if (dialog) return [...spacer, ...renderSafely(() => dialog.render(width, height - spacer.length))];
    const editor = this.#prompt.render(width, Math.max(Math.min(height, 2), Math.floor(height * 0.6)));
    const gap = height > 12 && !this.#prompt.completion.menu ? [""] : [];
    const roomBelow = Math.max(0, Math.min(height - editor.length - 1, height >> 1));
    const below = [...status.widgetLines("belowEditor", width, height), ...gap, ...this.#footer(width)];
    below.splice(roomBelow);
    const above = [
      ...activity.lines(`${keymap.label("app.interrupt")} interrupts`),
      ...status.queuedLines(`${keymap.label("app.message.dequeue")} takes them back`),
      ...status.widgetLines("aboveEditor", width, height),
    ];
    return [...work, ...(above.length > 0 ? ["", ...above] : []), ...spacer, ...editor, ...below];
  }

  handleKey(key: Key): void {
    const previous = this.#pending?.action;
    this.#pending = undefined;
    this.#lastTyped = performance.now();
    // Process 0 is the whole job, as Ctrl+Z would stop it.
    if (this.client.keymap.dispatch(key, { "app.suspend": () => this.#suspend(0) })) return;
    if (this.#dialog) this.#dialog.handleKey(key);
    else this.#handlePromptKey(key, previous);
  }

  #handlePromptKey(key: Key, previous: string | undefined): void {
    const { client } = this;
    if (this.#prompt.completion.handleKey(key)) return;
    const run = (work: () => unknown) => (): void => void client.attempt(work);
    const commands = (): Promise<typeof import("./commands.ts")> => import("./commands.ts");
    const handled = client.keymap.dispatch(key, {
      "app.interrupt": run(() => this.#interruptOrRewind(previous === "app.interrupt")),
      "app.clear": run(() => this.#clearOrQuit(previous === "app.clear")),
      "app.exit": () => this.#prompt.draft.text === "" && void client.submit("/quit"),
      "app.repaint": () => this.output.clear(),
      "app.editor.external": run(() => this.#editExternally()),
      "app.message.dequeue": run(() => client.takeBackQueued()),
      "app.model.select": () => void client.submit("/model"),
      "app.tools.expand": run(async () => (await commands()).readTranscript(client)),
      "app.thinking.toggle": run(async () => (await commands()).toggleThinking(client)),
      "app.thinking.cycle": run(async () => (await commands()).cycleThinking(client)),
    });
    if (handled) return;
    const shortcut = client.pith.registered.shortcuts.entries.findLast(({ name }) => keyName(name) === key.name);
    if (shortcut) void client.attempt(() => shortcut.item.handler());
    else this.#prompt.handleKey(key);
  }

  #footer(width: number): string[] {
    const { action, effect } = this.#pending ?? {};
    const hint = action ? hang("  ", `${this.client.keymap.label(action)} again to ${effect}`, width) : [];
    return this.#prompt.completion.menu ? [] : [...hint, ...renderSafely(() => this.client.status.footerLines(width))];
  }

  async #interruptOrRewind(isRepeated: boolean): Promise<void> {
    const { client } = this;
    const { agent, prompts } = client.pith;
    const isAtRest = !client.activity.busy && this.#prompt.draft.text === "";
    if (isAtRest && agent.state.messages.length > 0 && prompts.commands().has("rewind")) {
      if (isRepeated) return client.submit("/rewind");
      this.#pending = { action: "app.interrupt", effect: "go back to an earlier prompt" };
    }
    await client.interrupt();
  }

  async #clearOrQuit(isRepeated: boolean): Promise<void> {
    const { client } = this;
    if (isRepeated) return client.ended.resolve(0);
    if (this.#prompt.draft.text !== "") this.#prompt.set("");
    else if (client.activity.busy) void client.attempt(() => client.interrupt());
    const pending = { action: "app.clear", effect: "quit" };
    this.#pending = pending;
    const { stopping } = await client.pith.fire("before_quit", { stopping: [] });
    if (stopping.length > 0) pending.effect += `, which stops ${stopping.map((one) => oneLine(one, 60)).join(", ")}`;
  }

  async #editExternally(): Promise<void> {
    const { env } = this.client.pith.options;
    this.#prompt.set(await this.#lendTerminal(() => editExternally(this.#prompt.draft.value, env)));
  }

  readonly #onStopSignal = (): void => this.#suspend(process.pid);

  /** The call to `kill` returns once the shell has resumed pith. */
  #suspend(pid: number): void {
    void this.#lendTerminal(async () => process.kill(pid, "SIGTSTP"));
  }

  async #lendTerminal<T>(work: () => Promise<T>): Promise<T> {
    await this.close();
    return work().finally(() => this.open());
  }

  /** A question too tall for the live area is printed, so that all of it can be read before it is answered. */
  #fitted<Asked extends Question>(question: Asked): Asked {
    const { width, height } = this.output;
    const lines = heading(question, width);
    if (lines.length <= Math.max(2, height - 10)) return question;
    this.output.print(["", ...lines]);
    return { ...question, title: oneLine(question.title).slice(0, 2 * width), message: undefined };
  }

  #forModules(): Terminal {
    const { client, output } = this;
    const { draft } = this.#prompt;
    return {
      get width() {
        return output.width;
      },
      get height() {
        return output.height;
      },
      get draft() {
        return draft.value;
      },
      keymap: client.keymap,
      redraw: () => output.redraw(),
      showDialog: (component, closed) => client.inTurn(() => this.#showComponent(component, closed)),
      setWidget: (key, widget, placement) => client.status.setWidget(key, widget, placement),
      addPainter: (painter) => client.transcript.painters.add("", painter),
    };
  }

  /** A component gets every key, but Ctrl+C twice in a row closes one that would otherwise trap the user. */
  #showComponent(component: Component, closed: AbortSignal): Promise<undefined> {
    let lastKey = "";
    const create = (done: Done<undefined>): Component => ({
      render: (width, height) => component.render(width, height),
      handleKey: (key) => {
        if (key.name === "ctrl+c" && lastKey === key.name) done();
        else void this.client.attempt(() => component.handleKey(key));
        lastKey = key.name;
      },
    });
    this.client.transcript.releaseNotes();
    return this.#showDialog(create, closed);
  }

  async #showDialog<T>(create: (done: Done<T>) => Component, signal?: AbortSignal, leastPauseMs = 0) {
    const pauseMs = () => (this.#prompt.draft.text === "" ? leastPauseMs : TYPING_PAUSE_MS);
    while (performance.now() - this.#lastTyped < pauseMs()) await Bun.sleep(FRAME_MS);
    if (signal?.aborted) return undefined;
    const { promise, resolve } = Promise.withResolvers<T | undefined>();
    const done: Done<T> = (value) => {
      if (this.#dialog === dialog) this.#dialog = undefined;
      this.output.redraw();
      resolve(value);
    };
    const dialog = create(done);
    this.#dialog = dialog;
    signal?.addEventListener("abort", () => done());
    this.output.redraw();
    return promise;
  }
}
