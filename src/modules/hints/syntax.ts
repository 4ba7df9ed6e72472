// Whether a change breaks a file, by Bun's own parsers.

import { extname } from "node:path";
import type { FileOperations } from "../../core.ts";
import { oneLine } from "../../shared/text.ts";

type Parser = (text: string) => unknown;

/** A larger file is generated, and parsing it would take longer than the change itself. */
const MAX_BYTES = 512 * 1024;
/** `scanImports` parses the whole file. `scan` and `transform` would also run its macros, outside the sandbox. */
const script =
  (loader: Bun.JavaScriptLoader): Parser =>
  (text) =>
    new Bun.Transpiler({ loader }).scanImports(text);

/** By the end of a file's name, the strictest parser first. A file is held to the first one that it used to pass. */
const PARSERS: [RegExp, ...Parser[]][] = [
  // Declarations would be errors in an ordinary TypeScript file.
  [/\.d\.[cm]?ts$/],
  [/\.[cm]?ts$/, script("ts")],
  [/\.tsx$/, script("tsx")],
  [/\.([cm]?js|jsx)$/, script("jsx")],
  [/(\.jsonc|\/[tj]sconfig[^/]*\.json|\/\.(vscode|devcontainer|pith)\/[^/]*\.json)$/, Bun.JSONC.parse],
  [/\.json$/, JSON.parse, Bun.JSONC.parse],
  [/\.toml$/, Bun.TOML.parse],
  [/\.ya?ml$/, Bun.YAML.parse],
];

/** Call it before the content is written. A file that was already broken, or is only a template, gets no line. */
export async function newSyntaxError(path: string, content: Uint8Array, files: FileOperations) {
  const [, ...parsers] = PARSERS.find(([name]) => name.test(path)) ?? [];
  const [strictest] = parsers;
  if (!strictest || content.length > MAX_BYTES || !errorOf(strictest, content)) return undefined;
  const size = (await files.stat(path))?.size ?? 0;
  if (size > MAX_BYTES) return undefined;
  const old = size > 0 && (await files.readFile(path));
  const parser = old ? parsers.find((one) => !errorOf(one, old)) : strictest;
  const error = parser && errorOf(parser, content);
  return error && `The file is not valid ${extname(path).slice(1).toUpperCase()} now: ${error}`;
}

function errorOf(parse: Parser, content: Uint8Array): string | undefined {
  try {
    // A file in another encoding cannot be judged.
    if (!content.includes(0) && content.length > 0) parse(new TextDecoder().decode(content));
  } catch (thrown) {
    const { message, position } = (thrown instanceof AggregateError ? thrown.errors[0] : thrown) as BuildMessage;
    return oneLine(message.replace(/^\w+ Parse error: /, "")) + (position ? ` (line ${position.line})` : "");
  }
}
