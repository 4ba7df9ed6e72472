// The terminal UI. The editor shows before the app has started, and the terminal is restored however the run ends.

import { existsSync } from "node:fs";
import { join } from "node:path";
import { version } from "../../../package.json";
import type { App } from "../../app/app.ts";
import { bold, dim } from "../../terminal/style.ts";
import { Client, type Outcome } from "./client.ts";
import { captureConsole } from "./console.ts";
import { FirstFrame } from "./first-frame.ts";
import { FullHost } from "./full-host.ts";
import type { Host } from "./host.ts";

export interface Opening {
  /** The prompt and the `@file` arguments of the command line, to send at once. */
  message: string;
  files: string[];
  /** `-r`: begin in the session picker. */
  pickSession: boolean;
  /** The prompt, if the caller has shown it while the app was loading. */
  firstFrame?: FirstFrame;
}

/** Resolves when the user quits. The caller closes the app. */
export async function runInteractive(app: App, opening: Opening): Promise<Outcome> {
  const client = new Client(app, await hostFor(opening.firstFrame ?? (await FirstFrame.show(app.options.env))));
  const { host, ended } = client;
  const undo = [
    app.subscribe((event) => client.handle(event)),
    listen(["SIGTERM", "SIGHUP"], () => ended.resolve(1)),
    listen(["uncaughtException", "unhandledRejection"], (error) => ended.reject(crash(error))),
  ];
  app.options.beforeExtensions = () => {
    app.options.beforeExtensions = undefined;
    undo.push(captureConsole(client.transcript));
  };
  host.print([`${bold("pith")} ${dim(`${version} · /help shows the way around`)}`]);
  host.open();
  begin(client, opening).catch(ended.reject);
  try {
    return await ended.promise;
  } finally {
    client.activity.stop();
    client.transcript.endStream();
    client.transcript.releaseNotes();
    sayHowToResume(client);
    await host.close();
    for (const step of undo) step();
  }
}

async function hostFor(firstFrame: FirstFrame | undefined): Promise<(client: Client) => Host> {
  if (firstFrame) return (client) => new FullHost(client, firstFrame);
  const { LineHost } = await import("./line-host.ts");
  return (client) => new LineHost(client);
}

async function begin(client: Client, { message, files, pickSession }: Opening): Promise<void> {
  await client.start();
  if (pickSession) await client.submit("/resume");
  if (needsSetUp(client, message))
    await client.attempt(async () => (await import("./commands/models.ts")).setUp(client));
  if (message || files.length > 0) await client.submit(message, "steer", files);
  client.host.redraw();
}

/** There is no model, or only one that was found on this machine and that the user has never chosen. */
function needsSetUp({ app: { options }, status: { state, settings } }: Client, message: string): boolean {
  if (!state?.model) return true;
  const wasChosen = options.model || settings?.defaultModel || existsSync(join(options.home, "models.json"));
  return !wasChosen && !message && state.messageCount === 0 && state.model.baseUrl.startsWith("http://");
}

function sayHowToResume({ status: { state }, transcript }: Client): void {
  if (state?.sessionFile && state.messageCount > 0)
    transcript.say([dim(`To go on: pith --session ${state.sessionId}`)]);
}

function crash(error: unknown): Error {
  return new Error(
    `pith crashed. The session is saved: go on with pith -c.\n${error instanceof Error ? error.stack : error}`,
  );
}

function listen(events: string[], listener: (value: unknown) => void): () => void {
  for (const event of events) process.on(event, listener);
  return () => {
    for (const event of events) process.off(event, listener);
  };
}
