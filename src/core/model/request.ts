// From a request in pith's terms to one that is ready to send: repaired, limited, encoded and signed.

import { estimatePromptTokens, replyLimit } from "./budget.ts";
import { mergeFields } from "./config.ts";
import { repairHistory, wellFormed } from "./history.ts";
import { specOf } from "./messages.ts";
import type { HeaderValues, HttpRequest, Protocol, WireRequest } from "./protocol.ts";
import { thinkingFor } from "./thinking.ts";
import type { ModelRequest } from "./types.ts";

/** The key for the protocol to place, and the user's own headers. */
export interface Authorization {
  key?: string;
  headers: HeaderValues;
}

export function prepare(request: ModelRequest): WireRequest {
  const { model } = request;
  const messages = repairHistory(request.messages, model);
  const tools = request.tools.map((tool) => wellFormed(specOf(tool)));
  const prompt = { systemPrompt: request.systemPrompt.toWellFormed(), tools, messages };
  const maxTokens = replyLimit(request, estimatePromptTokens(prompt));
  const thinking = thinkingFor(model, request.thinkingLevel);
  return { model, ...prompt, maxTokens, thinking, sessionId: request.sessionId };
}

export function encodeRequest(request: ModelRequest, protocol: Protocol, { key, headers }: Authorization): HttpRequest {
  const http = protocol.encode({ ...prepare(request), key });
  const payload = mergeFields(http.payload, request.model.samplingParams ?? {});
  return { url: http.url, headers: { ...http.headers, ...headers }, payload };
}
