// Changes one value in the text of a JSON file, and leaves its comments and layout as they are.

const TOKEN = /\/\/.*|\/\*[\s\S]*?\*\/|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|[{}[\]:,]|[^\s{}[\]:,/]+/g;

interface Span {
  start: number;
  end: number;
}

/** `text` must be a valid JSON object, comments allowed. Objects on the way to `path` are made as needed. */
export function setInJson(text: string, path: string[], value: unknown): string {
  const [key = "", ...rest] = path;
  const { open, members } = scanObject(text);
  const nested = (keys: string[]): string =>
    JSON.stringify(keys.reduceRight((inner, name) => ({ [name]: inner }), value));

  const span = members.get(key);
  if (span) {
    const old = text.slice(span.start, span.end);
    const changed = rest.length > 0 && old.startsWith("{") ? setInJson(old, rest, value) : nested(rest);
    return text.slice(0, span.start) + changed + text.slice(span.end);
  }
  // A new member goes first, where no comma or comment of a neighbour is in the way.
  const gap = /^[ \t]*(\r?\n[ \t]*)/.exec(text.slice(open))?.[1] ?? "";
  const member = `${JSON.stringify(key)}: ${nested(rest)}`;
  const inserted = members.size > 0 ? `${gap}${member},` : `${gap || "\n"}  ${member}${gap ? "" : "\n"}`;
  return text.slice(0, open) + inserted + text.slice(open);
}

/** Where the outermost object's content starts, and where each of its values stands. */
function scanObject(text: string): { open: number; members: Map<string, Span> } {
  const members = new Map<string, Span>();
  let open = 0;
  let depth = 0;
  let key = "";
  let inValue = false;
  let span: Span | undefined;
  for (const { 0: token, index } of text.matchAll(TOKEN)) {
    if (token.startsWith("/")) continue;
    if (token === "}" || token === "]") depth--;
    if (depth === 0) open ||= index + 1;
    else if (depth === 1 && (token === ":" || token === ",")) [inValue, span] = [token === ":", undefined];
    else if (!inValue) key = String(Bun.JSONC.parse(token));
    else {
      span = { start: span?.start ?? index, end: index + token.length };
      members.set(key, span);
    }
    if (token === "{" || token === "[") depth++;
  }
  return { open, members };
}
