// The core's request, with what hosts need of its history, address and headers, and a cheaper body for images.

import type { Authorization, HttpRequest, JsonObject, ModelRequest, Protocol } from "../../core.ts";
import { encodeRequest, imagesOf } from "../../core.ts";
import { withStrictHistory } from "./strict-history.ts";

const LONG = 64 * 1024;
/** The JSON of long strings, by the object that holds them, which protocols keep from turn to turn. */
const encoded = new WeakMap<object, Map<string, Buffer>>();

export function encodeForAnyHost(request: ModelRequest, protocol: Protocol, authorization: Authorization): HttpRequest {
  const { baseUrl, compat } = request.model;
  const { "anthropic-beta": usersBetas, ...usersHeaders } = authorization.headers;
  const strict: Protocol = { ...protocol, encode: (wire) => protocol.encode(withStrictHistory(wire)) };
  const { url, headers, payload } = encodeRequest(request, strict, { ...authorization, headers: usersHeaders });
  // The user's headers win, but a list of betas grows: the body may rely on one that the protocol named.
  headers["anthropic-beta"] = [headers["anthropic-beta"], usersBetas].filter(Boolean).join(",") || undefined;
  if (compat?.sessionHeader) headers[compat.sessionHeader] ??= request.sessionId;
  const hasImages = request.messages.some(({ content }) => imagesOf(content).length > 0);
  return { url: withQueryLast(url, baseUrl), headers, payload, serialize: hasImages ? inPieces : undefined };
}

/** A gateway's `baseUrl` may end in a query, such as `?api-version=1`, behind which the protocol put its path. */
function withQueryLast(url: string, baseUrl: string): string {
  const [, query] = baseUrl.split("?");
  if (!query) return url;
  const rest = url.replace(`?${query}`, "");
  return `${rest}${rest.includes("?") ? "&" : "?"}${query}`;
}

/**
 * Each turn sends all images again, and as one JSON text they would be copied several times for each. So a long string
 * is encoded once, and the body is streamed from those bytes and the JSON between them.
 */
function inPieces(payload: JsonObject, headers: Headers): RequestInit["body"] {
  const gap = crypto.randomUUID();
  const long: Buffer[] = [];
  const json = JSON.stringify(payload, function (this: object, key, value) {
    if (typeof value !== "string" || value.length < LONG) return value;
    const known = encoded.getOrInsertComputed(this, () => new Map());
    long.push(known.getOrInsertComputed(key, () => Buffer.from(JSON.stringify(value))));
    return gap;
  });
  if (long.length === 0) return json;
  const pieces = json.split(`"${gap}"`).flatMap((text, index) => [Buffer.from(text), ...long.slice(index, index + 1)]);
  // Not every server takes a body of unknown length.
  headers.set("content-length", String(pieces.reduce((sum, piece) => sum + piece.length, 0)));
  return {
    // Unlike a stream, this can be read again after a redirect.
    async *[Symbol.asyncIterator]() {
      yield* pieces;
    },
  };
}
