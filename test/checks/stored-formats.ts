// Has a compiled pith write one of everything that it stores, and keeps the result in test/fixtures/VERSION.
//
//   bun test/checks/stored-formats.ts PATH/TO/pith
//
// `home` is its PITH_HOME, byte for byte, without the hand-written models.json. `project.json` holds the project's files
// as the last run left them. test/stored-formats.test.ts opens both. Run this once for a release that changes a format.

import { cpSync, existsSync, mkdirSync, readdirSync, readFileSync, rmSync, statSync } from "node:fs";
import { join, resolve } from "node:path";
import { bash } from "../support/calls.ts";
import { call, chatServer } from "../support/chat-server.ts";
import { rpcClient } from "../support/rpc.ts";
import { afterTest, cleanUp, until, writeFiles } from "../support/scratch.ts";
import { FIRST_FILES, WRITTEN_IN } from "../support/stored.ts";
import { ctrl, inTerminal } from "../support/terminal.ts";

if (!process.argv[2]) throw new Error("Usage: bun test/checks/stored-formats.ts PATH/TO/pith");
const program = resolve(process.argv[2]);
const cwd = join(WRITTEN_IN, "project");
const home = join(WRITTEN_IN, "user/.pith");
const env = { PATH: "/usr/bin:/bin", HOME: join(WRITTEN_IN, "user"), LANG: "C.UTF-8", PITH_LOCAL_SERVERS: "" };

const edit = (path, oldText, newText) => call("edit", { path, edits: [{ oldText, newText }] });
const SCRIPT = [
  "Hello.",
  edit("edited.txt", "first", "second"),
  call("write", { path: "new/created.txt", content: "created\n" }),
  bash("rm deleted.bin"),
  bash("echo approved", { unsandboxed: true }),
  bash("echo forbidden"),
  "All tidy.",
  call("write", { path: "late.txt", content: "late\n" }),
  bash("echo third >> edited.txt; sleep 600"),
];

function spawn(args, options = {}) {
  const child = Bun.spawn([program, ...args], { cwd, env, stdout: "pipe", ...options });
  afterTest(() => {
    child.kill("SIGKILL");
    return child.exited;
  });
  return child;
}

async function run(args, input = "") {
  const child = spawn(args, { stdin: Buffer.from(input) });
  if ((await child.exited) !== 0) throw new Error(`pith ${args.join(" ")} failed.`);
  return child.stdout.text();
}

/** A provider whose device flow at once grants a token that lasts this long. */
function withOAuth(name, baseUrl, seconds) {
  const device = { device_code: "d", user_code: "CODE", verification_uri: "https://sso.test/go", interval: 0 };
  const token = { access_token: `made-up-${name}-access`, refresh_token: `made-up-${name}-refresh` };
  const routes = { "/device": Response.json(device), "/token": Response.json({ ...token, expires_in: seconds }) };
  const server = Bun.serve({ hostname: "127.0.0.1", port: 0, routes });
  afterTest(() => server.stop(true));
  const oauth = { clientId: "c", deviceAuthorizationUrl: `${server.url}device`, tokenUrl: `${server.url}token` };
  return { baseUrl, oauth, models: [{ id: "m" }] };
}

async function signIn() {
  const { baseUrl } = chatServer(SCRIPT);
  const providers = {
    mock: { baseUrl, models: [{ id: "m", contextWindow: 128_000 }] },
    lasting: withOAuth("lasting", baseUrl, 100 * 365 * 86_400),
    expired: withOAuth("expired", baseUrl, 1),
  };
  writeFiles(home, { "models.json": { providers } });
  await run(["login", "mock", "--key"], "made-up-$tored-key\n");
  for (const name of ["lasting", "expired"]) await run(["login", name, "--device"]);
}

/** Only the terminal keeps a history of prompts. Its session is not kept. */
async function typeAPrompt() {
  const command = [program, "--no-approve", "--model", "mock/m", "--session", join(WRITTEN_IN, "typed.jsonl")];
  const ui = inTerminal({ place: { cwd, env }, command });
  ui.send("a prompt from before");
  await ui.shows("Hello.");
  await ui.idle();
  ui.type(ctrl("d"));
  await ui.child.exited;
}

async function workUntilKilled() {
  const client = rpcClient({ spawn }, ["--model", "mock/m"]);
  async function send(command) {
    const { success, error } = await client.send(command);
    if (!success) throw new Error(error);
  }
  async function choose(value) {
    const { id } = await client.next((record) => record.method === "select");
    client.write({ type: "extension_ui_response", id, value });
  }

  await choose("Trust it");
  const settings = {
    defaultProvider: "mock",
    defaultModel: "m",
    "retry.maxRetries": 2,
    "permissions.deny": ["bash(echo forbidden)"],
  };
  for (const [key, value] of Object.entries(settings)) await send({ type: "set_setting", key, value });

  await send({ type: "prompt", message: "/skill:tidy as the notes say", files: ["notes.txt"] });
  await choose("Always for this project");
  await client.next("agent_settled");
  await send({ type: "prompt", message: "/undo --yes" });
  await send({ type: "prompt", message: "/redo --yes" });

  await send({ type: "prompt", message: "Go on" });
  await until(() => readFileSync(join(cwd, "edited.txt"), "utf8").includes("third"));
  client.child.kill("SIGKILL");
  await client.child.exited;
}

function keep(target) {
  rmSync(target, { recursive: true, force: true });
  for (const name of ["models.json", "output"]) rmSync(join(home, name), { recursive: true, force: true });
  cpSync(home, join(target, "home"), { recursive: true, verbatimSymlinks: true });
  const names = readdirSync(cwd, { recursive: true }).filter((name) => statSync(join(cwd, name)).isFile());
  const files = Object.fromEntries(names.sort().map((name) => [name, readFileSync(join(cwd, name), "utf8")]));
  writeFiles(target, { "project.json": `${JSON.stringify(files, null, 2)}\n` });
  console.log(target);
}

if (existsSync(WRITTEN_IN)) throw new Error(`${WRITTEN_IN} is in the way.`);
try {
  process.umask(0o022);
  mkdirSync(WRITTEN_IN);
  afterTest(() => rmSync(WRITTEN_IN, { recursive: true }));
  writeFiles(cwd, FIRST_FILES);
  await signIn();
  await typeAPrompt();
  await workUntilKilled();
  const [version] = (await run(["--version"])).match(/\d+\.\d+\.\d+/);
  keep(join(import.meta.dir, "../fixtures", version));
} finally {
  await cleanUp();
}
