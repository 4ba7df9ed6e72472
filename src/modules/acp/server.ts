// The methods that an editor calls. `host` is the pith of the command line, which is never started: each session gets
// a pith of its own, with the same options and modules, in the folder that the editor names.

import { isAbsolute } from "node:path";
import { type Static, type TSchema, Type } from "@sinclair/typebox";
import { version } from "../../../package.json";
import { App, canonicalPath, idInFileName, type JsonObject, type Pith, statsOf } from "../../core.ts";
import { command, findCommand } from "../../shared/rpc.ts";
import { setConfigOption } from "./config-options.ts";
import { AcpError, Peer } from "./peer.ts";
import { BLOCK } from "./prompt.ts";
import { EditorSession } from "./session.ts";

const text = Type.String();
const optional = <Schema extends TSchema>(schema: Schema) => Type.Optional(Type.Union([schema, Type.Null()]));
const PAIRS = optional(Type.Array(Type.Object({ name: text, value: text })));
const SERVER = Type.Object({
  name: text,
  type: optional(text),
  command: optional(text),
  args: optional(Type.Array(text)),
  env: PAIRS,
  url: optional(text),
  headers: PAIRS,
});
const SET_UP = { cwd: text, mcpServers: optional(Type.Array(SERVER)) };
const CAPABILITIES = optional(Type.Object({ auth: optional(Type.Object({ terminal: optional(Type.Boolean()) })) }));

type SetUp = { cwd: string; mcpServers?: Static<typeof SERVER>[] | null };
type Listed = { id: string; cwd: string; name?: string; firstMessage: string; modified: number };

export async function serve(host: Pith): Promise<number> {
  const peer = new Peer();
  const sessions = new Map<string, EditorSession>();

  function sessionFor(id: string): EditorSession {
    const session = sessions.get(id);
    if (!session) throw new AcpError("notFound", `No session with the id ${id} is open.`);
    return session;
  }

  async function close(id: string): Promise<void> {
    const session = sessions.get(id);
    sessions.delete(id);
    await session?.close();
  }

  async function open(setUp: SetUp, storedId?: string, shouldReplay = false) {
    const session = storedId === undefined ? undefined : storedFile(host, storedId);
    const pith = pithFor(host, setUp, session);
    if (storedId) await close(storedId);
    const opened = new EditorSession(pith, peer);
    const sessionId = await opened.start(storedId);
    sessions.set(sessionId, opened);
    if (shouldReplay) await opened.replay();
    const options = await opened.configOptions();
    // An editor drops what it hears of a session before the response, which goes out first this way.
    setImmediate(() => opened.announce());
    return { ...(!storedId && { sessionId }), configOptions: options };
  }

  const closeAll = async (): Promise<void> => void (await Promise.all([...sessions.keys()].map(close)));
  host.on("close", closeAll);
  await peer.serve({
    initialize: command(
      { protocolVersion: Type.Integer(), clientCapabilities: CAPABILITIES },
      ({ clientCapabilities }) => describeAgent(host, clientCapabilities?.auth?.terminal === true),
    ),
    // Signing in happens in a terminal. Opening a session shows whether it worked.
    authenticate: command({ methodId: text }, () => {}),
    "session/new": command(SET_UP, (setUp) => open(setUp)),
    "session/load": command({ ...SET_UP, sessionId: text }, (setUp) => open(setUp, setUp.sessionId, true)),
    "session/resume": command({ ...SET_UP, sessionId: text }, (setUp) => open(setUp, setUp.sessionId)),
    "session/list": command({ cwd: optional(text) }, ({ cwd }) => listSessions(host, cwd)),
    "session/close": command({ sessionId: text }, ({ sessionId }) => sessionFor(sessionId) && close(sessionId)),
    "session/cancel": command({ sessionId: text }, ({ sessionId }) => sessionFor(sessionId).cancel()),
    "session/prompt": command({ sessionId: text, prompt: Type.Array(BLOCK) }, async ({ sessionId, prompt }) => ({
      stopReason: await sessionFor(sessionId).prompt(prompt),
    })),
    "session/set_config_option": command({ sessionId: text, configId: text, value: text }, async (change) => {
      const session = sessionFor(change.sessionId);
      await setConfigOption(session.pith, change.configId, change.value);
      return { configOptions: await session.configOptions() };
    }),
  });
  await closeAll();
  await peer.finish();
  return 0;
}

function describeAgent(host: Pith, canOpenTerminal: boolean): JsonObject {
  const has = (subcommand: string): boolean => host.registered.subcommands.byName().has(subcommand);
  const login = { id: "login", name: "Sign in to a provider", description: "Run `pith login` in a terminal." };
  return {
    protocolVersion: 1,
    agentInfo: { name: "pith", version },
    agentCapabilities: {
      loadSession: true,
      promptCapabilities: { image: host.hears("attach"), embeddedContext: true },
      mcpCapabilities: { http: has("mcp") },
      sessionCapabilities: { resume: {}, close: {}, ...(host.registered.rpc.byName().has("history") && { list: {} }) },
    },
    authMethods: has("login") ? [{ ...login, ...(canOpenTerminal && { type: "terminal", args: ["login"] }) }] : [],
  };
}

function pithFor(host: Pith, { cwd, mcpServers }: SetUp, session?: string): Pith {
  if (!isAbsolute(cwd) || !statsOf(`${cwd}/.`))
    throw new AcpError("badParams", `${cwd} is not the absolute path of a folder.`);
  const servers = mcpServers?.length
    ? Object.fromEntries(mcpServers.map((one) => [one.name, toEntry(one)]))
    : undefined;
  // To modules and extensions, an editor is one more program that answers dialogs.
  const own = { cwd: canonicalPath(cwd), mode: "rpc" as const, isEditor: true, session, mcpServers: servers };
  const pith = new App({ ...host.options, ...own }, host.modules);
  pith.on("before_extensions_load", async () => void (await host.fire("before_extensions_load", {})));
  return pith;
}

/** As mcp.json would have it. The editor's values are final, so nothing in them may be taken for a variable. */
function toEntry({ name: _, env, headers, ...rest }: Static<typeof SERVER>): unknown {
  const entry = { ...rest, env: byName(env), headers: byName(headers) };
  return JSON.parse(JSON.stringify(entry).replaceAll("${", () => "$${"));
}

function byName(pairs?: { name: string; value: string }[] | null) {
  return pairs && Object.fromEntries(pairs.map(({ name, value }) => [name, value]));
}

function storedFile(host: Pith, id: string): string {
  const file = host.sessions.folder.files(true).find((path) => idInFileName(path) === id);
  if (!file) throw new AcpError("notFound", `No session has the id ${id}. One is stored from its first prompt on.`);
  return file;
}

async function listSessions(host: Pith, cwd?: string | null): Promise<JsonObject> {
  const list = await findCommand(cwd ? pithFor(host, { cwd }) : host, "list_sessions");
  if (!list) throw new AcpError("noMethod", "This build of pith cannot list sessions.");
  const { sessions } = (await list.run({ all: !cwd } as never)) as { sessions: Listed[] };
  return {
    sessions: sessions.map((one) => ({
      sessionId: one.id,
      cwd: cwd ?? one.cwd,
      title: one.name ?? one.firstMessage,
      updatedAt: new Date(one.modified).toISOString(),
    })),
  };
}
