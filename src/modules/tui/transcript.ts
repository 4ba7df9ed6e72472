// Turns the app's events into lines: finished ones go to the output once, and the rest are drawn again on request.

import type { AgentMessage, AppEvent, AssistantMessage, Content, Display, FileChange, Pith } from "../../core.ts";
import { imagesOf, plainText, type StreamEvent, Table, type ToolResult, textOf, textResult } from "../../core.ts";
import { dim, green, red, yellow } from "../../shared/style.ts";
import type { Call, Painter } from "../../shared/terminal/components.ts";
import { hang, wrap } from "../../shared/terminal/layout.ts";
import { MarkdownStream } from "../../shared/terminal/markdown/stream.ts";
import { oneLine, plural, shortCount } from "../../shared/text.ts";
import type { Output } from "./host.ts";
import { renderSafely } from "./terminal/screen.ts";
import * as views from "./views/message.ts";
import { finishedTool, leftOut, painted, runningTool, type View } from "./views/tool.ts";

interface Streaming {
  index: number;
  isThinking: boolean;
  markdown: MarkdownStream;
  characters: number;
  /** Whether the last line that was printed belongs to this block. */
  begun: boolean;
}

const RECENT_LINES = 200;
const MAX_FILES = 12;
const LIVE_OUTPUT_CHARACTERS = 20_000;
/** The id under which the user's own `!command` is shown among the running tools. */
const SHELL = "!";

export class Transcript {
  readonly painters = new Table<Painter>();
  #streaming: Streaming | undefined;
  #sawDelta = false;
  readonly #running = new Map<string, { call: Call; since: number; soFar?: ToolResult }>();
  /** Calls of one line stand together, with no blank line between them. */
  #lastWasShortCall = false;
  #heldNotes: string[][] | undefined;

  constructor(
    private readonly output: Output,
    private readonly pith: Pith,
    private readonly expandHint: () => string,
  ) {}

  get view(): View {
    const { place, settings, tools } = this.pith;
    return {
      width: this.output.width,
      cwd: place.cwd,
      tools: tools.all(),
      painters: this.painters.entries.map(({ item }) => item),
      expandHint: this.expandHint(),
      hideThinking: settings.hideThinkingBlock,
    };
  }

  /** Prints a block of lines, after a blank one. */
  say(lines: string[], isCall = false): void {
    if (lines.length === 0) return;
    // A block in the middle of a reply needs a blank line after it too.
    if (this.#streaming) this.#streaming.begun = false;
    const isShortCall = isCall && lines.length === 1;
    this.output.print(isShortCall && this.#lastWasShortCall ? lines : ["", ...lines]);
    this.#lastWasShortCall = isShortCall;
  }

  /** A quiet line of pith's own. */
  remark(text: string): void {
    this.say(wrap(dim(text), this.output.width));
  }

  note(text: string, tone: views.Tone = "info"): void {
    const block = views.noteLines(text, tone, this.output.width);
    if (this.#heldNotes) this.#heldNotes.push(block);
    else this.say(block);
  }

  /** Keeps notes back until `releaseNotes`, because a replay that followed them would scroll them out of sight. */
  holdNotes(): void {
    this.#heldNotes ??= [];
  }

  releaseNotes(): void {
    for (const block of this.#heldNotes ?? []) this.say(block);
    this.#heldNotes = undefined;
  }

  show(message: AgentMessage): void {
    this.say(renderSafely(() => views.messageLines(message, this.view)));
  }

  /** Prints the end of a conversation, and says how much came before. */
  replay(messages: AgentMessage[]): void {
    const blocks: { lines: string[]; isCall: boolean }[] = [];
    let room = RECENT_LINES;
    const calls = views.callsIn(messages.slice(-2 * RECENT_LINES));
    for (const message of messages.slice(-RECENT_LINES).reverse()) {
      if (room <= 0) break;
      const lines = renderSafely(() => views.storedLines(message, this.view, calls));
      const shown = lines.length > RECENT_LINES ? [dim("…"), ...lines.slice(-RECENT_LINES)] : lines;
      blocks.unshift({ lines: shown, isCall: message.role === "toolResult" });
      room -= lines.length + 1;
    }
    const earlier = messages.length - blocks.length;
    if (earlier > 0) this.say(leftOut(`… ${plural(earlier, "earlier message")}`, this.view));
    for (const { lines, isCall } of blocks) this.say(lines, isCall);
  }

  /** Shows the user's own command as running, until the returned function is called. */
  startShell(command: string): () => void {
    this.#startCall({ id: SHELL, name: "bash", arguments: { command } });
    return () => this.#running.delete(SHELL);
  }

  handle(event: AppEvent): void {
    if (event.type === "message_update") this.#stream(event.assistantMessageEvent);
    else if (event.type === "message_end") this.#endMessage(event.message);
    else if (event.type === "extension_ui_request" && event.method === "notify") this.#notify(event);
    else if ("toolCallId" in event || event.type === "bash_execution_update") this.#followCall(event);
    else this.#report(event);
  }

  /** Prints what the streaming text has finished since the last call, and returns the lines that are still under way. */
  update(): string[] {
    const streaming = this.#streaming;
    if (!streaming && this.#running.size === 0) return [];
    const { view } = this;
    if (streaming) this.#printStreamed(streaming, streaming.markdown.take(view.width));
    const text = streaming && !this.#isHidden(streaming) ? streaming.markdown.live(view.width) : [];
    const tools = [...this.#running.values()].flatMap(({ call, since, soFar }) =>
      renderSafely(() => runningTool(call, soFar, view, performance.now() - since)),
    );
    return [
      ...(text.length > 0 && !streaming?.begun ? [""] : []),
      ...(streaming?.isThinking ? text.map(views.thinkingLine) : text),
      ...(tools.length > 0 ? ["", ...tools] : []),
    ];
  }

  endStream(): void {
    const streaming = this.#streaming;
    if (!streaming) return;
    this.#printStreamed(streaming, streaming.markdown.end(this.output.width));
    this.#streaming = undefined;
    if (this.#isHidden(streaming)) this.say([views.hiddenThinking(streaming.characters)]);
  }

  #notify({ message, format, notifyType }: Extract<Display, { method: "notify" }>): void {
    if (format === "quiet") this.remark(plainText(message));
    else if (!format) this.note(message, notifyType);
  }

  #followCall(event: AppEvent): void {
    const running = this.#running.get("toolCallId" in event ? event.toolCallId : SHELL);
    if (event.type === "tool_execution_start") {
      this.#startCall({ id: event.toolCallId, name: event.toolName, arguments: event.args });
    } else if (event.type === "tool_execution_update" && running) {
      running.soFar = event.partialResult;
    } else if (event.type === "bash_execution_update" && running) {
      running.soFar = textResult((textOf(running.soFar?.content ?? "") + event.delta).slice(-LIVE_OUTPUT_CHARACTERS));
    } else if (event.type === "tool_execution_end") {
      this.#running.delete(event.toolCallId);
      const ended = running?.call ?? { id: event.toolCallId, name: event.toolName, arguments: {} };
      const result = { ...event.result, isError: event.isError };
      const lines = renderSafely(() => finishedTool(ended, result, this.view, event.durationMs));
      this.say(lines, true);
      this.#printImages(result.content);
    }
  }

  #report(event: AppEvent): void {
    if (event.type === "files_changed") this.say(changedFiles(event.files, this.output.width));
    else if (event.type === "entry_appended") {
      const space = { width: this.output.width };
      this.say(renderSafely(() => painted(this.view, (painter) => painter.entry?.(event.entry, space)) ?? []));
    } else if (event.type === "extension_error")
      this.note(`${event.extensionPath} (${event.event}): ${event.error}`, "error");
    else if (event.type === "auto_retry_start") this.note(event.errorMessage, "warning");
    else if (event.type === "agent_settled" && event.halt) {
      if (event.aborted) this.remark("Interrupted.");
      else this.note(event.halt.reason, event.halt.kind === "error" ? "error" : "warning");
    } else if (event.type === "compaction_end" && event.result) {
      const { tokensBefore, estimatedTokensAfter } = event.result;
      this.remark(`◆ Compacted from ${shortCount(tokensBefore)} to ${shortCount(estimatedTokensAfter)} tokens`);
    } else if (event.type === "compaction_end" && event.errorMessage && event.reason !== "manual") {
      this.note(event.errorMessage, "warning");
    }
  }

  #stream(event: StreamEvent): void {
    if (event.type === "toolcall_start") this.endStream();
    if (event.type !== "text_delta" && event.type !== "thinking_delta") return;
    const [index, isThinking] = [event.contentIndex, event.type === "thinking_delta"];
    if (this.#streaming?.index !== index) this.endStream();
    this.#streaming ??= { index, isThinking, markdown: new MarkdownStream(), characters: 0, begun: false };
    this.#streaming.markdown.push(event.delta);
    this.#streaming.characters += event.delta.length;
    this.#sawDelta = true;
  }

  #printStreamed(streaming: Streaming, lines: string[]): void {
    if (lines.length === 0 || this.#isHidden(streaming)) return;
    const styled = streaming.isThinking ? lines.map(views.thinkingLine) : lines;
    if (streaming.begun) this.output.print(styled);
    else this.say(styled);
    streaming.begun = true;
  }

  #isHidden(streaming: Streaming): boolean {
    return streaming.isThinking && this.pith.settings.hideThinkingBlock;
  }

  #endMessage(message: AgentMessage): void {
    if (message.role === "assistant") this.#endReply(message);
    // Tools and `!commands` were shown when they ended, which may be long before they enter the conversation.
    else if (message.role !== "toolResult" && message.role !== "bashExecution") this.show(message);
    if (message.role === "user") this.#printImages(message.content);
  }

  #endReply(reply: AssistantMessage): void {
    this.endStream();
    // A failure or an interruption is not shown here, because the retry or the halt that follows reports it.
    if (!this.#sawDelta) this.say(views.messageLines({ ...reply, stopReason: "stop" }, this.view));
    if (reply.stopReason === "length") this.note("The reply was cut off at the model's output limit.", "warning");
    this.#sawDelta = false;
  }

  #startCall(call: Call): void {
    this.#running.set(call.id, { call, since: performance.now() });
  }

  #printImages(content: string | Content[]): void {
    for (const image of imagesOf(content)) this.output.printImage(image.data, views.imagePlaceholder(image));
  }
}

function changedFiles(files: FileChange[], width: number): string[] {
  if (files.length === 0) return [];
  const marks = { added: green("A"), modified: yellow("M"), deleted: red("D") };
  return [
    ...wrap(dim(`${plural(files.length, "file")} changed · /diff shows how, /undo takes it back`), width),
    ...files.slice(0, MAX_FILES).flatMap(({ change, path }) => hang(`  ${marks[change]} `, oneLine(path), width)),
    ...(files.length > MAX_FILES ? [dim(`  … and ${files.length - MAX_FILES} more`)] : []),
  ];
}
