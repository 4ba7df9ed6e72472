// Models see and send LF. Files keep the endings that they have.

export function toLf(text: string): string {
  return text.replaceAll("\r\n", "\n");
}

/** The ending of the line at `index`, or of the line before when that one has none. */
export function endingAt(text: string, index: number): string {
  const next = text.indexOf("\n", index);
  return text[(next < 0 ? text.lastIndexOf("\n") : next) - 1] === "\r" ? "\r\n" : "\n";
}

/** Gives `fresh` the endings of the `old` text that it replaces: a line that stays keeps its own, a new one copies. */
export function withEndingsOf(old: string, fresh: string, firstEnding: string): string {
  if (firstEnding === "\n" && !old.includes("\r\n")) return fresh;
  const endings = new Map<string, string[]>();
  for (const line of old.split("\n").slice(0, -1).reverse()) {
    endings.getOrInsert(line.replace(/\r$/, ""), []).push(line.endsWith("\r") ? "\r\n" : "\n");
  }
  let ending = firstEnding;
  const lines = toLf(fresh).split("\n");
  const last = lines.pop();
  const ended = lines.map((line) => {
    ending = endings.get(line)?.pop() ?? ending;
    return line + ending;
  });
  return ended.join("") + last;
}

/** Maps indexes in `toLf(text)`, asked for in rising order, to indexes in `text`. */
export function indexMapper(text: string): (lfIndex: number) => number {
  let removed = 0;
  let next = text.indexOf("\r\n");
  return (lfIndex) => {
    for (; next >= 0 && next - removed < lfIndex; next = text.indexOf("\r\n", next + 2)) removed++;
    return lfIndex + removed;
  };
}
