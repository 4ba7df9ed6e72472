// Servers on loopback, and a `Models` that knows nothing of this machine.

import { userMessage } from "../../src/index.ts";
import { AllModels } from "../../src/modules/providers/models.ts";
import { afterTest, scratch } from "../support/scratch.ts";
import { replyAs } from "./streams.ts";

export const KEY = "made-up-test-key";
export const IMAGE = { type: "image", mimeType: "image/png", data: "iVBORw0KGgo=" };
export const TOOL = {
  name: "read",
  description: "Reads a file",
  parameters: { type: "object", properties: { path: { type: "string" } }, required: ["path"] },
};

/** `answer` gets `{ path, headers, body, text, number }` and gives a Response, or an object to send as JSON. */
export function server(answer) {
  const requests = [];
  const served = Bun.serve({
    hostname: "127.0.0.1",
    port: 0,
    idleTimeout: 0,
    async fetch(request, self) {
      const { pathname, search } = new URL(request.url);
      const port = self.requestIP(request)?.port;
      const text = await request.text();
      const body = text.startsWith("{") ? JSON.parse(text) : Object.fromEntries(new URLSearchParams(text));
      const headers = Object.fromEntries(request.headers);
      const seen = { url: request.url, path: pathname + search, headers, body, text, port, number: requests.length };
      requests.push(seen);
      const response = await answer(seen);
      if (response === undefined) return new Response("Not found", { status: 404 });
      return response instanceof Response ? response : Response.json(response);
    },
  });
  afterTest(() => void served.stop(true));
  return { origin: served.url.origin, requests, stop: () => served.stop(true) };
}

export function modelsWith({ providers, env = {}, files = {} } = {}) {
  const home = scratch({ ...(providers && { "models.json": { providers } }), ...files });
  return Object.assign(new AllModels({ home, env: { PITH_LOCAL_SERVERS: "", ...env } }), { home });
}

/** One request, with the events that it gave. */
export async function ask(provider, model, request = {}, onEvent = () => {}) {
  const events = [];
  const whole = {
    model,
    systemPrompt: "Be brief.",
    messages: [userMessage("Hello")],
    tools: [TOOL],
    thinkingLevel: "off",
  };
  const reply = await provider({ ...whole, ...request }, (event) => {
    events.push({ ...event });
    return onEvent(event);
  });
  return Object.defineProperty(reply, "events", { value: events });
}

/** The model `mock/m` on a server of its own. `answer` is a scripted reply, or a function as for `server`. */
export function mock(api, answer = "Hi", { model: fields, provider: more, env, files, transport } = {}) {
  const served = server(typeof answer === "function" ? answer : () => replyAs(api, answer));
  const entry = { id: "m", reasoning: true, input: ["text", "image"], contextWindow: 100_000, ...fields };
  const config = { api, baseUrl: `${served.origin}/v1`, apiKey: KEY, models: [entry], ...more };
  const models = modelsWith({ providers: { mock: config }, env, files });
  const model = models.find("mock", entry.id);
  const provider = (request, sink) => models.provider(request, sink, transport);
  return { ...served, models, model, ask: (...args) => ask(provider, model, ...args) };
}

export function resultFor({ id, name }, content = [{ type: "text", text: `Result of ${name}` }], isError = false) {
  return { role: "toolResult", toolCallId: id, toolName: name, content, isError, timestamp: 0 };
}

export const joined = (reply, type) => reply.content.map((block) => block[type] ?? "").join("");
