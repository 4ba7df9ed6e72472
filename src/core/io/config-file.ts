// JSON files that people also edit by hand: comments, trailing commas and a BOM are fine.

import { readText } from "./text-file.ts";
import { isObject, type JsonObject, messageOf, parseJson } from "./values.ts";

/** A comment, a string, a mark or a bare word. */
export const JSON_TOKEN = /\/\/.*|\/\*[\s\S]*?\*\/|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|[{}[\]:,]|[^\s{}[\]:,/]+/g;

/** A missing or blank file is `{}`. A broken one throws an error that names it. */
export function readConfig(path: string): JsonObject {
  const text = readText(path);
  if (!text?.trim()) return {};
  let value: unknown;
  try {
    value = Bun.JSONC.parse(text);
  } catch (error) {
    const mistake = lineOfMistake(text) + messageOf(error);
    throw new Error(`${path} is not valid JSON (${mistake}). Fix it or move it away; pith left it as it is.`);
  }
  if (!isObject(value)) throw new Error(`${path} must hold a JSON object, such as {}.`);
  const lost = whatWouldBeLost(text);
  if (lost) throw new Error(`${path} has ${lost}, so one of them would be lost. Merge the two.`);
  return value;
}

/** The parser silently drops the first of two equal keys, and all after the first object. The key `//` is a comment. */
function whatWouldBeLost(text: string): string | undefined {
  const openObjects: Set<string>[] = [];
  let previous = "";
  for (const [token] of text.matchAll(JSON_TOKEN)) {
    if (token.startsWith("/")) continue;
    if (previous && openObjects.length === 0) return "text after its object";
    if (token === "{") openObjects.push(new Set());
    if (token === "}") openObjects.pop();
    if (token === ":" && !previous.startsWith('"//')) {
      const key = String(parseJson(previous) ?? previous.replaceAll("'", ""));
      if (openObjects.at(-1)?.has(key)) return `the key "${key}" twice`;
      openObjects.at(-1)?.add(key);
    }
    previous = token;
  }
}

/** `Bun.JSONC` gives no position, but the transpiler's loader for the same syntax does. */
function lineOfMistake(text: string): string {
  try {
    new Bun.Transpiler().transformSync(text, "jsonc" as Bun.JavaScriptLoader);
  } catch (error) {
    const first = error instanceof AggregateError ? error.errors[0] : error;
    if (first instanceof BuildMessage && first.position) return `line ${first.position.line}: `;
  }
  return "";
}
