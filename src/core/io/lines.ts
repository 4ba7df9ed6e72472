// Line framing for SSE, JSONL and JSON-RPC. Only LF ends a line, because U+2028 may stand inside JSON.

/** The most that one message from a server may hold. Without a limit, a message that never ends would fill memory. */
export const MAX_MESSAGE_LENGTH = 32 * 1024 * 1024;

export class TooLong extends Error {
  override message = "sent a message of over 32 MB";
}

/** Yields the lines that each chunk completes, as one batch: an await per line would cost more than the parsing. */
export async function* readLines(chunks: AsyncIterable<Uint8Array>, maxLength = Infinity): AsyncGenerator<string[]> {
  const decoder = new TextDecoder();
  let open = "";
  for await (const chunk of chunks) {
    const lines = decoder.decode(chunk, { stream: true }).split("\n");
    lines[0] = open + lines[0];
    open = lines.pop() ?? "";
    if (lines.length > 0) yield lines.map(withoutReturn);
    if (open.length > maxLength) throw new TooLong();
  }
  open += decoder.decode();
  if (open) yield [withoutReturn(open)];
}

function withoutReturn(line: string): string {
  return line.endsWith("\r") ? line.slice(0, -1) : line;
}
