// Turns the app's events into lines: finished ones go to the output once, and the rest are drawn again on request.

import type { AgentMessage } from "../../core/agent/types.ts";
import type { Pith } from "../../core/app/app.ts";
import type { AppEvent, FileChange } from "../../core/app/events.ts";
import { oneLine } from "../../core/io/text.ts";
import { imagesOf, textOf } from "../../core/model/messages.ts";
import type { AssistantMessage, Content, StreamEvent } from "../../core/model/types.ts";
import { plural, shortCount } from "../../shared/format.ts";
import { dim, green, red, yellow } from "../../shared/style.ts";
import { hang, wrap } from "./terminal/layout.ts";
import { MarkdownStream } from "./terminal/markdown/stream.ts";
import { renderSafely } from "./terminal/screen.ts";
import {
  callsIn,
  hiddenThinking,
  imagePlaceholder,
  messageLines,
  noteLines,
  storedLines,
  type Tone,
  thinkingLine,
} from "./views/message.ts";
import { type Call, finishedTool, runningTool, type View } from "./views/tool.ts";

export interface Printer {
  readonly width: number;
  print(lines: string[]): void;
  /** Left out where images cannot be drawn. */
  printImage?(base64: string, placeholder: string): void;
}

interface Streaming {
  index: number;
  isThinking: boolean;
  markdown: MarkdownStream;
  characters: number;
  /** Whether the last line that was printed is one of its own. */
  begun: boolean;
}

const RECENT_LINES = 200;
const MAX_FILES = 12;
const LIVE_OUTPUT_CHARACTERS = 20_000;
/** The id under which the user's own `!command` is shown among the running tools. */
const SHELL = "!";

export class Transcript {
  readonly #output: Printer;
  readonly #pith: Pith;
  #streaming: Streaming | undefined;
  #sawDelta = false;
  readonly #running = new Map<string, Call & { since: number; output: string }>();
  /** Calls of one line stand together, with no blank line between them. */
  #lastWasShortCall = false;
  #heldNotes: string[][] | undefined;

  constructor(output: Printer, pith: Pith) {
    this.#pith = pith;
    this.#output = output;
  }

  get view(): View {
    const { place, settings, tools } = this.#pith;
    return { width: this.#output.width, cwd: place.cwd, tools: tools.all(), hideThinking: settings.hideThinkingBlock };
  }

  /** Prints a block of lines, after a blank one. */
  say(lines: string[], isCall = false): void {
    if (lines.length === 0) return;
    // A block in the middle of a reply needs a blank line after it too.
    if (this.#streaming) this.#streaming.begun = false;
    const isShortCall = isCall && lines.length === 1;
    this.#output.print(isShortCall && this.#lastWasShortCall ? lines : ["", ...lines]);
    this.#lastWasShortCall = isShortCall;
  }

  /** A quiet line of pith's own. */
  remark(text: string): void {
    this.say(wrap(dim(text), this.#output.width));
  }

  note(text: string, tone: Tone = "info"): void {
    // Information keeps its addresses and paths whole, for the terminal to wrap.
    const fit = (line: string): string[] => (/\S{30}/.test(line) ? [line] : wrap(line, this.#output.width));
    const lines = noteLines(text, tone, this.#output.width);
    const block = tone === "info" ? lines.flatMap(fit) : lines;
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
    this.say(renderSafely(() => messageLines(message, this.view)));
  }

  /** Prints the end of a conversation, and says how much came before. */
  replay(messages: AgentMessage[], hint: string): void {
    const blocks: { lines: string[]; isCall: boolean }[] = [];
    let room = RECENT_LINES;
    const calls = callsIn(messages.slice(-2 * RECENT_LINES));
    for (const message of messages.slice(-RECENT_LINES).reverse()) {
      if (room <= 0) break;
      const lines = renderSafely(() => storedLines(message, this.view, calls));
      blocks.unshift({
        lines: lines.length > RECENT_LINES ? [dim("…"), ...lines.slice(-RECENT_LINES)] : lines,
        isCall: message.role === "toolResult",
      });
      room -= lines.length + 1;
    }
    const earlier = messages.length - blocks.length;
    if (earlier > 0) this.remark(`… ${plural(earlier, "earlier message")} · ${hint}`);
    for (const { lines, isCall } of blocks) this.say(lines, isCall);
  }

  /** Shows the user's own command as running, until the returned function is called. */
  startShell(command: string): () => void {
    this.#startCall(SHELL, { name: "bash", arguments: { command } });
    return () => this.#running.delete(SHELL);
  }

  handle(event: AppEvent): void {
    switch (event.type) {
      case "message_update":
        this.#stream(event.assistantMessageEvent);
        break;
      case "message_end":
        this.#endMessage(event.message);
        break;
      case "tool_execution_start":
        this.#startCall(event.toolCallId, { name: event.toolName, arguments: event.args });
        break;
      case "tool_execution_update":
        this.#showOutput(event.toolCallId, () => textOf(event.partialResult.content));
        break;
      case "bash_execution_update":
        this.#showOutput(SHELL, (output) => (output + event.delta).slice(-LIVE_OUTPUT_CHARACTERS));
        break;
      case "tool_execution_end": {
        const call = this.#running.get(event.toolCallId) ?? { name: event.toolName, arguments: {} };
        this.#running.delete(event.toolCallId);
        const result = { ...event.result, isError: event.isError };
        const lines = renderSafely(() => finishedTool(call, result, this.view, event.durationMs));
        this.say(lines, true);
        this.#printImages(result.content);
        break;
      }
      default:
        this.#report(event);
    }
  }

  /** Prints what the streaming text has finished since the last call. */
  flush(): void {
    if (this.#streaming) this.#printStreamed(this.#streaming, this.#streaming.markdown.take(this.#output.width));
  }

  /** What is still under way. Call `flush` first. */
  live(): string[] {
    const streaming = this.#streaming;
    if (!streaming && this.#running.size === 0) return [];
    const { view } = this;
    const text = streaming && !this.#isHidden(streaming) ? streaming.markdown.live(view.width) : [];
    const tools = [...this.#running.values()].flatMap((call) =>
      runningTool(call, call.output, view, performance.now() - call.since),
    );
    return [
      ...(text.length > 0 && !streaming?.begun ? [""] : []),
      ...(streaming?.isThinking ? text.map(thinkingLine) : text),
      ...(tools.length > 0 ? ["", ...tools] : []),
    ];
  }

  endStream(): void {
    const streaming = this.#streaming;
    if (!streaming) return;
    this.#printStreamed(streaming, streaming.markdown.end(this.#output.width));
    this.#streaming = undefined;
    if (this.#isHidden(streaming)) this.say([hiddenThinking(streaming.characters)]);
  }

  #report(event: AppEvent): void {
    if (event.type === "files_changed") this.say(changedFiles(event.files, this.#output.width));
    else if (event.type === "extension_error")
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
    if (this.#streaming?.index !== event.contentIndex) this.endStream();
    const isThinking = event.type === "thinking_delta";
    this.#streaming ??= {
      index: event.contentIndex,
      isThinking,
      markdown: new MarkdownStream(),
      characters: 0,
      begun: false,
    };
    this.#streaming.markdown.push(event.delta);
    this.#streaming.characters += event.delta.length;
    this.#sawDelta = true;
  }

  #printStreamed(streaming: Streaming, lines: string[]): void {
    if (lines.length === 0 || this.#isHidden(streaming)) return;
    const styled = streaming.isThinking ? lines.map(thinkingLine) : lines;
    if (streaming.begun) this.#output.print(styled);
    else this.say(styled);
    streaming.begun = true;
  }

  #isHidden(streaming: Streaming): boolean {
    return streaming.isThinking && this.#pith.settings.hideThinkingBlock;
  }

  #endMessage(message: AgentMessage): void {
    if (message.role === "assistant") this.#endReply(message);
    // Tools and `!commands` were shown when they ended, which may be long before they enter the conversation.
    else if (message.role !== "toolResult" && message.role !== "bashExecution") this.show(message);
    if (message.role === "user") this.#printImages(message.content);
  }

  #endReply(reply: AssistantMessage): void {
    this.endStream();
    // How it ended is told by the retry or the halt that follows.
    if (!this.#sawDelta) this.say(messageLines({ ...reply, stopReason: "stop" }, this.view));
    if (reply.stopReason === "length") this.note("The reply was cut off at the model's output limit.", "warning");
    this.#sawDelta = false;
  }

  #startCall(id: string, call: Call): void {
    this.#running.set(id, { ...call, since: performance.now(), output: "" });
  }

  #showOutput(id: string, update: (output: string) => string): void {
    const call = this.#running.get(id);
    if (call) call.output = update(call.output);
  }

  #printImages(content: string | Content[]): void {
    for (const image of imagesOf(content)) {
      if (this.#output.printImage) this.#output.printImage(image.data, imagePlaceholder(image));
      else this.#output.print([imagePlaceholder(image)]);
    }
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
