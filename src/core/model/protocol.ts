// What a wire protocol is: a way to write a request and a way to read its stream. Neither touches the network.

import type { JsonObject } from "../io/values.ts";
import type { Reply } from "./reply.ts";
import type { Thinking } from "./thinking.ts";
import type { ImageContent, Message, Model, ModelRequest } from "./types.ts";

/** A request made ready for the wire: history repaired, limits worked out, key found. */
export interface WireRequest extends Omit<ModelRequest, "thinkingLevel" | "signal"> {
  maxTokens: number;
  thinking?: Thinking;
  key?: string;
}

export type HeaderValues = Record<string, string | undefined>;

/** Undefined headers and fields are not sent. */
export interface HttpRequest {
  url: string;
  headers: HeaderValues;
  payload: JsonObject;
  /** In place of JSON.stringify. It may add to the headers. */
  serialize?(payload: JsonObject, headers: Headers): RequestInit["body"];
}

export interface Decoder {
  /** Adds one event to the reply. Returns true for the event that ends the stream. */
  read(event: JsonObject): boolean;
  sawDone?(): void;
  /** The stream is over: finishes the reply, or throws when it did not end well. */
  finish(): void;
}

export interface Protocol {
  encode(request: WireRequest): HttpRequest;
  decoder(reply: Reply): Decoder;
  /** Splits the body into events, where that is not SSE. */
  frame?(body: AsyncIterable<Uint8Array>): AsyncIterator<{ data: string }[]>;
}

export function bearer(key: string | undefined): HeaderValues {
  return { authorization: key && `Bearer ${key}` };
}

export function dataUrl({ mimeType, data }: ImageContent): string {
  return `data:${mimeType};base64,${data}`;
}

/** Many servers reject an empty list where they accept none. */
export function unlessEmpty<T>(items: T[]): T[] | undefined {
  return items.length > 0 ? items : undefined;
}

/** Remembers each message's wire form. A repaired message belongs to one model, so the message alone is the key. */
export function oncePerMessage<T>(encode: (message: Message, model: Model) => T): typeof encode {
  const known = new WeakMap<Message, T>();
  return (message, model) => known.getOrInsertComputed(message, () => encode(message, model));
}
