// Runs the terminal UI. The editor shows before pith has started, and the terminal is restored however the run ends.

import { existsSync } from "node:fs";
import { version } from "../../../package.json";
import { type Ending, nameOf, type Pith, type Task } from "../../core.ts";
import { type Item, modelItem } from "../../shared/picker.ts";
import { bold, dim } from "../../shared/style.ts";
import { Client } from "./client.ts";
import { captureConsole } from "./console.ts";
import type { FirstFrame } from "./first-frame.ts";
import { FullHost } from "./full-host.ts";

const LOCAL_SERVERS = "Ollama, llama.cpp, LM Studio, vLLM";
/** One process may run the UI twice, as when the welcome starts the demo. */
let hasGreeted = false;

/** Without a first frame, the terminal gets the plain line mode. */
export async function createClient(pith: Pith, firstFrame: FirstFrame | undefined): Promise<Client> {
  if (firstFrame) return new Client(pith, (client) => new FullHost(client, firstFrame));
  const { LineHost } = await import("./line-host.ts");
  return new Client(pith, (client) => new LineHost(client));
}

/** Resolves when the user quits. The caller closes pith. */
export async function runInteractive(client: Client, task: Task): Promise<Ending> {
  const { pith, host, ended, transcript } = client;
  const disposers = [
    pith.subscribe((event) => client.handle(event)),
    pith.on("before_extensions_load", () => void disposers.push(captureConsole(transcript))),
    listen(["SIGTERM", "SIGHUP"], () => ended.resolve(1)),
    listen(["uncaughtException", "unhandledRejection"], (error) => ended.reject(crash(error))),
  ];
  if (!hasGreeted) host.output.print([`${bold("pith")} ${dim(`${version} · /help shows the way around`)}`]);
  hasGreeted = true;
  host.open();
  begin(client, task).catch(ended.reject);
  try {
    return await ended.promise;
  } finally {
    client.activity.stop();
    transcript.endStream();
    transcript.releaseNotes();
    const { session, agent } = pith;
    if (session.file && agent.state.messages.length > 0)
      transcript.say([dim(`To go on: pith --session ${session.header.id}`)]);
    await host.close();
    for (const dispose of disposers) dispose();
  }
}

async function begin(client: Client, { message, files }: Task): Promise<void> {
  await client.start();
  if (client.pith.options.resume) await client.submit("/resume");
  const canChoose = ["model", "login"].every((name) => client.pith.prompts.commands().has(name));
  if (canChoose && needsWelcome(client.pith, message)) await client.attempt(() => welcome(client));
  if (message || files.length > 0) await client.submit(message, "steer", files);
  client.output.redraw();
}

/** There is no model, or only one that was found on this machine and that the user has never chosen. */
function needsWelcome({ model, models, options, settings, agent }: Pith, message: string): boolean {
  if (!model) return true;
  const wasChosen = options.model || settings.defaultModel || existsSync(models.configPath);
  return !wasChosen && !message && agent.state.messages.length === 0 && model.baseUrl.startsWith("http://");
}

/** Asks until there is a model, or the user gives up. */
async function welcome(client: Client): Promise<void> {
  const { pith } = client;
  for (;;) {
    const models = await client.activity.during("Looking for models", pith.models.refresh());
    const items: Item[] = models.map((model) => ({ ...modelItem(model), value: `/model --default ${nameOf(model)}` }));
    items.push({ value: "/login", label: "Enter an API key, or sign in" });
    if (pith.registered.flags.byName().has("demo")) items.push({ value: "demo", label: "Watch the offline demo" });
    items.push({ value: "again", label: "Look again for a local server", detail: LOCAL_SERVERS });
    const title = "Welcome to pith. Which model should it use?";
    const { value } = (await client.inTurn((host) => host.choose({ title, items }))) ?? {};
    if (!value) return client.transcript.remark("/model and /login set one up later.");
    if (value === "demo") return client.ended.resolve({ restartWith: ["--demo"] });
    if (value === "again") continue;
    await client.submit(value);
    if (pith.model) return;
  }
}

function crash(error: unknown): Error {
  const stack = error instanceof Error ? error.stack : error;
  return new Error(`pith crashed. The session is saved: go on with pith -c.\n${stack}`);
}

function listen(events: string[], listener: (value: unknown) => void): () => void {
  for (const event of events) process.on(event, listener);
  return () => {
    for (const event of events) process.off(event, listener);
  };
}
