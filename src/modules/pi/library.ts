// What Pi's packages export.

import { resolve } from "node:path";
import { Type } from "@sinclair/typebox";
import { version } from "../../../package.json";
import { transcript } from "../../core/session/compaction/summarize.ts";
import type { Entry, Env, Message, Tool } from "../../core.ts";
import { CARET, contextItems, convertToLlm, countNewlines, formatBytes, shellQuote, widthOf } from "../../core.ts";
import { lacking, refuseOptions } from "../../shared/extension-checks.ts";
import { fuzzyFilter } from "../../shared/fuzzy.ts";
import { splitFrontMatter } from "../../shared/markdown-file.ts";
import { inverse } from "../../shared/style.ts";
import { pad, wrap } from "../../shared/terminal/layout.ts";
import * as components from "./components.ts";
import { host } from "./host.ts";
import { hints, keys } from "./theme.ts";

type Spawn = { command: string; cwd: string; env: Env };

const LIMITS = { maxLines: 2000, maxBytes: 50 * 1024 };
const noStyles = (): object => new Proxy({}, { get: (_, part) => (part === "cursor" ? "❯ " : String) });
const fileQueues = new Map<string, Promise<unknown>>();

/** Keeps whole lines from one end of a text. */
function truncate(end: "head" | "tail", text: string, { maxLines = LIMITS.maxLines, maxBytes = LIMITS.maxBytes } = {}) {
  const lines = text.split("\n");
  const fromThatEnd = (end === "head" ? lines : lines.toReversed()).slice(0, maxLines);
  const outputLines = countNewlines(Buffer.from(`${fromThatEnd.join("\n")}\n`).subarray(0, maxBytes + 1));
  const content = (end === "head" ? lines.slice(0, outputLines) : lines.slice(lines.length - outputLines)).join("\n");
  const total = { totalLines: lines.length, totalBytes: Buffer.byteLength(text) };
  const kept = { content, outputLines, outputBytes: Buffer.byteLength(content) };
  return { ...total, ...kept, truncated: outputLines < lines.length, maxLines, maxBytes };
}

/** One of pith's own tools, so the sandbox and undo hold for it. */
function builtInTool(name: string, cwd: string, options?: { spawnHook?(spawn: Spawn): Spawn }): Tool {
  refuseOptions(`the ${name} tool`, options, ["operations", "commandPrefix"]);
  if (![host().pith.place.cwd, process.cwd()].includes(cwd)) throw lacking(`A ${name} tool for another folder`);
  const own = (): Tool => host().tools.find((tool) => tool.name === name) as Tool;
  const hooked = (args: object) => (options?.spawnHook ? afterHook(args as Spawn, options.spawnHook) : args);
  return { ...own(), execute: (id, args, signal, update) => own().execute(id, hooked(Object(args)), signal, update) };
}

/** What the hook changes about the folder and the variables becomes the start of the command. */
function afterHook(args: { command: string }, hook: (spawn: Spawn) => Spawn): object {
  const { place, options } = host().pith;
  const { command, cwd, env } = hook({ command: args.command, cwd: place.cwd, env: { ...options.env } });
  const changed = Object.keys({ ...options.env, ...env }).filter((name) => env[name] !== options.env[name]);
  const steps = changed.map((name) =>
    env[name] == null ? `unset ${name}` : `export ${name}=${shellQuote(env[name])}`,
  );
  if (cwd !== place.cwd) steps.push(`cd ${shellQuote(cwd)} || exit`);
  return { ...args, command: [...steps, command].join("\n") };
}

const toolMakers = ["Read", "Write", "Edit", "Bash"].flatMap((name) =>
  ["Tool", "ToolDefinition"].map((kind) => [`create${name}${kind}`, builtInTool.bind(null, name.toLowerCase())]),
);

export const exports = {
  ...{ ...components, ...keys, ...hints, ...Object.fromEntries(toolMakers), Type, convertToLlm, fuzzyFilter },
  ...{ VERSION: version, CONFIG_DIR_NAME: ".pith", CURSOR_MARKER: CARET, renderFakeCursor: inverse },
  ...{ DEFAULT_MAX_LINES: LIMITS.maxLines, DEFAULT_MAX_BYTES: LIMITS.maxBytes, formatSize: formatBytes },
  ...{ truncateHead: truncate.bind(null, "head"), truncateTail: truncate.bind(null, "tail") },
  ...{ visibleWidth: widthOf, wrapTextWithAnsi: wrap, uuidv7: () => Bun.randomUUIDv7() },
  truncateToWidth: (text: string, width: number, ellipsis = "...", padded = false): string =>
    pad(widthOf(text) > width ? Bun.sliceAnsi(text, 0, Math.max(0, width), ellipsis) : text, padded ? width : 0),
  ...Object.fromEntries(["Markdown", "SelectList", "SettingsList", "Editor"].map((of) => [`get${of}Theme`, noStyles])),
  formatReadLineRange: (offset = 1, limit = 0): string => (limit ? `:${offset}-${offset + limit - 1}` : ""),
  getCapabilities: () => ({ images: null }),
  getAgentDir: (): string => host().pith.place.home,
  defineTool: <Definition>(tool: Definition): Definition => tool,
  isToolCallEventType: (name: string, event: { toolName: string }): boolean => event.toolName === name,
  buildSessionContext: (branch: Entry[]) => ({ messages: contextItems(branch).map(({ message }) => message) }),
  serializeConversation: (messages: Message[]): string => transcript(messages, Infinity),
  /** Some providers reject the `anyOf` that a union of literals gives. */
  StringEnum: (values: string[], options?: object) => Type.Unsafe({ type: "string", enum: values, ...options }),
  parseFrontmatter(text: string): object {
    const { fields, body } = splitFrontMatter(text.replaceAll("\r\n", "\n"));
    return { frontmatter: fields, body };
  },
  /** Runs the changes to one path one after another. */
  withFileMutationQueue<T>(path: string, change: () => Promise<T>): Promise<T> {
    const done = (fileQueues.get(resolve(path)) ?? Promise.resolve()).then(change, change);
    fileQueues.set(resolve(path), done);
    return done;
  },
};
