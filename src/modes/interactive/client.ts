// The interactive client of the app: what the user enters becomes commands, and events become what the user sees.
// It draws nothing itself, so it is the same under every host.

import { basename, join } from "node:path";
import type { App } from "../../app/app.ts";
import type { AppEvent } from "../../app/events.ts";
import { readConfig } from "../../io/config-file.ts";
import { messageOf } from "../../io/errors.ts";
import { Keymap, keyName } from "../../terminal/keymap.ts";
import { Activity } from "./activity.ts";
import { APP_BINDINGS } from "./bindings.ts";
import { OWN_COMMANDS, runSlashCommand } from "./commands/index.ts";
import type { Host } from "./host.ts";
import { Pacer } from "./pacer.ts";
import { Requests } from "./requests.ts";
import { Status } from "./status.ts";
import { Transcript } from "./transcript.ts";

export type Queue = "steer" | "followUp";
/** An exit code, or the wish to start over with the demo. */
export type Outcome = number | "demo";

/** A slash and a name. A path such as `/usr/bin` or `/app.js` is no command. */
const SLASH_COMMAND = /^\/([^\s/.]*|skill:\S+)(?:\s+([\s\S]*))?$/;
const CHANGES_STATUS =
  /^(?:turn_end|agent_settled|compaction_end|model_changed|thinking_level_changed|session_info_changed)$/;

export class Client {
  readonly keymap = new Keymap(APP_BINDINGS);
  readonly activity = new Activity(() => this.host.redraw());
  readonly status: Status;
  readonly host: Host;
  readonly transcript: Transcript;
  /** Ours and the app's. */
  commands: { name: string; description?: string }[] = OWN_COMMANDS;
  /** Extensions' shortcuts: the key as they wrote it, by the decoder's name for it. */
  shortcuts = new Map<string | undefined, { key: string; description?: string }>();
  readonly ended = Promise.withResolvers<Outcome>();
  readonly #requests = new Requests(this);
  /** What is sent early waits for this, so that it shows after the conversation that it continues. */
  readonly #started = Promise.withResolvers<void>();
  readonly #pacer = new Pacer();
  #lastProblems: string[] = [];
  #shellRuns = false;

  constructor(
    readonly app: App,
    createHost: (client: Client) => Host,
  ) {
    this.status = new Status(this);
    this.host = createHost(this);
    this.transcript = new Transcript(this.host, app.options.cwd);
  }

  async start(): Promise<void> {
    this.#loadKeys();
    this.transcript.holdNotes();
    await this.activity.during("Starting", this.app.start());
    await this.refresh();
    this.host.setTitle(`pith · ${basename(this.app.options.cwd)}`);
    await this.#replay();
    this.#started.resolve();
  }

  handle(event: AppEvent): Promise<void> | undefined {
    if (event.type === "agent_settled") this.alertIfLong(event.halt?.reason ?? "pith is done", event.aborted);
    this.transcript.handle(event);
    this.activity.handle(event);
    this.host.redraw();
    if (event.type === "message_update") return this.#pacer.pause();
    if (event.type === "message_end") this.#pacer.reset();
    if (event.type === "extension_ui_request" || event.type === "extension_ui_closed") this.#requests.handle(event);
    else if (event.type === "queue_update") this.status.queues = event;
    else if (event.type === "shutdown_requested") this.ended.resolve(0);
    else if (event.type === "session_changed") return this.#showSession();
    else if (event.type === "agent_settled" && event.halt) void this.attempt(() => this.takeBackQueued());
    if (CHANGES_STATUS.test(event.type)) void this.attempt(() => this.status.refresh());
  }

  /** What cannot be carried out goes back to the editor, with the reason. */
  async submit(text: string, queue: Queue = "steer", files: string[] = []): Promise<void> {
    const [slash, name = "", args = ""] = SLASH_COMMAND.exec(text) ?? [];
    const done = await this.attempt(async () => {
      if (slash && (await runSlashCommand(this, name, args.trim()))) return;
      await this.#started.promise;
      if (text.startsWith("!")) return this.#runShell(text);
      const { disposition } = await this.app.send({
        type: "prompt",
        message: text,
        files,
        attach: true,
        streamingBehavior: queue,
      });
      if (disposition === "handled") await this.refresh();
    });
    // A command without arguments is quicker to type again than to delete.
    if (!done && (!slash || args)) this.host.giveBack(text);
  }

  async interrupt(): Promise<void> {
    await this.app.send({ type: this.#shellRuns ? "abort_bash" : "abort" });
    if (!this.activity.busy) await this.takeBackQueued();
  }

  async takeBackQueued(): Promise<void> {
    const { steering, followUp } = await this.app.send({ type: "clear_queue" });
    for (const text of [...steering, ...followUp].reverse()) this.host.giveBack(text);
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
      this.host.redraw();
    }
  }

  /** Reads again all that a command such as `/reload` may have changed. */
  async refresh(): Promise<void> {
    const { settings } = await this.app.send({ type: "get_settings" });
    this.transcript.hideThinking = settings.hideThinkingBlock;
    this.status.settings = settings;
    const { commands } = await this.app.send({ type: "get_commands" });
    const isOwn = (name: string): boolean => OWN_COMMANDS.some((own) => own.name === name);
    this.commands = [...OWN_COMMANDS, ...commands.filter(({ name }) => !isOwn(name))];
    const { shortcuts } = await this.app.send({ type: "get_shortcuts" });
    this.shortcuts = new Map(shortcuts.map((shortcut) => [keyName(shortcut.key), shortcut]));
    const hidden = commands
      .filter(({ name, source }) => source && isOwn(name))
      .map(({ name, sourceInfo }) => `/${name} is built in. Rename the one in ${sourceInfo?.path} to use it.`);
    this.#warnOnce([...this.#loadKeys(), ...hidden]);
    await this.status.refresh();
  }

  alertIfLong(message: string, userIsHere = false): void {
    const seconds = this.status.settings?.notifyAfterSeconds;
    if (!userIsHere && seconds && this.activity.runMs >= seconds * 1000) this.host.alert(message);
  }

  /** The app waits for this, so that what it says next shows below the conversation. */
  async #showSession(): Promise<void> {
    this.host.clear();
    await this.attempt(() => this.#replay());
    void this.attempt(() => this.status.refresh());
  }

  async #replay(): Promise<void> {
    const { messages } = await this.app.send({ type: "get_messages" });
    this.transcript.replay(messages, `${this.keymap.label("app.tools.expand")} shows all`);
    this.transcript.releaseNotes();
    this.host.redraw(true);
  }

  async #runShell(text: string): Promise<void> {
    const excludeFromContext = text.startsWith("!!");
    const command = text.slice(excludeFromContext ? 2 : 1).trim();
    if (!command) throw new Error("Put a command after the !, such as !git status.");
    if (this.#shellRuns) throw new Error("Your last command is still running. Wait for it, or interrupt it.");
    this.#shellRuns = true;
    const end = this.transcript.startShell(command);
    try {
      const request = { command, excludeFromContext };
      const result = await this.activity.during("Running", this.app.send({ type: "bash", ...request }));
      this.transcript.show({ role: "bashExecution", ...request, ...result, timestamp: Date.now() });
    } finally {
      this.#shellRuns = false;
      end();
    }
    await this.status.refresh();
  }

  /** Returns what was wrong with the file. */
  #loadKeys(): string[] {
    const path = join(this.app.options.home, "keybindings.json");
    try {
      return this.keymap.configure(readConfig(path)).map((problem) => `${path}: ${problem}.`);
    } catch (error) {
      return [messageOf(error)];
    }
  }

  #warnOnce(problems: string[]): void {
    const fresh = problems.filter((problem) => !this.#lastProblems.includes(problem));
    if (fresh.length > 0) this.transcript.note(fresh.join("\n"), "warning");
    this.#lastProblems = problems;
  }
}
