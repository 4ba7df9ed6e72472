// Changing the JSON files that people also edit by hand.

import { mkdirSync } from "node:fs";
import { dirname } from "node:path";
import { isObject, JSON_TOKEN, type JsonObject, type Pith, readConfig, readText, replaceFile } from "../core.ts";
import { withLock } from "./with-lock.ts";

interface Span {
  keyStart: number;
  start: number;
  end: number;
}

/** Reads, changes and writes under a lock, so that no process loses another's change. A broken file is never replaced. */
export function updateConfig(path: string, change: (config: JsonObject) => unknown): Promise<void> {
  return rewrite(path, async (config) => {
    await change(config);
    return `${JSON.stringify(config, null, 2)}\n`;
  });
}

/** Sets one value in a file, whose comments and layout stay. Undefined removes it. */
export function editConfig(path: string, keys: string[], value: unknown): Promise<void> {
  return rewrite(path, async () => {
    const text = readText(path);
    return setInJson(text?.trim() ? text : "{}\n", keys, value);
  });
}

/** Saves one setting in the user's file, whose comments and layout stay. Null stands for the default. */
export async function saveSetting(pith: Pith, key: string, value: unknown): Promise<void> {
  const { file } = pith.settingLayers;
  pith.settingLayers.check(key, value);
  await editConfig(file, key in readConfig(file) ? [key] : key.split("."), value);
  const overriding = pith.settingLayers.takeSaved(key);
  if (overriding) pith.ui.notify(`Saved, but ${overriding} also sets "${key}".`, "warning");
}

function rewrite(path: string, textFor: (config: JsonObject) => Promise<string>): Promise<void> {
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  return withLock(`${path}.lock`, async () => replaceFile(path, await textFor(readConfig(path)), 0o600));
}

/** Changes one value in the text of a valid JSON object with comments. Missing objects along `path` are created. */
export function setInJson(text: string, path: string[], value: unknown): string {
  const [key = "", ...rest] = path;
  const { open, members } = scanObject(text);
  const gap = /^[ \t]*(\r?\n[ \t]*)/.exec(text.slice(open))?.[1] ?? "";
  const lineStart = members.size > 0 ? gap : `${gap || "\n"}  `;
  // An object is laid out over lines, as a person would write it.
  const indent = isObject(value) && lineStart ? 2 : 0;
  const nested = (keys: string[]): string =>
    JSON.stringify(
      keys.reduceRight((inner, name) => ({ [name]: inner }), value),
      null,
      indent,
    ).replaceAll("\n", lineStart);

  const span = members.get(key);
  if (span && value === undefined && rest.length === 0) return withoutMember(text, span);
  if (span) {
    const old = text.slice(span.start, span.end);
    const changed = rest.length > 0 && old.startsWith("{") ? setInJson(old, rest, value) : nested(rest);
    return text.slice(0, span.start) + changed + text.slice(span.end);
  }
  // A new member goes first, where no comma or comment of a neighbour is in the way.
  const member = `${JSON.stringify(key)}: ${nested(rest)}`;
  const inserted = members.size > 0 ? `${lineStart}${member},` : `${lineStart}${member}${gap ? "" : "\n"}`;
  return text.slice(0, open) + inserted + text.slice(open);
}

/** One comma goes with the member: the one after it or, for the last member, the one before it. */
function withoutMember(text: string, { keyStart, end }: Span): string {
  const marks = [...text.matchAll(JSON_TOKEN)].filter(([token]) => !token.startsWith("/"));
  const neighbours = [marks.find(({ index }) => index >= end), marks.findLast(({ index }) => index < keyStart)];
  const comma = neighbours.find((mark) => mark?.[0] === ",")?.index;
  // A character that JSON cannot hold keeps the comma's place, so that the member's positions stay right.
  const marked = comma === undefined ? text : `${text.slice(0, comma)}\0${text.slice(comma + 1)}`;
  const [before, after] = [marked.slice(0, keyStart), marked.slice(end)];
  const endsItsLine = /^[\0 \t]*\r?\n/.test(after);
  return ((endsItsLine ? before.replace(/\r?\n[ \t]*$/, "") : before) + after).replace("\0", "");
}

/** Where the outermost object's content starts, and where each of its values stands. */
function scanObject(text: string): { open: number; members: Map<string, Span> } {
  const members = new Map<string, Span>();
  let open = 0;
  let depth = 0;
  let [key, keyStart] = ["", 0];
  let inValue = false;
  let span: Span | undefined;
  for (const { 0: token, index } of text.matchAll(JSON_TOKEN)) {
    if (token.startsWith("/")) continue;
    if (token === "}" || token === "]") depth--;
    if (depth === 0) open ||= index + 1;
    else if (depth === 1 && (token === ":" || token === ",")) [inValue, span] = [token === ":", undefined];
    else if (!inValue) [key, keyStart] = [String(Bun.JSONC.parse(token)), index];
    else {
      span = { keyStart, start: span?.start ?? index, end: index + token.length };
      members.set(key, span);
    }
    if (token === "{" || token === "[") depth++;
  }
  return { open, members };
}
