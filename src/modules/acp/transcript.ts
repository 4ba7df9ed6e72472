// Turns pith's messages and tool calls into the updates that an editor draws, the same way live and in a replay.

import { resolve } from "node:path";
import type { AgentMessage, JsonObject, Pith, ToolCall, ToolResult } from "../../core.ts";
import { effectsOf, expandHome, imagesOf, isObject, plainText, textOf, typedText } from "../../core.ts";
import { shownText } from "../../shared/shown.ts";
import { describeCall, fenced, oneLine } from "../../shared/text.ts";

export type Update = { sessionUpdate: string } & JsonObject;

export class Transcript {
  /** The latest call with each of the model's ids. Some servers repeat an id in every turn, and an editor's must not. */
  readonly #calls = new Map<string, { toolCallId: string; title: string; kind: string; paths: string[] }>();
  #callCount = 0;

  constructor(private readonly pith: Pith) {}

  /** All that an editor shows of a stored message. */
  replay(message: AgentMessage): Update[] {
    if (message.role === "toolResult") return [this.callEnded(message.toolCallId, message)];
    if (message.role === "custom" && message.display)
      return [notice(shownText(message.details) ?? textOf(message.content))];
    if (message.role === "user") {
      const blocks = [{ type: "text", text: typedText(message) }, ...imagesOf(message.content)];
      return blocks.map((content) => ({ sessionUpdate: "user_message_chunk", content }));
    }
    if (message.role !== "assistant") return [];
    return message.content.map((block) => {
      if (block.type === "toolCall") return this.callStarted(block);
      return block.type === "text" ? chunk(block.text) : chunk(block.thinking, "agent_thought_chunk");
    });
  }

  callStarted(call: Pick<ToolCall, "id" | "name" | "arguments">): Update {
    const tools = this.pith.tools.all();
    const { cwd, userHome } = this.pith.place;
    const { reads = [], writes = [], command } = effectsOf(tools, call);
    const paths = [...new Set([...writes, ...reads].map((path) => resolve(cwd, expandHome(path, userHome))))];
    const kind = command !== undefined ? "execute" : writes.length > 0 ? "edit" : reads.length > 0 ? "read" : "other";
    const toolCallId = this.#calls.has(call.id) ? `${call.id}-${++this.#callCount}` : call.id;
    const shown = { toolCallId, title: command ? oneLine(command) : describeCall(tools, call), kind };
    this.#calls.set(call.id, { ...shown, paths });
    const locations = paths.map((path) => ({ path }));
    return { sessionUpdate: "tool_call", ...shown, status: "pending", locations, rawInput: call.arguments };
  }

  callRuns(id: string, partial?: ToolResult): Update {
    return {
      sessionUpdate: "tool_call_update",
      ...this.call(id),
      status: "in_progress",
      content: partial && contentOf(partial),
    };
  }

  callEnded(id: string, result: ToolResult): Update {
    const { diff, firstChangedLine: line } = isObject(result.details) ? result.details : {};
    const diffs = typeof diff === "string" && !result.isError ? this.diffs(id, diff) : [];
    const locations = typeof line === "number" ? this.#calls.get(id)?.paths.map((path) => ({ path, line })) : undefined;
    const [status, content] = [result.isError ? "failed" : "completed", diffs.length > 0 ? diffs : contentOf(result)];
    return { sessionUpdate: "tool_call_update", ...this.call(id), status, content, locations };
  }

  /** How the editor knows a call. Some read the title and kind of a permission request from the request alone. */
  call(id: string): JsonObject {
    const { paths: _, ...shown } = this.#calls.get(id) ?? { toolCallId: id, paths: [] };
    return shown;
  }

  /** An editor wants the old and the new text, so each hunk of a unified diff is taken apart into its two sides. */
  diffs(id: string, unified: string): JsonObject[] {
    const [path] = this.#calls.get(id)?.paths ?? [];
    const hunks = path ? unified.split(/^(?=@@ -)/m).filter((hunk) => hunk.startsWith("@@")) : [];
    const diffs = hunks.map((hunk) => {
      const oldText = hunk.startsWith("@@ -0,0 ") ? null : sideOf(hunk, "-");
      return { type: "diff", path, oldText, newText: sideOf(hunk, "+") };
    });
    const cutNote = /\n\\ (.* is left out)$/.exec(unified)?.[1];
    return cutNote ? [...diffs, textContent(`${cutNote}.`)] : diffs;
  }
}

export function chunk(text: string, sessionUpdate = "agent_message_chunk"): Update {
  return { sessionUpdate, content: { type: "text", text } };
}

/** Words of pith's own, as a paragraph apart from the model's. */
export function notice(text: string): Update {
  return chunk(`\n\n${text.includes("\n") ? asBlock(text) : asText(text)}\n\n`);
}

/** Editors draw text as Markdown. Code between backticks is meant as that, but a glob's stars or a tag are not. */
export function asText(line: string): string {
  return plainText(line).replace(/(`[^`]*`)|[*<[\\]|__/g, (mark, code) => code ?? mark.replace(/./g, "\\$&"));
}

export function textContent(text: string): JsonObject {
  return { type: "content", content: { type: "text", text } };
}

/** Inside a fence, text stays text. */
export function asBlock(text: string): string {
  return fenced(plainText(text).trimEnd());
}

/** The old or the new text of a hunk. A line that begins with a backslash says that the one above has no newline. */
function sideOf(hunk: string, sign: "-" | "+"): string {
  const lines = hunk.split("\n");
  const textAt = (line: string, index: number) => line.slice(1) + (lines[index + 1]?.startsWith("\\") ? "" : "\n");
  return lines.map((line, index) => (line[0] === " " || line[0] === sign ? textAt(line, index) : "")).join("");
}

function contentOf({ content, details }: ToolResult): JsonObject[] {
  const text = shownText(details) ?? textOf(content);
  const images = imagesOf(content).map((image) => ({ type: "content", content: image }));
  return [...(text.trim() ? [textContent(asBlock(text))] : []), ...images];
}
