// Stage 5, a worked answer. pith's own is in src/core/io/sse.ts.

export interface SseEvent {
  readonly event: string;
  readonly data: string;
}

export class SseDecoder {
  private readonly utf8 = new TextDecoder();
  private unfinishedLine = "";
  /** A "\r" ends its line at once. If the next chunk starts with "\n", that is the rest of the same line end. */
  private endedWithReturn = false;
  private name = "";
  private data: string[] = [];

  push(chunk: Uint8Array): SseEvent[] {
    const decoded = this.utf8.decode(chunk, { stream: true });
    if (decoded === "") return [];
    const text = this.endedWithReturn && decoded.startsWith("\n") ? decoded.slice(1) : decoded;
    this.endedWithReturn = decoded.endsWith("\r");

    // Only the new text is split, so a long line costs no more when it comes in many chunks.
    const lines = text.split(/\r\n|\r|\n/);
    lines[0] = this.unfinishedLine + lines[0];
    this.unfinishedLine = lines.pop() ?? "";

    const events: SseEvent[] = [];
    for (const line of lines) {
      if (line === "") events.push(...this.endEvent());
      else this.readField(line);
    }
    return events;
  }

  /** A comment is a field with an empty name, so it needs no case of its own. */
  private readField(line: string): void {
    const colon = line.indexOf(":");
    const field = colon === -1 ? line : line.slice(0, colon);
    const value = line.slice(field.length + 1).replace(/^ /, "");
    if (field === "data") this.data.push(value);
    if (field === "event") this.name = value;
  }

  private endEvent(): SseEvent[] {
    const events = this.data.length > 0 ? [{ event: this.name || "message", data: this.data.join("\n") }] : [];
    this.name = "";
    this.data = [];
    return events;
  }
}
