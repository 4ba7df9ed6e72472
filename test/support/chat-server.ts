// A scripted Chat Completions server on loopback.

import { afterTest } from "./scratch.ts";

export const call = (name, args) => ({ calls: [{ name, args }] });

/**
 * `script` is a list of replies, or a function of the request body and its number. A reply is a string, a Response,
 * `{ text, thinking, calls: [{ name, args }], finish, usage, hold }`, or a function that gives one of these.
 * `hold` is a promise that keeps the stream open after the text.
 */
export function chatServer(script) {
  const requests = [];
  const server = Bun.serve({
    hostname: "127.0.0.1",
    port: 0,
    idleTimeout: 0,
    async fetch(request) {
      if (request.method !== "POST") return new Response("", { status: 404 });
      const body = await request.json();
      const number = requests.push(body) - 1;
      const step = Array.isArray(script) ? script[number] : script;
      const reply = await (typeof step === "function" ? step(body, number, request) : step);
      if (reply === undefined) return Response.json({ error: { message: "The script has ended" } }, { status: 400 });
      if (reply instanceof Response) return reply;
      const events = stream(typeof reply === "string" ? { text: reply } : reply, number);
      return new Response(ReadableStream.from(events), { headers: { "content-type": "text/event-stream" } });
    },
  });
  afterTest(() => server.stop(true));
  return { baseUrl: `${server.url}v1`, requests };
}

async function* stream({ text = "", thinking, calls = [], finish, usage, hold }, number) {
  const event = (delta, finish_reason = null, rest = {}) =>
    `data: ${JSON.stringify({ choices: [{ index: 0, delta, finish_reason }], ...rest })}\n\n`;
  if (thinking) yield event({ reasoning_content: thinking });
  yield (text.match(/.{1,16}/gsu) ?? [""]).map((content) => event({ content })).join("");
  await hold;
  for (const [index, { name, args }] of calls.entries()) {
    const json = typeof args === "string" ? args : JSON.stringify(args);
    const id = `call_${number}_${index}`;
    yield event({ tool_calls: [{ index, id, type: "function", function: { name, arguments: json } }] });
  }
  yield `${event({}, finish ?? (calls.length > 0 ? "tool_calls" : "stop"), { usage })}data: [DONE]\n\n`;
}
