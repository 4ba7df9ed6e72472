// A large tool call can arrive as thousands of events at once, from a fast server or a gateway that buffers. Parsing
// each is most of the turn's work, so neighbours that differ only in their piece of the arguments are joined as text.

import { readEvents, type ServerEvent } from "../../io/sse.ts";

/** A delta that holds nothing but more arguments: up to the opening quote, and then the inside of the string. */
const ONLY_ARGUMENTS = /("delta":\{"tool_calls":\[\{"index":\d+,"function":\{"arguments":")((?:[^"\\]|\\.)*)"\}\}\]\}/;
const INSIDE_A_STRING = /^(?:[^"\\]|\\.)*$/;
/** From this length on, parsing an event is cheaper than matching it. */
const LARGE_EVENT = 1000;

/** An event's text, cut around its piece of the arguments. */
interface Burst {
  event: ServerEvent;
  before: string;
  pieces: string;
  after: string;
}

export async function* frame(body: AsyncIterable<Uint8Array>): AsyncGenerator<ServerEvent[]> {
  for await (const events of readEvents(body)) yield joinBursts(events);
}

function joinBursts(events: ServerEvent[]): ServerEvent[] {
  const joined: ServerEvent[] = [];
  let burst: Burst | undefined;
  for (const event of events) {
    const isSmall = event.data.length < LARGE_EVENT;
    if (isSmall && burst && extend(burst, event.data)) continue;
    joined.push(event);
    burst = isSmall ? beginBurst(event) : undefined;
  }
  return joined;
}

function beginBurst(event: ServerEvent): Burst | undefined {
  const match = ONLY_ARGUMENTS.exec(event.data);
  if (!match) return undefined;
  const [, opening = "", pieces = ""] = match;
  const start = match.index + opening.length;
  return { event, before: event.data.slice(0, start), pieces, after: event.data.slice(start + pieces.length) };
}

/** Moves the piece in `data` into the burst's event. False when `data` differs from that event in any other way. */
function extend(burst: Burst, data: string): boolean {
  const { before, after } = burst;
  const piece = data.slice(before.length, -after.length);
  if (!data.startsWith(before) || !data.endsWith(after) || !INSIDE_A_STRING.test(piece)) return false;
  burst.pieces += piece;
  burst.event.data = before + burst.pieces + after;
  return true;
}
