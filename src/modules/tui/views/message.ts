// How a finished message looks.

import type {
  AgentMessage,
  AssistantMessage,
  BashExecutionMessage,
  CustomMessage,
  UserMessage,
} from "../../../core.ts";
import { type ImageContent, imagesOf, plainText, textOf, typedText } from "../../../core.ts";
import { shownText } from "../../../shared/shown.ts";
import { bold, cyan, dim, italic, red, yellow } from "../../../shared/style.ts";
import type { Call } from "../../../shared/terminal/components.ts";
import { hang, wrap } from "../../../shared/terminal/layout.ts";
import { renderMarkdown } from "../../../shared/terminal/markdown/stream.ts";
import { oneLine, shortCount } from "../../../shared/text.ts";
import { finishedTool, painted, shorten, type View } from "./tool.ts";

const PROMPT_LINES = 20;

export type Tone = "info" | "warning" | "error";

export function noteLines(text: string, tone: Tone, width: number): string[] {
  const plain = plainText(text);
  if (tone === "error") return hang(red("✗ "), red(plain), width);
  if (tone === "warning") return hang(yellow("! "), plain, width);
  // Information keeps its addresses and paths whole, for the terminal to wrap.
  return plain.split("\n").flatMap((line) => (/\S{30}/.test(line) ? line : wrap(line, width)));
}

export function thinkingLine(line: string): string {
  return line && dim(italic(Bun.stripANSI(line)));
}

export function hiddenThinking(characters: number): string {
  return dim(italic(`Thought for ${shortCount(characters)} characters`));
}

export function imagePlaceholder({ mimeType, data }: ImageContent): string {
  return dim(`  [${oneLine(mimeType)}, ${shortCount(Math.round(data.length * 0.75))}B]`);
}

/** The messages' tool calls by id. A result holds its call's id, but not the arguments. */
export function callsIn(messages: AgentMessage[]): Map<string, Call> {
  const blocks = messages.flatMap((message) => (message.role === "assistant" ? message.content : []));
  const calls = blocks.filter((block) => block.type === "toolCall");
  return new Map(calls.map((call) => [call.id, call]));
}

/** Images are left to the caller, which may be able to draw them. */
export function messageLines(message: AgentMessage, view: View, calls?: Map<string, Call>): string[] {
  switch (message.role) {
    case "user":
      return promptLines(message, view);
    case "assistant":
      return replyLines(message, view);
    case "toolResult": {
      const { toolCallId: id, toolName: name } = message;
      return finishedTool(calls?.get(id) ?? { id, name, arguments: {} }, message, view);
    }
    case "bashExecution":
      return shellLines(message, view);
    case "custom":
      return message.display ? noticeLines(message, view) : [];
    case "branchSummary":
      return labelled("Summary of the branch that was left", view.full ? message.summary : "", view);
    case "compactionSummary": {
      const label = `Compacted from ${shortCount(message.tokensBefore)} tokens`;
      return labelled(label, view.full ? message.summary : "", view);
    }
    default:
      return [];
  }
}

function noticeLines(message: CustomMessage, view: View): string[] {
  const own = painted(view, (painter) => painter.message?.(message, { width: view.width, full: view.full }));
  const shown = shownText(message.details);
  if (own || shown === undefined) return own ?? labelled(oneLine(message.customType), textOf(message.content), view);
  return shown ? hang(dim("◆ "), plainText(shown), view.width) : [];
}

/** Each attached file gets one line. The pager shows all that the model got. */
function promptLines(message: UserMessage, view: View): string[] {
  const { width, full } = view;
  const { content, files } = message;
  const blocks = typeof content === "string" ? [{ text: content }] : content.filter((one) => one.type === "text");
  const [sent = "", ...attached] = blocks.map((block) => block.text);
  const prompt = plainText(full ? sent : typedText(message)).trim();
  const { kept, note } = shorten(prompt.split("\n"), PROMPT_LINES, view, PROMPT_LINES);
  // A session of 0.1.0 records no `files`. There, the first line of an attachment is a tag that names the file.
  const nameOf = (text: string, index: number): string => files?.[index] ?? text.replace(/\n.*/s, "");
  const attachments = attached.map((text, index) => (full ? plainText(text) : `+ ${oneLine(nameOf(text, index))}`));
  const notes = attachments.flatMap((text) => text.split("\n").map(dim));
  const bar = cyan("┃ ");
  const styled = [...kept.map(bold), ...note, ...notes];
  return hang(bar, styled.join("\n"), width, bar);
}

function replyLines({ content, stopReason, errorMessage }: AssistantMessage, view: View): string[] {
  const blocks = content.map((block) => {
    if (block.type === "text") return renderMarkdown(block.text, view.width);
    if (block.type !== "thinking" || !block.thinking.trim()) return [];
    if (view.hideThinking) return [hiddenThinking(block.thinking.length)];
    return renderMarkdown(block.thinking, view.width).map(thinkingLine);
  });
  if (stopReason === "error") blocks.push(noteLines(errorMessage ?? "The request failed.", "error", view.width));
  if (stopReason === "aborted") blocks.push([dim("Interrupted.")]);
  return joinBlocks(blocks);
}

function shellLines(message: BashExecutionMessage, view: View): string[] {
  const { command, output, exitCode, cancelled, excludeFromContext } = message;
  const notes = [cancelled && "interrupted", exitCode && `exit code ${exitCode}`];
  const footnote = [...notes, excludeFromContext && "not shared with the model"].filter(Boolean).join(" · ");
  const result = { content: [], isError: cancelled || exitCode !== 0 };
  const heading = finishedTool({ id: "", name: "bash", arguments: { command } }, result, view);
  // The user asked for this output, so all of it is shown, as a shell would.
  const lines = output.trim() ? plainText(output).trimEnd().split("\n") : [];
  return [...heading, ...lines, ...(footnote ? [dim(footnote)] : [])];
}

function labelled(label: string, text: string, { width }: View): string[] {
  return [...wrap(dim(`◆ ${label}`), width), ...renderMarkdown(text, width)];
}

/** With a blank line between blocks. */
export function joinBlocks(blocks: string[][]): string[] {
  return blocks.filter((lines) => lines.length > 0).flatMap((lines, index) => (index > 0 ? ["", ...lines] : lines));
}

/** Stored messages, with a placeholder for each image. */
export function storedLines(message: AgentMessage, view: View, calls: Map<string, Call>): string[] {
  const images = message.role === "user" || message.role === "toolResult" ? imagesOf(message.content) : [];
  return [...messageLines(message, view, calls), ...images.map(imagePlaceholder)];
}
