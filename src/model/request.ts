// One attempt at one reply, from a request to a finished message: key, repair, encoding, transport, failure.

import { estimatePromptTokens, replyLimit } from "./budget.ts";
import { mergeFields, modelConfig } from "./config.ts";
import { explain, RequestFailure } from "./failures.ts";
import { repairHistory, wellFormed } from "./history.ts";
import { isAddress } from "./http.ts";
import { specOf } from "./messages.ts";
import type { Models } from "./models.ts";
import { bearer, type HeaderValues, PROTOCOLS, type Protocol, type WireRequest } from "./protocols/protocol.ts";
import { Reply } from "./reply.ts";
import { thinkingFor } from "./thinking.ts";
import { streamReply } from "./transport.ts";
import type { AssistantMessage, Failure, Model, ModelRequest, StreamSink } from "./types.ts";
import { VENDORS } from "./vendors.ts";

export async function requestReply(models: Models, request: ModelRequest, sink: StreamSink): Promise<AssistantMessage> {
  const { model, signal } = request;
  const reply = new Reply(model);
  try {
    const custom = models.vendor(model.provider)?.stream;
    if (custom) return await custom(request, sink);
    const protocol = await protocolOf(model);
    const { key, headers } = await authorize(models, model, signal);
    const http = protocol.encode({ ...prepare(request), key });
    const sessionHeader = model.compat?.sessionHeader;
    if (sessionHeader) http.headers[sessionHeader] = request.sessionId;
    http.headers = withOwnHeaders(http.headers, headers);
    http.url = withQueryLast(http.url, model.baseUrl);
    http.payload = mergeFields(http.payload, model.samplingParams ?? {});
    await streamReply({ http, protocol, reply, sink, signal, hooks: models.wireHooks, timeouts: models.timeouts() });
  } catch (error) {
    if (signal?.aborted) reply.abort();
    else recordFailure(models, reply, explain(error, request, models.credentials.sentFrom.get(model.provider)));
  }
  return reply.message;
}

/** A gateway's `baseUrl` may end in a query, such as `?api-version=1`, behind which the protocol put its path. */
function withQueryLast(url: string, baseUrl: string): string {
  const [, query] = baseUrl.split("?");
  if (!query) return url;
  const rest = url.replace(`?${query}`, "");
  return `${rest}${rest.includes("?") ? "&" : "?"}${query}`;
}

/** The user's headers win, but a list of betas grows: the body may rely on one that the protocol named. */
function withOwnHeaders(needed: HeaderValues, own: HeaderValues): HeaderValues {
  const betas = [needed["anthropic-beta"], own["anthropic-beta"]].filter(Boolean).join(",");
  return { ...needed, ...own, "anthropic-beta": betas || undefined };
}

function recordFailure({ credentials }: Models, reply: Reply, { kind, delayMs, message }: RequestFailure): void {
  const canRenew = kind === "auth" && credentials.distrust(reply.model.provider);
  const failure: Failure = canRenew ? { kind: "network", delayMs: 0 } : { kind, delayMs };
  // Some servers quote the key in their error, and errors are stored in the session.
  reply.fail(failure, credentials.mask(message));
}

export function protocolOf({ api, provider, baseUrl }: Model): Promise<Protocol> {
  const load = Object.hasOwn(PROTOCOLS, api) && PROTOCOLS[api];
  if (load && isAddress(baseUrl)) return load();
  const known = Object.keys(PROTOCOLS).join(", ");
  const place = VENDORS[provider]?.urlVariable ?? "its baseUrl in models.json";
  const mistake = load
    ? `has no address that starts with http:// or https://. Check ${place}`
    : `has the unknown api "${api}". Use one of ${known} in models.json`;
  throw new RequestFailure("refused", `The provider ${provider} ${mistake}.`);
}

export function prepare(request: ModelRequest): WireRequest {
  const { model } = request;
  const messages = repairHistory(request.messages, model);
  const tools = request.tools.map((tool) => wellFormed(specOf(tool)));
  const prompt = { systemPrompt: request.systemPrompt.toWellFormed(), tools, messages };
  const maxTokens = replyLimit(request, estimatePromptTokens(prompt));
  const thinking = thinkingFor(model, request.thinkingLevel);
  return { model, ...prompt, maxTokens, thinking, sessionId: request.sessionId };
}

/** The key for the protocol to place, and the user's own headers. Only the provider's own origin gets either. */
export async function authorize(
  models: Models,
  model: Model,
  signal?: AbortSignal,
): Promise<{ key?: string; headers: HeaderValues }> {
  const { credentials } = models;
  const vendor = models.vendor(model.provider) ?? {};
  const config = modelConfig(vendor, model.id);
  const ownOrigin = URL.parse(config.baseUrl ?? vendor.baseUrl ?? "")?.origin;
  if (ownOrigin !== new URL(model.baseUrl).origin) return { headers: {} };
  const found = await credentials.key(model.provider, vendor, signal);
  const headers = await credentials.headers({ ...vendor.headers, ...config.headers }, model.provider, signal);
  return found?.bearer ? { headers: { ...bearer(found.key), ...headers } } : { key: found?.key, headers };
}
