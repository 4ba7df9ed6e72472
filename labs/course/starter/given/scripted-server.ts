// A stand-in for a model: a Chat Completions server on this machine that follows a few rules, and needs no key.

import { SUMMARY_PROMPT } from "./chat.ts";

interface Body {
  messages: { role: string; content: string }[];
}

interface Reply {
  text: string;
  call?: { name: string; args: object };
}

/** Small enough to split events, lines and characters, and slow enough to watch. */
const CHUNK_BYTES = 61;
const CHUNK_MILLISECONDS = 10;

function decide({ messages }: Body): Reply {
  const { role, content = "" } = messages.at(-1) ?? {};
  if (role === "tool") return { text: `The tool said “${content.split("\n", 1)[0]}”` };
  if (content.startsWith(SUMMARY_PROMPT)) return { text: "We talked, and I forget about what." };

  const [a, b] = content.match(/-?\d+(\.\d+)?/g)?.map(Number) ?? [];
  const file = content.match(/^read (\S+)/i)?.[1];
  if (file) return { text: "I will read it.", call: { name: "read", args: { file } } };
  if (/^wait\b/i.test(content)) return { text: "I will wait.", call: { name: "wait", args: { seconds: a ?? 10 } } };
  if (b !== undefined && /\badd\b|\+/i.test(content))
    return { text: "I will add.", call: { name: "add", args: { a, b } } };
  return { text: `I am a script, and heard “${content}”. Messages in my context: ${messages.length - 1}.` };
}

function eventsOf({ text, call }: Reply): string {
  const event = (delta: object, finish_reason: string | null = null): string =>
    `data: ${JSON.stringify({ choices: [{ index: 0, delta, finish_reason }] })}\n\n`;
  const events = text.split(/(?<= )/).map((word) => event({ content: word }));
  if (call) {
    const start = { index: 0, id: `call_${crypto.randomUUID()}`, type: "function", function: { name: call.name } };
    events.push(event({ tool_calls: [start] }));
    events.push(event({ tool_calls: [{ index: 0, function: { arguments: JSON.stringify(call.args) } }] }));
  }
  return [": a comment\n\n", ...events, event({}, call ? "tool_calls" : "stop"), "data: [DONE]\n\n"].join("");
}

function inChunks(text: string): ReadableStream<Uint8Array> {
  const bytes = new TextEncoder().encode(text);
  let sent = 0;
  return new ReadableStream({
    async pull(stream) {
      if (sent >= bytes.length) return stream.close();
      stream.enqueue(bytes.slice(sent, sent + CHUNK_BYTES));
      sent += CHUNK_BYTES;
      await Bun.sleep(CHUNK_MILLISECONDS);
    },
  });
}

/** Returns the server's base URL. */
export function startScriptedServer(): string {
  const server = Bun.serve({
    hostname: "127.0.0.1",
    port: 0,
    async fetch(request: Request) {
      const events = eventsOf(decide((await request.json()) as Body));
      return new Response(inChunks(events), { headers: { "content-type": "text/event-stream" } });
    },
  });
  return `${server.url}v1`;
}
