// One reply, `{ text }` or `{ call: { name, args } }`, as the server-sent events of each wire protocol.

const textDeltas = (text) => text.match(/.{1,10}/gs);
const argumentDeltas = (call) => JSON.stringify(call.args).match(/.{1,16}/gs);
const data = (value) => `data: ${JSON.stringify(value)}\n\n`;
const named = (type, rest) => `event: ${type}\n${data({ type, ...rest })}`;

function chatCompletions({ text, call }, id, tokens) {
  const chunk = (rest) => data({ id, object: "chat.completion.chunk", created: 1, model: "m", ...rest });
  const choice = (delta, finish_reason = null) => chunk({ choices: [{ index: 0, delta, finish_reason }] });
  const part = (fields) => choice({ tool_calls: [{ index: 0, ...fields }] });
  const body = call
    ? [
        part({ id: `call_${id}`, type: "function", function: { name: call.name, arguments: "" } }),
        ...argumentDeltas(call).map((json) => part({ function: { arguments: json } })),
      ]
    : textDeltas(text).map((content) => choice({ content }));
  return [
    choice({ role: "assistant" }),
    ...body,
    choice({}, call ? "tool_calls" : "stop"),
    chunk({ choices: [], usage: { prompt_tokens: tokens, completion_tokens: 10, total_tokens: tokens + 10 } }),
    "data: [DONE]\n\n",
  ];
}

function responses({ text, call }, id, tokens) {
  const json = JSON.stringify(call?.args);
  const part = { type: "output_text", text, annotations: [] };
  const item = call
    ? { type: "function_call", id: `fc_${id}`, call_id: `call_${id}`, name: call.name, arguments: json }
    : { type: "message", id: `msg_${id}`, role: "assistant", content: [part] };
  const at = { item_id: item.id, output_index: 0, content_index: 0 };
  const body = call
    ? argumentDeltas(call).map((delta) => named("response.function_call_arguments.delta", { ...at, delta }))
    : [
        named("response.content_part.added", { ...at, part: { ...part, text: "" } }),
        ...textDeltas(text).map((delta) => named("response.output_text.delta", { ...at, delta })),
      ];
  const empty = call ? { arguments: "" } : { content: [] };
  const usage = { input_tokens: tokens, output_tokens: 10, total_tokens: tokens + 10 };
  return [
    named("response.created", { response: { id, status: "in_progress" } }),
    named("response.output_item.added", { output_index: 0, item: { ...item, ...empty } }),
    ...body,
    named("response.output_item.done", { output_index: 0, item: { ...item, status: "completed" } }),
    named("response.completed", { response: { id, status: "completed", output: [item], usage } }),
  ];
}

function anthropicMessages({ text, call }, id, tokens) {
  const block = call ? { type: "tool_use", id: `toolu_${id}`, name: call.name, input: {} } : { type: "text", text: "" };
  const parts = call
    ? argumentDeltas(call).map((partial_json) => ({ type: "input_json_delta", partial_json }))
    : textDeltas(text).map((piece) => ({ type: "text_delta", text: piece }));
  const usage = { input_tokens: tokens, output_tokens: 1 };
  return [
    named("message_start", { message: { id, type: "message", role: "assistant", model: "m", content: [], usage } }),
    named("content_block_start", { index: 0, content_block: block }),
    ...parts.map((delta) => named("content_block_delta", { index: 0, delta })),
    named("content_block_stop", { index: 0 }),
    named("message_delta", { delta: { stop_reason: call ? "tool_use" : "end_turn" }, usage: { output_tokens: 10 } }),
    named("message_stop"),
  ];
}

function gemini({ text, call }, _id, tokens) {
  const parts = call ? [{ functionCall: call }] : textDeltas(text).map((piece) => ({ text: piece }));
  const usageMetadata = { promptTokenCount: tokens, candidatesTokenCount: 10, totalTokenCount: tokens + 10 };
  return parts.map((part, index) => {
    const finishReason = index === parts.length - 1 ? "STOP" : undefined;
    return data({ candidates: [{ content: { role: "model", parts: [part] }, finishReason }], usageMetadata });
  });
}

/** By the name that models.json gives each protocol. */
export const PROTOCOLS = {
  "openai-completions": chatCompletions,
  "openai-responses": responses,
  "anthropic-messages": anthropicMessages,
  "google-generative-ai": gemini,
};
