// Ollama's own chat API. Ollama's Chat Completions cannot set the window, and silently drops whatever does not fit.
// This API names the window, and turns a prompt that is too long into an error.

import type * as llm from "../../../core/model/types.ts";
import type { Decoder, HttpRequest, JsonObject, Reply, WireRequest } from "../../../core.ts";
import * as core from "../../../core.ts";
import { ThinkTags } from "./think-tags.ts";

export function encode(request: WireRequest): HttpRequest {
  const { model, systemPrompt, thinking } = request;
  const system = systemPrompt ? [{ role: "system", content: systemPrompt }] : [];
  return {
    url: `${model.baseUrl.replace(/\/v1$/, "")}/api/chat`,
    headers: core.bearer(request.key),
    payload: {
      model: model.id,
      stream: true,
      truncate: false,
      shift: false,
      options: { num_ctx: model.contextWindow, num_predict: request.maxTokens },
      think: thinking?.on && model.compat?.supportsReasoningEffort ? thinking.effort : thinking?.on,
      tools: core.functionTools(request.tools),
      messages: [...system, ...request.messages.map((message) => encodeMessage(message, model))],
    },
  };
}

const encodeMessage = core.oncePerMessage((message: llm.Message): JsonObject => {
  const content = core.textOf(message.content);
  if (message.role === "assistant") {
    const calls = core.toolCallsOf(message).map(({ id, name, arguments: args }) => {
      return { id, function: { name, arguments: args } };
    });
    return {
      role: "assistant",
      content,
      thinking: core.thinkingOf(message) || undefined,
      tool_calls: core.unlessEmpty(calls),
    };
  }
  const images = core.unlessEmpty(core.imagesOf(message.content).map((image) => image.data));
  if (message.role === "user") return { role: "user", content, images };
  return { role: "tool", content, images, tool_name: message.toolName, tool_call_id: message.toolCallId };
});

export async function* frame(body: AsyncIterable<Uint8Array>): AsyncGenerator<{ data: string }[]> {
  for await (const lines of core.readLines(body, core.MAX_MESSAGE_LENGTH)) yield lines.map((data) => ({ data }));
}

interface Chunk {
  message?: {
    content?: string;
    thinking?: string;
    tool_calls?: { id?: string; function?: { name?: string; arguments?: JsonObject } }[];
  };
  done?: boolean;
  done_reason?: string;
  prompt_eval_count?: number;
  /** A part of `prompt_eval_count`, which older versions leave out. */
  prompt_eval_cached_count?: number;
  eval_count?: number;
}

export function decoder(reply: Reply): Decoder {
  const prose = new ThinkTags(reply);
  return {
    read({ message = {}, done = false, done_reason, ...counts }: Chunk): boolean {
      if (message.thinking) reply.add(reply.thinking(), message.thinking);
      prose.add(message.content ?? "");
      for (const call of message.tool_calls ?? []) {
        prose.flush();
        const part = reply.startCall(call.id, call.function?.name ?? "");
        reply.add(part, JSON.stringify(call.function?.arguments ?? {}));
        reply.end(part);
      }
      if (done) {
        reply.message.rawStopReason = done_reason || "stop";
        const cacheRead = counts.prompt_eval_cached_count ?? 0;
        reply.count({ input: (counts.prompt_eval_count ?? 0) - cacheRead, cacheRead, output: counts.eval_count });
      }
      return done;
    },
    finish(): void {
      prose.flush();
      if (!reply.message.rawStopReason) throw core.cutOff(reply.model);
      reply.finish(reply.message.rawStopReason === "length" ? "length" : "stop");
    },
  };
}
