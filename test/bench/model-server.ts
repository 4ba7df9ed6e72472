// The scripted model. It never parses a request, so that its own cost stays small and alike for every contender.

import { SUMMARY } from "./fixtures.ts";
import { PROTOCOLS } from "./protocols.ts";

const EVENT_STREAM = { headers: { "content-type": "text/event-stream" } };
const TOKEN = /"(reasoning_)?content":"[^"]|"tool_calls":\[/;

export class ModelServer {
  /** The requests of the agent loop since `play`: `{ bytes, receivedAt, answeredAt }`. */
  requests = [];
  #script = () => ({ text: "Ready." });
  #replies = 0;
  #upstream;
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
    this.#upstream = undefined;
    this.requests = [];
  }

  /** Until the next `play`, a real Chat Completions server answers. Gives the time of its first token in the agent loop. */
  forwardTo(address) {
    this.#upstream = { address, firstToken: Promise.withResolvers() };
    return this.#upstream.firstToken.promise;
  }

  async #forward(body, isSide) {
    const { address, firstToken } = this.#upstream;
    const response = await fetch(`${address}/v1/chat/completions`, { method: "POST", body, timeout: false });
    async function* watched() {
      for await (const chunk of response.body) {
        if (!isSide && TOKEN.test(Buffer.from(chunk).toString())) firstToken.resolve(performance.now());
        yield chunk;
      }
    }
    // Both ends are killed once the token has come.
    return new Response(ReadableStream.from(watched()), { ...EVENT_STREAM, status: response.status });
  }

  async #answer(request) {
    const body = Buffer.from(await request.arrayBuffer());
    const receivedAt = performance.now();
    // A request without tools asks for a title or a summary, and is no step of the script.
    const isSide = !body.includes('"tools":[{');
    if (this.#upstream) return this.#forward(body, isSide);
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
