// Stage 5: a decoder for server-sent events (SSE).
//
// A model's reply arrives over HTTP as a stream of events, so that you can show it while it is written. The network
// delivers that stream in chunks that end anywhere: in the middle of an event, a line, or even a character.
//
//   push(bytes of "data: Hel")                  returns []
//   push(bytes of "lo\n\nevent: end\ndata: 1")  returns [{ event: "message", data: "Hello" }]
//   push(bytes of "\n\n")                       returns [{ event: "end", data: "1" }]
//
// The format is part of the HTML standard:
// - The bytes are UTF-8. A byte order mark at the very start is dropped, as `TextDecoder` does by itself.
// - A line ends with "\n", "\r\n" or "\r", and with nothing else.
// - A line is a field's name, a colon and a value. One space after the colon is dropped. A line with no colon is a name
//   with an empty value.
// - `data` adds a line to the event's data, and these lines are joined with "\n". `event` sets the event's name.
//   Ignore every other field, and comments, which start with a colon.
// - An empty line ends the event. An event that had no `data` line is dropped, and its name is forgotten.

export interface SseEvent {
  /** "message" when the event has no name, or an empty one. */
  readonly event: string;
  readonly data: string;
}

/** Decodes one stream. */
export class SseDecoder {
  // Add the fields that you need.

  /** Takes the next chunk, which may be empty, and returns the events that it completes. */
  push(chunk: Uint8Array): SseEvent[] {
    throw new Error("TODO: push");
  }
}
