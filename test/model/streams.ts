// Writes one scripted reply as each protocol streams it. A reply is `{ thinking, text, calls, length, usage }`.

export const APIS = [
  "openai-completions",
  "openai-responses",
  "anthropic-messages",
  "google-generative-ai",
  "ollama-chat",
];
export const SIGNATURE = "c2lnbmVk+/==";

const USAGE = { input: 10, output: 5, cacheRead: 0, cacheWrite: 0 };
const pieces = (text = "") => text.match(/.{1,16}/gsu) ?? [];
const jsonOf = (args) => (typeof args === "string" ? args : JSON.stringify(args));

export const sse = (events) => events.map((event) => `data: ${jsonOf(event)}\n\n`).join("");
export const chunk = (delta, finish_reason = null) => ({ choices: [{ index: 0, delta, finish_reason }] });

function chat({ thinking, text, calls, length, usage }) {
  const details = { cached_tokens: usage.cacheRead, cache_write_tokens: usage.cacheWrite };
  const prompt_tokens = usage.input + usage.cacheRead + usage.cacheWrite;
  const detail = (fields) => [{ type: "reasoning.text", index: 0, ...fields }];
  return [
    ...pieces(thinking).map((piece) => chunk({ reasoning: piece, reasoning_details: detail({ text: piece }) })),
    ...(thinking ? [chunk({ reasoning_details: detail({ signature: SIGNATURE }) })] : []),
    ...pieces(text).map((content) => chunk({ content })),
    ...calls.flatMap(({ id, name, args }, index) => [
      chunk({ tool_calls: [{ index, id, type: "function", function: { name, arguments: "" } }] }),
      ...pieces(jsonOf(args)).map((piece) => chunk({ tool_calls: [{ index, function: { arguments: piece } }] })),
    ]),
    chunk({}, length ? "length" : calls.length > 0 ? "tool_calls" : "stop"),
    { choices: [], usage: { prompt_tokens, completion_tokens: usage.output, prompt_tokens_details: details } },
    "[DONE]",
  ];
}

function responses({ thinking, text, calls, length, usage }) {
  const summary = [{ type: "summary_text", text: thinking }];
  const content = [{ type: "output_text", text, annotations: [] }];
  const items = [
    thinking && [
      { type: "reasoning", id: "rs_1" },
      "reasoning_summary_text",
      thinking,
      { summary, encrypted_content: SIGNATURE },
    ],
    text && [
      { type: "message", id: "msg_1", role: "assistant" },
      "output_text",
      text,
      { content, phase: "commentary" },
    ],
    ...calls.map(({ id, name, args }, index) => {
      const item = { type: "function_call", id: `fc_${index}`, call_id: id, name };
      return [item, "function_call_arguments", jsonOf(args), { arguments: jsonOf(args) }];
    }),
  ].filter(Boolean);
  const counts = {
    input_tokens: usage.input + usage.cacheRead + usage.cacheWrite,
    input_tokens_details: { cached_tokens: usage.cacheRead, cache_write_tokens: usage.cacheWrite },
    output_tokens: usage.output,
  };
  return [
    ...items.flatMap(([item, kind, streamed, rest], output_index) => [
      { type: "response.output_item.added", output_index, item },
      ...pieces(streamed).map((delta) => ({ type: `response.${kind}.delta`, output_index, delta })),
      { type: "response.output_item.done", output_index, item: { ...item, ...rest } },
    ]),
    length
      ? {
          type: "response.incomplete",
          response: { usage: counts, incomplete_details: { reason: "max_output_tokens" } },
        }
      : { type: "response.completed", response: { usage: counts } },
  ];
}

function anthropic({ thinking, text, calls, length, usage }) {
  const deltas = (type, field, all) => pieces(all).map((piece) => ({ type, [field]: piece }));
  const signed = { type: "signature_delta", signature: SIGNATURE };
  const blocks = [
    thinking && [
      { type: "thinking", thinking: "", signature: "" },
      [...deltas("thinking_delta", "thinking", thinking), signed],
    ],
    text && [{ type: "text", text: "" }, deltas("text_delta", "text", text)],
    ...calls.map(({ id, name, args }) => [
      { type: "tool_use", id, name, input: {} },
      deltas("input_json_delta", "partial_json", jsonOf(args)),
    ]),
  ].filter(Boolean);
  const cache = { cache_read_input_tokens: usage.cacheRead, cache_creation_input_tokens: usage.cacheWrite };
  const stop_reason = length ? "max_tokens" : calls.length > 0 ? "tool_use" : "end_turn";
  return [
    { type: "message_start", message: { usage: { input_tokens: usage.input, output_tokens: 1, ...cache } } },
    { type: "ping" },
    ...blocks.flatMap(([content_block, all], index) => [
      { type: "content_block_start", index, content_block },
      ...all.map((delta) => ({ type: "content_block_delta", index, delta })),
      { type: "content_block_stop", index },
    ]),
    { type: "message_delta", delta: { stop_reason }, usage: { input_tokens: null, output_tokens: usage.output } },
    { type: "message_stop" },
  ];
}

function gemini({ thinking, text, calls, length, usage }) {
  const parts = [
    ...pieces(thinking).map((piece) => ({ text: piece, thought: true })),
    ...pieces(text).map((piece) => ({ text: piece })),
    ...calls.map(({ id, name, args }, index) => {
      return { functionCall: { id, name, args }, thoughtSignature: thinking && index === 0 ? SIGNATURE : undefined };
    }),
  ];
  const usageMetadata = {
    promptTokenCount: usage.input + usage.cacheRead,
    cachedContentTokenCount: usage.cacheRead,
    candidatesTokenCount: usage.output - 1,
    thoughtsTokenCount: 1,
  };
  return [
    ...parts.map((part) => ({ candidates: [{ content: { role: "model", parts: [part] } }] })),
    { candidates: [{ finishReason: length ? "MAX_TOKENS" : "STOP" }], usageMetadata },
  ];
}

function ollama({ thinking, text, calls, length, usage }) {
  const messages = [
    ...pieces(thinking).map((piece) => ({ thinking: piece })),
    ...pieces(text).map((content) => ({ content })),
    ...calls.map(({ id, name, args }) => ({ tool_calls: [{ id, function: { name, arguments: args } }] })),
  ];
  const counts = {
    prompt_eval_count: usage.input + usage.cacheRead,
    prompt_eval_cached_count: usage.cacheRead,
    eval_count: usage.output,
  };
  return [
    ...messages.map((message) => ({ message, done: false })),
    { done: true, done_reason: length ? "length" : "stop", ...counts },
  ];
}

const WRITERS = Object.fromEntries(
  [chat, responses, anthropic, gemini, ollama].map((write, index) => [APIS[index], write]),
);

export function eventsOf(api, reply) {
  const calls = (reply.calls ?? []).map((call, index) => ({ id: `call_${index}`, ...call }));
  return WRITERS[api]({ ...reply, calls, usage: { ...USAGE, ...reply.usage } });
}

export function frame(api, events) {
  return api === "ollama-chat" ? events.map((event) => `${jsonOf(event)}\n`).join("") : sse(events);
}

export function streamed(body) {
  return new Response(body, { headers: { "content-type": "text/event-stream" } });
}

export function replyAs(api, reply) {
  return streamed(frame(api, eventsOf(api, typeof reply === "string" ? { text: reply } : reply)));
}

/** Sends `start`, then `more` over and over if it is given, and never ends. */
export function endless(start, more) {
  async function* body() {
    yield start;
    if (!more) await new Promise(() => {});
    for (;;) yield await Bun.sleep(2).then(() => more);
  }
  return streamed(ReadableStream.from(body()));
}
