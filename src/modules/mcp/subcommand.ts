// `pith mcp add`, `remove`, `list`, `login` and `logout`.

import { join } from "node:path";
import { isAddress, type JsonObject, type Pith, projectFolders, readConfig } from "../../core.ts";
import { editConfig } from "../../shared/json-edit.ts";
import { runDialogue } from "../../shared/oauth/dialogue.ts";
import { report } from "../../shared/one-shot.ts";
import { trustedEnv } from "../../shared/trusted-env.ts";
import { parseFlags, say, UsageError } from "../../shared/usage.ts";
import { valueAt } from "./arguments.ts";
import type { Gateway } from "./gateway.ts";
import { signIn } from "./sign-in.ts";

const USAGE = `Usage:
  pith mcp add NAME [--project] [--header "NAME: VALUE"]... URL
  pith mcp add NAME [--project] [--env NAME=VALUE]... -- COMMAND [ARGS...]
  pith mcp remove NAME [--project]
  pith mcp list [NAME] [--approve]
  pith mcp login|logout NAME [--approve]`;
const FLAGS = {
  project: { type: "boolean" },
  env: { type: "string", short: "e", multiple: true },
  header: { type: "string", short: "H", multiple: true },
  approve: { type: "boolean" },
} as const;
const LIST_WAIT_MS = 20_000;

export async function run(pith: Pith, args: string[], open: (trusted: string[]) => Promise<Gateway>): Promise<number> {
  const { values, positionals } = parseFlags(args, FLAGS, USAGE);
  const [action = "list", name = "", ...target] = positionals;
  const file = values.project ? join(pith.place.root, ".pith/mcp.json") : join(pith.place.home, "mcp.json");
  if (action === "add" && target.length > 0) return add(file, name, entryFor(target, values));
  const isComplete = action === "list" || (name && ["remove", "login", "logout"].includes(action));
  if (!isComplete || target.length > 0) throw new UsageError(USAGE);
  if (action === "remove") return remove(values.project ? [file, join(pith.place.root, ".mcp.json")] : [file], name);

  pith.subscribe((event) => {
    if (event.type === "extension_ui_request" && event.method === "notify") report(event.message);
  });
  const trusted = values.approve
    ? projectFolders(pith.place)
    : (await pith.fire("project_trust", { trusted: [] })).trusted;
  const gateway = await open(trusted);
  pith.on("close", () => gateway.close());
  if (action === "list") return say(await gateway.describe(name, LIST_WAIT_MS));
  const server = gateway.server(name);
  if (action === "login") return runDialogue((ask) => signIn(server, ask, trustedEnv(pith)));
  if (!server.tokens?.stored()) throw new Error(`You are not signed in to ${name}.`);
  await server.tokens.file.save(server.tokens.key, undefined);
  return say(`Signed out of ${name}.`);
}

function entryFor([first = "", ...args]: string[], { env, header }: { env?: string[]; header?: string[] }): JsonObject {
  const isUrl = isAddress(first);
  if (isUrl ? env || args.length > 0 : header) throw new UsageError(USAGE);
  return isUrl ? { url: first, headers: pairs(header, ":") } : { command: first, args, env: pairs(env, "=") };
}

/** The message never repeats an argument, which may hold a key. */
function pairs(given: string[] | undefined, separator: string): JsonObject | undefined {
  if (given?.some((pair) => pair.indexOf(separator) < 1)) throw new UsageError(USAGE);
  const parts = given?.map((pair) => pair.split(separator));
  return parts && Object.fromEntries(parts.map(([key = "", ...value]) => [key.trim(), value.join(separator).trim()]));
}

async function add(file: string, name: string, entry: JsonObject): Promise<number> {
  if (!/^[\w.-]+$/.test(name)) throw new UsageError(`Give the server a name of letters, digits, "_", "." and "-".`);
  if (holds(file, name)) throw new Error(`${file} has a server named ${name} already. Remove that one first.`);
  await editConfig(file, ["mcpServers", name], entry);
  return say(`Added ${name} to ${file}. \`pith mcp list\` tries it.`);
}

async function remove(files: string[], name: string): Promise<number> {
  const file = files.find((one) => holds(one, name));
  if (!file) throw new Error(`There is no server named ${name} in ${files.join(" or ")}. A project's needs --project.`);
  await editConfig(file, ["mcpServers", name], undefined);
  return say(`Removed ${name} from ${file}.`);
}

function holds(file: string, name: string): boolean {
  return Object.hasOwn(valueAt(readConfig(file), ["mcpServers"]) ?? {}, name);
}
