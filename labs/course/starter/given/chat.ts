// A client for the Chat Completions protocol. It turns messages into a request, and your decoder's events into a reply.

import { SseDecoder } from "../5-sse.ts";
import type { AssistantMessage, Message, ToolCall } from "../types.ts";
import type { DescribedTool } from "./tools.ts";

const SYSTEM_PROMPT = "You are a small agent. Use a tool where one helps, and answer briefly.";
export const SUMMARY_PROMPT = "Summarise this conversation in a few sentences, for an agent that will carry it on.";

/** The data of one event. A call comes in pieces that share an index. */
interface Chunk {
  error?: { message?: string };
  choices?: {
    delta?: {
      content?: string | null;
      tool_calls?: { index?: number; id?: string; function?: { name?: string; arguments?: string } }[] | null;
    };
    finish_reason?: string | null;
  }[];
}

/** Some servers parse the arguments of earlier calls, and refuse the whole request when one is broken. */
function validJson(text: string): string {
  try {
    JSON.parse(text);
    return text;
  } catch {
    return "{}";
  }
}

function encodeMessage(message: Message): object {
  if (message.role === "tool") return { role: "tool", tool_call_id: message.callId, content: message.text };
  if (message.role === "user" || message.calls.length === 0) return { role: message.role, content: message.text };
  const calls = message.calls.map(({ id, name, arguments: json }) => ({
    id,
    type: "function",
    function: { name, arguments: validJson(json) },
  }));
  return { role: "assistant", content: message.text, tool_calls: calls };
}

function encodeTool({ name, description, parameters }: DescribedTool): object {
  const properties = Object.fromEntries(Object.entries(parameters).map(([key, type]) => [key, { type }]));
  const schema = { type: "object", properties, required: Object.keys(parameters) };
  return { type: "function", function: { name, description, parameters: schema } };
}

async function readReply(body: ReadableStream<Uint8Array>, onText: (text: string) => void): Promise<AssistantMessage> {
  const decoder = new SseDecoder();
  const calls = new Map<number, ToolCall>();
  let text = "";
  let finishReason: string | undefined;
  for await (const bytes of body) {
    for (const { data } of decoder.push(bytes)) {
      if (data === "[DONE]" || data === "") continue;
      const { error, choices }: Chunk = JSON.parse(data);
      if (error) throw new Error(error.message ?? JSON.stringify(error));
      const { delta, finish_reason } = choices?.[0] ?? {};
      finishReason = finish_reason ?? finishReason;
      text += delta?.content ?? "";
      onText(text);
      for (const { index = calls.size, id, function: piece } of delta?.tool_calls ?? []) {
        const soFar = calls.get(index) ?? { id: id || `call_${crypto.randomUUID()}`, name: "", arguments: "" };
        const json = soFar.arguments + (piece?.arguments ?? "");
        calls.set(index, { id: soFar.id, name: piece?.name || soFar.name, arguments: json });
      }
    }
  }
  if (!finishReason) throw new Error("The server's stream ended before the reply did.");
  return { role: "assistant", text, calls: [...calls.values()], truncated: finishReason === "length" };
}

export function chatServer({ baseUrl, modelId, apiKey }: { baseUrl: string; modelId: string; apiKey?: string }) {
  const url = `${baseUrl.replace(/\/+$/, "")}/chat/completions`;
  const headers = { "content-type": "application/json", ...(apiKey && { authorization: `Bearer ${apiKey}` }) };
  // A proxy that the environment names cannot reach a server on this machine.
  const direct = /^https?:\/\/(localhost|127\.0\.0\.1|\[::1\])[:/]/.test(url) ? { proxy: false as const } : {};

  async function reply(
    messages: readonly Message[],
    tools: readonly DescribedTool[],
    signal: AbortSignal,
    onText: (textSoFar: string) => void,
  ): Promise<AssistantMessage> {
    const body = JSON.stringify({
      model: modelId,
      stream: true,
      messages: [{ role: "system", content: SYSTEM_PROMPT }, ...messages.map(encodeMessage)],
      tools: tools.length > 0 ? tools.map(encodeTool) : undefined,
    });
    const response = await fetch(url, { method: "POST", headers, body, signal, ...direct }).catch((error: Error) => {
      throw signal.aborted ? error : new Error(`Could not reach ${url}: ${error.message}`);
    });
    if (response.ok && response.body) return readReply(response.body, onText);
    throw new Error(`The server answered ${response.status}: ${(await response.text()).slice(0, 500)}`);
  }

  /** The messages go as one text, so that the model describes the conversation and does not continue it. */
  async function summarize(earlier: string, messages: readonly Message[], signal: AbortSignal): Promise<string> {
    const lines = messages.map((message) => JSON.stringify(encodeMessage(message)));
    const text = [SUMMARY_PROMPT, earlier && `The summary so far: ${earlier}`, ...lines].filter(Boolean).join("\n");
    return (await reply([{ role: "user", text }], [], signal, () => {})).text;
  }

  return { reply, summarize };
}
