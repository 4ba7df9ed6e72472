// The interactive client: what the user enters becomes calls on pith, and events become what the user sees.
// It draws nothing itself, so it is the same under every host.

import { basename, join } from "node:path";
import type { AppEvent, Dialog, Ending, Pith, QueueName } from "../../core.ts";
import { messageOf, nearestWord, readConfig } from "../../core.ts";
import { takeQueued } from "../../shared/client.ts";
import { fuzzyFilter } from "../../shared/fuzzy.ts";
import { Keymap } from "../../shared/terminal/keymap.ts";
import { SLASH_COMMAND } from "../../shared/usage.ts";
import { Activity } from "./activity.ts";
import type { Host, Output } from "./host.ts";
import { Pacer } from "./pacer.ts";
import { askDialog, isDialog } from "./requests.ts";
import { Status } from "./status.ts";
import { Transcript } from "./transcript.ts";
import { diffDocument, logDocument } from "./views/documents.ts";

/** The names that other programs use for these commands. */
const ALIASES = {
  help: ["", "hotkeys"],
  new: ["clear", "reset"],
  quit: ["exit"],
  resume: ["continue", "sessions"],
  session: ["cost", "usage", "tokens", "stats", "status"],
  settings: ["config", "permissions"],
};
const CHANGES_STATUS = /^(?:turn_end|agent_settled|compaction_end|model_changed|session_info_changed)$/;

export class Client {
  readonly keymap = new Keymap();
  readonly activity = new Activity(() => this.output.redraw());
  readonly status: Status;
  readonly host: Host;
  readonly output: Output;
  readonly transcript: Transcript;
  readonly ended = Promise.withResolvers<Ending>();
  readonly #openDialogs = new Map<string, AbortController>();
  /** A prompt that is sent during the start waits for this, so that it shows below the stored conversation. */
  readonly #started = Promise.withResolvers<void>();
  readonly #pacer = new Pacer(() => this.output.redraw(true));
  /** Resolves when the questions asked so far are over. */
  #questionsOver: Promise<unknown> = Promise.resolve();
  #shellCommand: AbortController | undefined;

  constructor(
    readonly pith: Pith,
    createHost: (client: Client) => Host,
  ) {
    this.status = new Status(pith, () => this.output.redraw());
    this.host = createHost(this);
    this.output = this.host.output;
    // The line mode has no keys of its own.
    const expandHint = () => (this.host.terminal ? `${this.keymap.label("app.tools.expand")} shows all` : "");
    this.transcript = new Transcript(this.output, pith, expandHint);
    // The question about trust comes before `load`, and already needs the user's keys.
    pith.on("project_trust", () => this.#loadKeys(), "early");
    // Warnings about a session that is being opened belong below its replayed conversation.
    pith.on("session_opened", () => this.transcript.holdNotes(), "early");
  }

  async start(): Promise<void> {
    this.transcript.holdNotes();
    const { terminal } = this.host;
    if (terminal) await this.pith.fire("terminal_opened", { terminal });
    await this.activity.during("Starting", this.pith.start());
    this.output.setTitle?.(`pith · ${basename(this.pith.place.cwd)}`);
    this.#replay();
    this.#started.resolve();
  }

  handle(event: AppEvent): void {
    if (event.type === "agent_settled" && !event.aborted) this.#alertIfLong(event.halt?.reason ?? "pith is done");
    this.transcript.handle(event);
    this.activity.handle(event);
    this.status.handle(event);
    this.output.redraw();
    if (event.type === "message_update") this.#pacer.noteDelta(this.pith.agent.state.model.baseUrl);
    else if (event.type === "message_end") this.#pacer.endReply();
    else if (event.type === "extension_ui_request") this.#handleRequest(event);
    else if (event.type === "extension_ui_closed") this.#openDialogs.get(event.id)?.abort();
    else if (event.type === "shutdown_requested") this.ended.resolve(0);
    else if (event.type === "agent_settled" && event.halt) this.takeBackQueued();
    else if (event.type === "session_changed") {
      this.output.clear?.();
      void this.attempt(() => this.#replay());
    }
    if (CHANGES_STATUS.test(event.type)) void this.attempt(() => this.status.refresh());
  }

  /** Text that cannot be sent goes back to the editor, and the reason is shown. */
  async submit(text: string, queue: QueueName = "steer", files: string[] = []): Promise<void> {
    const [slash, name = "", args = ""] = SLASH_COMMAND.exec(text) ?? [];
    const done = await this.attempt(async () => {
      if (name !== "quit") await this.#started.promise;
      if (text.startsWith("!")) return this.#runShellCommand(text);
      const message = slash ? `/${this.#commandFor(name)}${text.slice(name.length + 1)}` : text;
      const { disposition } = await this.pith.prompts.send({ message, files, attach: true, streamingBehavior: queue });
      if (disposition === "handled") this.status.refresh();
    });
    // A command without arguments is quicker to type again than to delete.
    if (!done && (!slash || args)) this.host.setDraft(text, true);
  }

  async interrupt(): Promise<void> {
    await this.pith.fire("escape", {});
    if (this.#shellCommand) return this.#shellCommand.abort();
    await this.pith.prompts.abort();
    if (!this.activity.busy) this.takeBackQueued();
  }

  takeBackQueued(): void {
    const { steering, followUp } = takeQueued(this.pith.agent);
    for (const text of [...steering, ...followUp].reverse()) this.host.setDraft(text, true);
  }

  /** A host shows one question at a time, so each question waits for the earlier ones. */
  inTurn<T>(ask: (host: Host) => Promise<T>): Promise<T> {
    const answer = this.#questionsOver.then(() => ask(this.host));
    this.#questionsOver = answer.catch(() => {});
    return answer;
  }

  /** Shows a failure in place of throwing it, and says whether the work succeeded. */
  async attempt(work: () => unknown): Promise<boolean> {
    try {
      await work();
      return true;
    } catch (error) {
      this.transcript.note(messageOf(error), "error");
      return false;
    } finally {
      this.output.redraw();
    }
  }

  #handleRequest(request: Extract<AppEvent, { type: "extension_ui_request" }>): void {
    if (isDialog(request)) void this.#answer(request.id, request);
    else if (request.method === "notify" && request.format === "diff")
      this.host.showDocument(diffDocument(request.message));
    else if (request.method === "notify" && request.format === "page")
      this.host.showDocument(logDocument(request.message));
    else if (request.method === "setTitle") this.output.setTitle?.(request.title);
    else if (request.method === "set_editor_text") this.host.setDraft(request.text, request.keepDraft);
  }

  async #answer(id: string, dialog: Dialog): Promise<void> {
    const controller = new AbortController();
    this.#openDialogs.set(id, controller);
    let answer = {};
    await this.attempt(async () => {
      // The user may need the notes to decide.
      this.transcript.releaseNotes();
      this.#alertIfLong(dialog.title);
      answer = await this.inTurn((host) => askDialog(host, dialog, controller.signal));
    });
    this.#openDialogs.delete(id);
    this.pith.ui.answer(id, answer);
  }

  #alertIfLong(message: string): void {
    const seconds = this.pith.settings.notifyAfterSeconds;
    if (seconds && (this.activity.runMs ?? 0) >= seconds * 1000) this.output.alert(message);
  }

  /** Throws for an unknown command, so that a typo never reaches the model. */
  #commandFor(name: string): string {
    const known = [...this.pith.prompts.commands().keys()];
    const [meant] = Object.entries(ALIASES).find(([, others]) => others.includes(name)) ?? [];
    const found = [name, meant].find((one) => one && known.includes(one));
    if (found) return found;
    const guess = nearestWord(name, known) ?? fuzzyFilter(known, name, String)[0];
    const advice = guess ? `Did you mean /${guess}?` : "/help lists them.";
    throw new Error(`There is no command /${name}. ${advice} To send it as text, put a space before it.`);
  }

  #replay(): void {
    this.status.refresh();
    this.transcript.replay(this.pith.agent.state.messages);
    this.transcript.releaseNotes();
    this.output.redraw(true);
  }

  async #runShellCommand(text: string): Promise<void> {
    const excludeFromContext = text.startsWith("!!");
    const command = text.slice(excludeFromContext ? 2 : 1).trim();
    if (!command) throw new Error("Put a command after the !, such as !git status.");
    if (this.#shellCommand) throw new Error("Your last command is still running. Wait for it, or interrupt it.");
    this.#shellCommand = new AbortController();
    const { signal } = this.#shellCommand;
    const end = this.transcript.startShell(command);
    try {
      const running = this.pith.fire("user_command", { command, excludeFromContext, signal });
      const { message } = await this.activity.during("Running", running);
      if (!message) throw new Error("This build of pith cannot run your own commands.");
      this.transcript.show(message);
    } finally {
      this.#shellCommand = undefined;
      end();
    }
    this.status.refresh();
  }

  #loadKeys(): void {
    const path = join(this.pith.place.home, "keybindings.json");
    try {
      const problems = this.keymap.configure(readConfig(path)).map((problem) => `${path}: ${problem}.`);
      if (problems.length > 0) this.pith.ui.warnOnce(problems.join("\n"));
    } catch (error) {
      this.pith.ui.warnOnce(messageOf(error));
    }
  }
}
