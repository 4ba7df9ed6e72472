// Reads `mcp.json`. A mistake is named and costs only the server that it is in.

import { basename, dirname, resolve } from "node:path";
import { type Static, Type } from "@sinclair/typebox";
import type { Env, JsonObject, Warn } from "../../core.ts";
import { checkConfig, expandHome, isAddress, isObject, messageOf, readConfig } from "../../core.ts";

type Strings = Record<string, string>;

export interface Program {
  command: string[];
  cwd: string;
  env: Env;
}

export interface Endpoint {
  url: string;
  headers: Strings;
}

export interface ServerConfig {
  name: string;
  description?: string;
  timeoutMs: number;
  target: Program | Endpoint;
}

const DEFAULT_TIMEOUT_SECONDS = 60;
const MAX_TIMEOUT_SECONDS = 86_400;
/** What a program needs to run. Keys reach a server only through its `env`. */
const INHERITED =
  /^(HOME|LOGNAME|PATH|SHELL|TERM|USER|TMPDIR|TZ|LANG|DISPLAY|(LC|XDG|SSL_CERT)_\w+|NODE_EXTRA_CA_CERTS|(HTTPS?|NO)_PROXY)$/i;

const TEXT = Type.Unsafe<string>({ type: ["string", "number", "boolean"], description: "a string" });
const TEXTS = Type.Unsafe<Strings>({ type: "object", additionalProperties: TEXT });
const ENTRY = Type.Object({
  command: TEXT,
  args: Type.Array(TEXT),
  cwd: TEXT,
  env: TEXTS,
  url: TEXT,
  headers: TEXTS,
  description: Type.String(),
  timeout: Type.Number({ minimum: 0.001, maximum: MAX_TIMEOUT_SECONDS }),
});
type Entry = Partial<Static<typeof ENTRY>>;

/** An entry of a later file replaces one of the same name. */
export function readServers(files: string[], cwd: string, env: Env, warn: Warn): ServerConfig[] {
  const servers = new Map<string, ServerConfig>();
  for (const [index, file] of files.entries()) {
    // The first file is the user's. A project's servers run in the folder whose `.pith` names them.
    const folder = index > 0 && basename(dirname(file)) === ".pith" ? dirname(dirname(file)) : cwd;
    for (const [name, entry] of entriesOf(file, warn)) {
      servers.delete(name);
      try {
        if (!isObject(entry)) throw new Error("it must be an object.");
        if (entry.enabled === false || entry.disabled === true) continue;
        servers.set(name, parseServer(name, entry, folder, env));
      } catch (error) {
        warn(`${file}: skipped the server "${name}": ${messageOf(error)}`);
      }
    }
  }
  return [...servers.values()];
}

function entriesOf(file: string, warn: Warn): [string, unknown][] {
  try {
    const { $schema: _, ...config } = readConfig(file);
    if (isObject(config.mcpServers)) return Object.entries(config.mcpServers);
    if (Object.keys(config).length > 0)
      warn(`${file} must have the shape {"mcpServers": {"NAME": {"command": "..."}}}.`);
  } catch (error) {
    warn(messageOf(error));
  }
  return [];
}

function parseServer(name: string, given: JsonObject, cwd: string, env: Env): ServerConfig {
  const entry = Object.fromEntries(Object.entries(given).filter(([, value]) => value !== null));
  for (const [key, field] of Object.entries(ENTRY.properties))
    if (key in entry) checkConfig(field, entry[key], `"${key}"`);
  const { timeout = DEFAULT_TIMEOUT_SECONDS, description }: Entry = entry;
  if (entry.type === "sse") throw new Error("the old SSE transport is not supported. Try its URL that ends in /mcp.");
  if ("command" in entry === "url" in entry) throw new Error('it needs either "command" or "url".');
  const target = "url" in entry ? parseEndpoint(entry, env) : parseProgram(entry, cwd, env);
  return { name, description, timeoutMs: timeout * 1000, target };
}

function parseProgram({ command = "", args = [], cwd = ".", env: given }: Entry, project: string, env: Env): Program {
  const path = (key: string, value: string): string => expandHome(expand(key, value, env), env.HOME ?? "~");
  const inherited = Object.entries(env).filter(([name]) => INHERITED.test(name));
  return {
    command: [path("command", command), ...args.map((arg) => path("args", arg))],
    cwd: resolve(project, path("cwd", cwd)),
    env: { ...Object.fromEntries(inherited), ...expandAll("env", given, env) },
  };
}

function parseEndpoint(entry: Entry, env: Env): Endpoint {
  const url = expand("url", entry.url ?? "", env);
  if (!isAddress(url)) throw new Error('"url" must begin with http:// or https://.');
  const headers = expandAll("headers", entry.headers, env);
  // Checked here, because fetch's own complaint would quote the secret.
  const bad = Object.entries(headers).find(([, value]) => /[^\t\x20-\x7e]/.test(value.trim()));
  if (bad) throw new Error(`the header "${bad[0]}" holds a character that no header may.`);
  return { url, headers };
}

function expandAll(key: string, values: Strings = {}, env: Env): Strings {
  const expanded = Object.entries(values).map(([name, value]) => [name, expand(`${key}.${name}`, value, env)]);
  return Object.fromEntries(expanded);
}

/** Fills in `${VAR}`, `${env:VAR}` and `${VAR:-default}`. */
function expand(key: string, value: string, env: Env): string {
  return String(value).replace(/\$\{(?:env:)?(\w+)(?::-([^}]*))?\}/g, (_, name: string, fallback?: string) => {
    const found = env[name] || (fallback ?? env[name]);
    if (found === undefined) throw new Error(`"${key}" needs the variable ${name}, which is not set.`);
    return found;
  });
}
