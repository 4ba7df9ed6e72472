// Reading the Chat Completions requests that a scripted server received.

function textIn({ content }) {
  return typeof content === "string" ? content : (content ?? []).map((block) => block.text ?? "").join("\n");
}

export const systemPromptOf = (request) => textIn(request.messages[0]);
export const lastTextOf = (request) => textIn(request.messages.at(-1));
export const allTextOf = (request) => request.messages.map(textIn).join("\n");
export const toolNamesOf = (request) => (request.tools ?? []).map((tool) => tool.function.name);
