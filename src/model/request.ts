// One attempt at one reply, from a request to a finished message: key, repair, encoding, transport, failure.

import type { Credentials } from "./auth/credentials.ts";
import { estimatePromptTokens, replyLimit } from "./budget.ts";
import { mergeFields, modelConfig } from "./config.ts";
import { explain, RequestFailure } from "./failures.ts";
import { repairHistory, wellFormed } from "./history.ts";
import { bearer, PROTOCOLS, type Protocol, type WireRequest } from "./protocols/protocol.ts";
import { Reply } from "./reply.ts";
import { thinkingFor } from "./thinking.ts";
import { streamReply, type Timeouts, type WireHooks } from "./transport.ts";
import type { AssistantMessage, Model, ModelRequest, StreamSink } from "./types.ts";
import type { Vendor } from "./vendors.ts";

/** What a request needs from the registry. */
export interface Route {
  readonly credentials: Credentials;
  readonly wireHooks: WireHooks;
  readonly timeouts: Timeouts;
  vendor(name: string): Vendor | undefined;
}

export async function requestReply(route: Route, request: ModelRequest, sink: StreamSink): Promise<AssistantMessage> {
  const reply = new Reply(request.model);
  try {
    const vendor = route.vendor(request.model.provider) ?? {};
    if (vendor.stream) return await vendor.stream(request, sink);
    await exchange(route, vendor, request, reply, sink);
    await reply.deliver(sink);
  } catch (error) {
    if (request.signal?.aborted) {
      reply.abort();
      return reply.message;
    }
    const { kind, delayMs, message } = explain(error, request);
    if (kind === "auth") route.credentials.distrust(request.model.provider);
    // Some servers quote the key in their error, and errors are stored in the session.
    reply.fail(delayMs === undefined ? { kind } : { kind, delayMs }, route.credentials.mask(message));
  }
  return reply.message;
}

async function exchange(
  route: Route,
  vendor: Vendor,
  request: ModelRequest,
  reply: Reply,
  sink: StreamSink,
): Promise<void> {
  const { model, signal } = request;
  const protocol = await protocolOf(model);
  const { key, headers } = await authorize(route.credentials, vendor, model, signal);
  const http = protocol.encode({ ...prepare(request), key });
  const { sessionHeader } = model.compat ?? {};
  Object.assign(http.headers, sessionHeader && { [sessionHeader]: request.sessionId }, headers);
  http.payload = mergeFields(http.payload, model.samplingParams ?? {});
  await streamReply({ http, protocol, reply, sink, signal, hooks: route.wireHooks, timeouts: route.timeouts });
}

export function protocolOf({ api, provider, baseUrl }: Model): Promise<Protocol> {
  const load = Object.hasOwn(PROTOCOLS, api) && PROTOCOLS[api];
  if (load && baseUrl) return load();
  const known = Object.keys(PROTOCOLS).join(", ");
  const mistake = load ? "has no baseUrl. Add one" : `has the unknown api "${api}". Use one of ${known}`;
  throw new RequestFailure("refused", `The provider ${provider} ${mistake} in models.json.`);
}

export function prepare(request: ModelRequest): WireRequest {
  const { model } = request;
  const messages = repairHistory(request.messages, model);
  const tools = request.tools.map(({ name, description, parameters }) => wellFormed({ name, description, parameters }));
  const prompt = { systemPrompt: request.systemPrompt.toWellFormed(), tools, messages };
  const maxTokens = replyLimit(request, estimatePromptTokens(prompt));
  return {
    model,
    ...prompt,
    maxTokens,
    thinking: thinkingFor(model, request.thinkingLevel),
    sessionId: request.sessionId,
  };
}

/** The key for the protocol to place, and the user's own headers. Only the provider's own origin gets either. */
export async function authorize(
  credentials: Credentials,
  vendor: Vendor,
  model: Model,
  signal?: AbortSignal,
): Promise<{ key?: string; headers: Record<string, string | undefined> }> {
  const config = modelConfig(vendor, model.id);
  if (URL.parse(config.baseUrl ?? vendor.baseUrl ?? "")?.origin !== new URL(model.baseUrl).origin)
    return { headers: {} };
  const found = await credentials.key(model.provider, vendor, signal);
  const headers = found?.bearer ? bearer(found.key) : {};
  for (const [name, value] of Object.entries({ ...vendor.headers, ...config.headers })) {
    headers[name] = await credentials.resolve(value, model.provider, signal);
  }
  return { key: found?.bearer ? undefined : found?.key, headers };
}
