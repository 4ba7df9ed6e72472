// The scripted model. It never parses a request, so that its own cost stays small and alike for every contender.

import { SUMMARY } from "./fixtures.ts";
import { PROTOCOLS } from "./protocols.ts";

const EVENT_STREAM = { headers: { "content-type": "text/event-stream" } };

export class ModelServer {
  /** The requests of the agent loop since `play`: `{ bytes, receivedAt, answeredAt }`. */
  requests = [];
  #script = () => ({ text: "Ready." });
  #replies = 0;
  #server = Bun.serve({
    hostname: "127.0.0.1",
    port: 0,
    idleTimeout: 0,
    fetch: (request) => (request.method === "POST" ? this.#answer(request) : new Response("", { status: 404 })),
  });

  /** The first segment of the path names the protocol. */
  baseUrl(api) {
    return `${this.#server.url}${api}/v1`;
  }

  /** `script(number, body)` gives `{ text }` or `{ call }`, sent at once or at `perSecond` deltas a second. */
  play(script) {
    this.#script = script;
    this.requests = [];
  }

  async #answer(request) {
    const body = Buffer.from(await request.arrayBuffer());
    const receivedAt = performance.now();
    // A request without tools asks for a title or a summary, and is no step of the script.
    const isSide = !body.includes('"tools":[{');
    const reply = isSide ? { text: SUMMARY } : this.#script(this.requests.length, body);
    const encode = PROTOCOLS[new URL(request.url).pathname.split("/")[1]];
    const events = encode(reply, `r${this.#replies++}`, Math.ceil(body.length / 4));
    const content = reply.perSecond ? ReadableStream.from(pace(events, reply.perSecond)) : Buffer.from(events.join(""));
    if (!isSide) this.requests.push({ bytes: body.length, receivedAt, answeredAt: performance.now() });
    return new Response(content, EVENT_STREAM);
  }
}

async function* pace(events, perSecond) {
  const startedAt = performance.now();
  for (const [index, event] of events.entries()) {
    const wait = startedAt + (index * 1000) / perSecond - performance.now();
    if (wait > 0) await Bun.sleep(wait);
    yield event;
  }
}
