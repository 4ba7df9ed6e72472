// JSON files that people also edit by hand: comments, trailing commas and a BOM are fine.

import { mkdirSync, readFileSync } from "node:fs";
import { dirname } from "node:path";
import { codeOf, messageOf } from "./errors.ts";
import { isObject, type JsonObject } from "./json.ts";
import { withLock } from "./lock.ts";
import { replaceFile } from "./replace-file.ts";

/** A text file without its BOM, or undefined when there is none. */
export function readText(path: string): string | undefined {
  try {
    return new TextDecoder().decode(readFileSync(path));
  } catch (error) {
    if (codeOf(error) === "ENOENT" || codeOf(error) === "ENOTDIR") return undefined;
    throw new Error(`Cannot read ${path}: ${messageOf(error)}`);
  }
}

/** A missing or blank file is `{}`. A broken one throws an error that names it. */
export function readConfig(path: string): JsonObject {
  const text = readText(path);
  if (!text?.trim()) return {};
  let value: unknown;
  try {
    value = Bun.JSONC.parse(text);
  } catch (error) {
    throw new Error(
      `${path} is not valid JSON (${lineOfMistake(text)}${messageOf(error)}). Fix it or move it away; pith left it as it is.`,
    );
  }
  if (!isObject(value)) throw new Error(`${path} must hold a JSON object, such as {}.`);
  return value;
}

/** Reads, changes and writes under a lock, so that no process loses another's change. A broken file is never replaced. */
export async function updateConfig(path: string, change: (config: JsonObject) => unknown): Promise<void> {
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  await withLock(`${path}.lock`, async () => {
    const config = readConfig(path);
    await change(config);
    replaceFile(path, `${JSON.stringify(config, null, 2)}\n`, 0o600);
  });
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
