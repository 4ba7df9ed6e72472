// One session of an editor's: it runs the prompts on a pith of its own, and passes on what that pith says and asks.

import type { AppEvent, AssistantMessage, Dialog, DialogAnswer, Halt, JsonObject, Pith } from "../../core.ts";
import { messageOf } from "../../core.ts";
import { abortAll, transcriptOf } from "../../shared/client.ts";
import { contextUsage, statsIn } from "../../shared/session-stats.ts";
import { configOptions } from "./config-options.ts";
import { AcpError, type Peer } from "./peer.ts";
import { dialogAnswer, permissionRequest } from "./permissions.ts";
import { type Block, sendPrompt } from "./prompt.ts";
import { chunk, notice, Transcript, type Update } from "./transcript.ts";

/** Zed misses commands that arrive while it still draws a loaded session, so it is told once more after this time. */
const REPEAT_COMMANDS_MS = 1000;

export class EditorSession {
  readonly #transcript: Transcript;
  #id = "";
  /** What pith said while it started. Undefined once the editor knows the session. */
  #held: Update[] | undefined = [];
  /** A question came before the editor knew the session, such as whether to trust the project. */
  #askedTooEarly = false;
  #cancelCount = 0;
  /** A prompt that follows a cancel at once waits for it, or it would be cancelled too. */
  #cancelled: Promise<unknown> = Promise.resolve();
  #repeat: Timer | undefined;
  #ending: { halt?: Halt; reply?: AssistantMessage } = {};
  /** The last update of each kind that describes a state. */
  readonly #states = new Map<string, Update>();

  constructor(
    readonly pith: Pith,
    private readonly peer: Peer,
  ) {
    this.#transcript = new Transcript(pith);
    pith.subscribe((event) => this.#onEvent(event));
    pith.on("tool_decided", ({ call, verdict }) =>
      verdict.decision === "allowed" ? this.#send(this.#transcript.callRuns(call.id)) : undefined,
    );
    pith.registerCommand("compact", {
      description: "Summarise the conversation to free the context",
      handler: (instructions) => pith.compaction.compact(instructions || undefined),
    });
  }

  /** Gives the session's id. A stored session keeps the editor's, even if it has to go on in a fork. */
  async start(storedId?: string): Promise<string> {
    const { pith } = this;
    try {
      await pith.start();
      const problem = pith.model ? undefined : await pith.modelChoice.require().catch(messageOf);
      if (problem) throw new AcpError("needsAuth", problem);
    } catch (error) {
      await pith.close();
      throw error;
    }
    this.#id = storedId ?? pith.session.header.id;
    return this.#id;
  }

  async replay(): Promise<void> {
    for (const message of transcriptOf(this.pith.session))
      for (const update of this.#transcript.replay(message)) await this.#write(update);
  }

  /** For a response, after which only a change is worth an update. */
  async configOptions(): Promise<JsonObject[]> {
    const state = await this.#configState();
    this.#states.set(state.sessionUpdate, state);
    return state.configOptions;
  }

  /** Called once the response that names the session is out. */
  announce(): void {
    for (const update of this.#held ?? []) void this.#write(update);
    this.#held = undefined;
    void this.#sendStates();
    this.#repeat = setTimeout(() => this.#send(this.#states.get("available_commands_update")), REPEAT_COMMANDS_MS);
  }

  /** Gives the stop reason, or throws why the run failed. */
  async prompt(blocks: Block[]): Promise<string> {
    const cancelsBefore = this.#cancelCount;
    const isCancelled = (): boolean => this.#cancelCount > cancelsBefore;
    await this.#cancelled;
    this.#ending = {};
    try {
      if (this.#askedTooEarly) {
        this.#askedTooEarly = false;
        await this.pith.reload();
      }
      if (!isCancelled()) await sendPrompt(this.pith, blocks);
      await this.pith.prompts.waitForIdle();
    } catch (error) {
      if (!isCancelled()) throw error;
    }
    await this.#sendStates();
    const { halt, reply } = this.#ending;
    if (isCancelled() || halt?.kind === "aborted") return "cancelled";
    if (halt?.kind === "error")
      throw new AcpError(reply?.failure?.kind === "auth" ? "needsAuth" : "failed", halt.reason);
    if (halt) await this.#send(notice(halt.reason));
    if (reply?.stopReason === "length") return "max_tokens";
    return halt?.kind === "limit" ? "max_turn_requests" : "end_turn";
  }

  cancel(): void {
    this.#cancelCount++;
    this.#cancelled = abortAll(this.pith).then(() => this.pith.agent.clearQueues());
  }

  close(): Promise<void> {
    this.#cancelCount++;
    clearTimeout(this.#repeat);
    return this.pith.close();
  }

  #onEvent(event: AppEvent): Promise<void> | undefined {
    const transcript = this.#transcript;
    switch (event.type) {
      case "message_update": {
        const part = event.assistantMessageEvent;
        if (part.type === "text_delta") return this.#send(chunk(part.delta));
        return part.type === "thinking_delta" ? this.#send(chunk(part.delta, "agent_thought_chunk")) : undefined;
      }
      case "message_end":
        if (event.message.role === "assistant") this.#ending.reply = event.message;
        return event.message.role === "custom" ? this.#send(transcript.replay(event.message)[0]) : undefined;
      case "tool_execution_start":
        return this.#send(
          transcript.callStarted({ id: event.toolCallId, name: event.toolName, arguments: event.args }),
        );
      case "tool_execution_update":
        return this.#send(transcript.callRuns(event.toolCallId, event.partialResult));
      case "tool_execution_end":
        return this.#send(transcript.callEnded(event.toolCallId, event.result));
      case "agent_start":
        // An accepted plan switches the mode between two runs of one prompt.
        return this.#sendStates();
      case "turn_end":
        return this.#sendUsage();
      case "agent_settled":
        this.#ending.halt = event.halt;
        return;
      case "auto_retry_start":
        return this.#send(notice(`${event.errorMessage} Retry ${event.attempt} of ${event.maxAttempts}.`));
      case "compaction_end":
        return event.aborted ? undefined : this.#send(notice(event.errorMessage ?? "The conversation was compacted."));
      case "extension_error":
        return this.#send(notice(`${event.extensionPath} failed in ${event.event}: ${event.error}`));
      case "extension_ui_request":
        if (event.method === "notify") return this.#send(notice(event.message));
        if (event.method !== "setTitle" && "title" in event)
          void this.#ask(event).then((answer) => this.pith.ui.answer(event.id, answer));
    }
  }

  async #ask(dialog: Dialog): Promise<DialogAnswer> {
    if (this.#held) {
      this.#askedTooEarly = true;
      return {};
    }
    if (dialog.method === "input" || dialog.method === "editor") {
      await this.#send(notice(`An editor cannot type an answer to "${dialog.title}". Do this in pith's terminal.`));
      return {};
    }
    const { toolCall, options, isOwnCall } = permissionRequest(dialog, this.#transcript);
    if (isOwnCall) await this.#send({ sessionUpdate: "tool_call", ...toolCall });
    const answer = await this.peer.request("session/request_permission", { sessionId: this.#id, toolCall, options });
    if (isOwnCall) await this.#send({ sessionUpdate: "tool_call_update", ...toolCall, status: "completed" });
    return dialogAnswer(answer);
  }

  /** A slash command or an extension may have changed any of these. */
  async #sendStates(): Promise<void> {
    const availableCommands = [...this.pith.prompts.commands()].map(([name, { description = "" }]) => ({
      name,
      description,
      // Without a hint, an editor sends the command as soon as it is picked.
      input: { hint: "arguments, if any" },
    }));
    await this.#sendIfNew({ sessionUpdate: "available_commands_update", availableCommands });
    await this.#sendIfNew(await this.#configState());
    await this.#sendUsage();
  }

  async #configState() {
    return { sessionUpdate: "config_option_update", configOptions: await configOptions(this.pith) };
  }

  #sendUsage(): Promise<void> | undefined {
    const { tokens = 0, contextWindow: size = 0 } = contextUsage(this.pith) ?? {};
    const cost = { amount: statsIn(this.pith.session).totals.cost, currency: "USD" };
    return this.#sendIfNew({ sessionUpdate: "usage_update", used: Math.round(tokens), size, cost });
  }

  #sendIfNew(state: Update): Promise<void> | undefined {
    const isNew = !Bun.deepEquals(state, this.#states.get(state.sessionUpdate));
    this.#states.set(state.sessionUpdate, state);
    return isNew ? this.#send(state) : undefined;
  }

  #send(update: Update | undefined): Promise<void> | undefined {
    if (update && !this.#held) return this.#write(update);
    if (update) this.#held?.push(update);
  }

  #write(update: Update): Promise<void> | undefined {
    return this.peer.send({ method: "session/update", params: { sessionId: this.#id, update } });
  }
}
