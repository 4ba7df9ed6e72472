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
  oauth: Static<typeof OAUTH>;
}

export interface ServerConfig {
  name: string;
  description?: string;
  timeoutMs: number;
  target: Program | Endpoint;
}

const DEFAULT_TIMEOUT_SECONDS = 60;
const MAX_TIMEOUT_SECONDS = 86_400;
/** What a program needs to run, to open a window and to reach the network. Keys reach a server only through its `env`. */
const INHERITED = [
  /^(HOME|LOGNAME|PATH|SHELL|TERM|USER|TMPDIR|TZ|LANG|LANGUAGE|JAVA_HOME|DOCKER_HOST|(LC|XDG)_\w+)$/,
  /^(DISPLAY|WAYLAND_DISPLAY|XAUTHORITY|DBUS_SESSION_BUS_ADDRESS)$/,
  /^(SSL_CERT_\w+|\w+_CA_BUNDLE|GIT_SSL_CAINFO|(PIP|DENO)_CERT|NODE_EXTRA_CA_CERTS|NODE_USE_SYSTEM_CA|UV_NATIVE_TLS)$/,
  /^(HTTPS?|ALL|NO)_PROXY$/i,
];

const TEXT = Type.Unsafe<string>({ type: ["string", "number", "boolean"], description: "a string" });
const TEXTS = Type.Unsafe<Strings>({ type: "object", additionalProperties: TEXT });
const PORT = Type.Integer({ minimum: 1, maximum: 65_535 });
const OAUTH = Type.Partial(Type.Object({ clientId: TEXT, clientSecret: TEXT, scope: TEXT, callbackPort: PORT }));
const ENTRY = Type.Object({
  command: TEXT,
  args: Type.Array(TEXT),
  cwd: TEXT,
  env: TEXTS,
  url: TEXT,
  headers: TEXTS,
  oauth: OAUTH,
  description: Type.String(),
  timeout: Type.Number({ minimum: 0.001, maximum: MAX_TIMEOUT_SECONDS }),
});
type Entry = Partial<Static<typeof ENTRY>>;

/** The first file is the user's, and the others are a project's. An entry of a later file replaces one of its name. */
export function readServers(files: string[], cwd: string, env: Env, warn: Warn, more: JsonObject = {}): ServerConfig[] {
  const servers = new Map<string, ServerConfig>();
  function add(entries: [string, unknown][], source: string, folder: string): void {
    for (const [name, entry] of entries) {
      servers.delete(name);
      try {
        if (!isObject(entry)) throw new Error("it must be an object.");
        if (entry.enabled === false || entry.disabled === true) continue;
        const own = basename(source) === ".mcp.json" ? fromClaudeCode(entry, folder) : entry;
        servers.set(name, parseServer(name, own, folder, env));
      } catch (error) {
        warn(`${source}: skipped the server "${name}": ${messageOf(error)}`);
      }
    }
  }
  for (const [index, file] of files.entries()) {
    // A project's servers run in the folder whose `.mcp.json` or `.pith` names them.
    add(entriesOf(file, warn), file, index > 0 ? dirname(file).replace(/\/\.pith$/, "") : cwd);
  }
  add(Object.entries(more), "MCP", cwd);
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

/** `.mcp.json` is Claude Code's file. It counts a timeout in milliseconds, and ignores one below a second. */
function fromClaudeCode(entry: JsonObject, project: string): JsonObject {
  const { timeout: ms, oauth, env } = entry;
  return {
    ...entry,
    ...(typeof ms === "number" && { timeout: ms < 1000 ? undefined : Math.min(ms / 1000, MAX_TIMEOUT_SECONDS) }),
    ...(isObject(oauth) && { oauth: { scope: oauth.scopes, ...oauth } }),
    env: !env || isObject(env) ? { CLAUDE_PROJECT_DIR: project, ...(env as JsonObject) } : env,
  };
}

function parseServer(name: string, given: JsonObject, cwd: string, env: Env): ServerConfig {
  const entry: JsonObject = JSON.parse(JSON.stringify(given), (_, value) => value ?? undefined);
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
  const inherited = Object.entries(env).filter(([name]) => INHERITED.some((pattern) => pattern.test(name)));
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
  const { callbackPort, ...client } = entry.oauth ?? {};
  return { url, headers, oauth: { ...expandAll("oauth", client, env), callbackPort } };
}

function expandAll(key: string, values: Strings = {}, env: Env): Strings {
  const expanded = Object.entries(values).map(([name, value]) => [name, expand(`${key}.${name}`, value, env)]);
  return Object.fromEntries(expanded);
}

/** Fills in `${VAR}`, `${env:VAR}` and `${VAR:-default}`. `$${` stands for `${` itself. */
function expand(key: string, value: string, env: Env): string {
  return String(value).replace(/\$\$\{|\$\{(?:env:)?(\w+)(?::-([^}]*))?\}/g, (_, name?: string, fallback?: string) => {
    if (!name) return "${";
    const found = env[name] || (fallback ?? env[name]);
    if (found === undefined) throw new Error(`"${key}" needs the variable ${name}, which is not set.`);
    return found;
  });
}
