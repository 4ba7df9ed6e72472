// Gemini's generateContent.

import type * as llm from "../../../core/model/types.ts";
import type { Decoder, HttpRequest, JsonObject, Reply, WireRequest } from "../../../core.ts";
import { imagesOf, isObject, oncePerMessage, textOf, unlessEmpty } from "../../../core.ts";
import { BUDGETS, finishReply, mergeTurns } from "./common.ts";

/** What Google accepts in place of a signature, on a call that another model made. */
const UNSIGNED = "skip_thought_signature_validator";

export function encode(request: WireRequest): HttpRequest {
  const { model, systemPrompt } = request;
  const functionDeclarations = request.tools.map(({ name, description, parameters }) => {
    return { name, description, parametersJsonSchema: withoutConst(parameters) };
  });
  const encoded = request.messages.map((message) => encodeMessage(message, model));
  return {
    url: `${model.baseUrl}/models/${encodeURIComponent(model.id.replace(/^models\//, ""))}:streamGenerateContent?alt=sse`,
    headers: { "x-goog-api-key": request.key },
    payload: {
      generationConfig: { maxOutputTokens: request.maxTokens, thinkingConfig: encodeThinking(request) },
      tools: unlessEmpty(functionDeclarations) && [{ functionDeclarations }],
      systemInstruction: systemPrompt ? { parts: [{ text: systemPrompt }] } : undefined,
      contents: mergeTurns(encoded).flatMap(withResultsApart),
    },
  };
}

/** Vertex rejects a turn that holds anything beside results, so the text and images after them get their own. */
function withResultsApart([role, parts]: [string, JsonObject[]]): JsonObject[] {
  const groups = [parts.filter((part) => part.functionResponse), parts.filter((part) => !part.functionResponse)];
  return groups.filter((group) => group.length > 0).map((group) => ({ role, parts: group }));
}

function isGemini2(model: llm.Model): boolean {
  return model.compat?.thinkingConfig ? model.compat.thinkingConfig === "budget" : model.id.includes("gemini-2");
}

function encodeThinking({ model, thinking }: WireRequest): JsonObject | undefined {
  if (!thinking) return undefined;
  if (isGemini2(model)) return { includeThoughts: thinking.on, thinkingBudget: BUDGETS[thinking.level] };
  // Later models cannot stop thinking, only think little.
  return { includeThoughts: thinking.on, thinkingLevel: (thinking.effort ?? "low").toUpperCase() };
}

/** Gemini ignores `const`, and obeys an `enum` of one. */
function withoutConst(schema: unknown): unknown {
  if (Array.isArray(schema)) return schema.map(withoutConst);
  if (!isObject(schema)) return schema;
  const fields = Object.entries(schema).map(([key, value]) =>
    key === "const" && !isObject(value) ? ["enum", [value]] : [key, withoutConst(value)],
  );
  return Object.fromEntries(fields);
}

const encodeMessage = oncePerMessage((message: llm.Message, model: llm.Model): [string, JsonObject[]] => {
  if (message.role === "assistant") return ["model", encodeReply(message, model)];
  if (message.role === "toolResult") return ["user", encodeResult(message, model)];
  const { content } = message;
  return ["user", typeof content === "string" ? [{ text: content }] : content.map(encodeContent)];
});

function encodeContent(block: llm.Content): JsonObject {
  return block.type === "text" ? { text: block.text } : { inlineData: { mimeType: block.mimeType, data: block.data } };
}

function encodeReply({ content }: llm.AssistantMessage, model: llm.Model): JsonObject[] {
  const firstCall = content.find((block) => block.type === "toolCall");
  const isOld = isGemini2(model);
  return content.flatMap((block): JsonObject[] => {
    if (block.type === "text") return [{ text: block.text, thoughtSignature: block.textSignature }];
    if (block.type === "thinking") {
      const { thinking: text, thinkingSignature: thoughtSignature } = block;
      return thoughtSignature ? [{ text, thought: true, thoughtSignature }] : [];
    }
    const functionCall = { id: isOld ? undefined : block.id, name: block.name, args: block.arguments };
    const thoughtSignature = block.thoughtSignature ?? (block === firstCall && !isOld ? UNSIGNED : undefined);
    return [{ functionCall, thoughtSignature }];
  });
}

function encodeResult(result: llm.ToolResultMessage, model: llm.Model): JsonObject[] {
  const answer = { name: result.toolName, response: { [result.isError ? "error" : "output"]: textOf(result.content) } };
  const images = imagesOf(result.content).map(encodeContent);
  if (isGemini2(model)) return [{ functionResponse: answer }, ...images];
  return [{ functionResponse: { id: result.toolCallId, ...answer, parts: unlessEmpty(images) } }];
}

interface Chunk {
  candidates?: { content?: { parts?: WirePart[] }; finishReason?: string }[];
  promptFeedback?: { blockReason?: string };
  usageMetadata?: Partial<Record<`${"prompt" | "cachedContent" | "candidates" | "thoughts"}TokenCount`, number>>;
}

interface WirePart {
  text?: string;
  thought?: boolean;
  thoughtSignature?: string;
  functionCall?: { id?: string; name?: string; args?: JsonObject };
}

export function decoder(reply: Reply): Decoder {
  return {
    read({ candidates, promptFeedback, usageMetadata: usage }: Chunk): boolean {
      const candidate = candidates?.[0];
      for (const part of candidate?.content?.parts ?? []) readPart(reply, part);
      const reason = candidate?.finishReason ?? promptFeedback?.blockReason;
      if (reason) reply.message.rawStopReason = reason;
      if (usage?.promptTokenCount) {
        const cacheRead = usage.cachedContentTokenCount ?? 0;
        const output = (usage.candidatesTokenCount ?? 0) + (usage.thoughtsTokenCount ?? 0);
        reply.count({ input: usage.promptTokenCount - cacheRead, cacheRead, output });
      }
      // The stream has no end marker.
      return false;
    },
    finish: () => finishReply(reply, { stop: ["STOP"], length: ["MAX_TOKENS", "CONTINUATION"] }),
  };
}

function readPart(reply: Reply, { text, thought, thoughtSignature: signature, functionCall }: WirePart): void {
  if (functionCall) {
    const part = reply.startCall(functionCall.id, functionCall.name ?? "");
    if (signature) part.block.thoughtSignature = signature;
    reply.add(part, JSON.stringify(functionCall.args ?? {}));
    reply.end(part);
    return;
  }
  if (!text && !signature) return;
  // A signature must be sent back on the part that carried it, even an empty part.
  if (!text) reply.endProse();
  if (thought) {
    const part = reply.thinking();
    reply.add(part, text);
    if (signature) part.block.thinkingSignature = signature;
    if (signature) reply.end(part);
  } else {
    if (signature && reply.text().block.textSignature) reply.endProse();
    const part = reply.text();
    reply.add(part, text);
    if (signature) part.block.textSignature = signature;
  }
}
