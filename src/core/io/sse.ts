// Server-sent events, as model APIs and MCP servers send them.

import { MAX_MESSAGE_LENGTH, readLines, TooLong } from "./lines.ts";

export interface ServerEvent {
  /** Empty for an event that holds only the other fields. */
  data: string;
  event?: string;
  id?: string;
  retry?: string;
}

/** Yields the events that each chunk completes, as one batch. The last event needs no blank line after it. */
export async function* readEvents(chunks: AsyncIterable<Uint8Array>): AsyncGenerator<ServerEvent[]> {
  let open: ServerEvent | undefined;
  for await (const lines of readLines(chunks, MAX_MESSAGE_LENGTH)) {
    const events: ServerEvent[] = [];
    for (const line of lines) {
      if (line === "" && open) events.push(open);
      open = line === "" ? undefined : withLine(open, line);
    }
    if (events.length > 0) yield events;
    if (open && open.data.length > MAX_MESSAGE_LENGTH) throw new TooLong();
  }
  if (open) yield [open];
}

/** Comments and unknown fields change nothing. */
function withLine(event: ServerEvent | undefined, line: string): ServerEvent | undefined {
  // Nearly every line is this one.
  if (!event && line.startsWith("data: ")) return { data: line.slice(6) };
  const colon = line.indexOf(":");
  if (colon <= 0) return event;
  const field = line.slice(0, colon);
  if (field !== "data" && field !== "event" && field !== "id" && field !== "retry") return event;
  const value = line.slice(line[colon + 1] === " " ? colon + 2 : colon + 1);
  const open = event ?? { data: "" };
  if (field === "data") open.data = open.data ? `${open.data}\n${value}` : value;
  else open[field] = value;
  return open;
}
