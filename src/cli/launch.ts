// Starts pith with the client that the command line asks for, and closes it however the run ends.

import { existsSync } from "node:fs";
import { constants } from "node:os";
import { join } from "node:path";
import { type AppOptions, type Ending, type Pith, projectFolders, type Task, writeErr } from "../core.ts";
import { isTerminal } from "../shared/is-terminal.ts";
import { oneOf, UsageError } from "../shared/usage.ts";
import { type CommandLine, taskFrom } from "./arguments.ts";
import { readPipedInput } from "./piped-input.ts";
import { runPrint } from "./print.ts";

export async function chooseMode(clients: string[], { values }: CommandLine): Promise<AppOptions["mode"]> {
  const mode = oneOf("--mode", String(values.mode ?? "text"), ["text", ...clients.filter((name) => name !== "tui")]);
  if (mode !== "text") return mode as AppOptions["mode"];
  const isWatched = !values.print && (await isTerminal(0)) && (await isTerminal(1));
  return isWatched && clients.includes("tui") ? "tui" : "print";
}

export async function launch(pith: Pith, words: string[]): Promise<Ending> {
  const { mode, prompt } = pith.options;
  const isScript = mode === "print" || mode === "json";
  const task =
    prompt === undefined && isScript ? await withPipedInput(pith, words) : taskFrom(prompt ? [prompt] : words);
  if (mode !== "tui") pith.on("before_extensions_load", reserveStdout);
  pith.on("load", () => nameWhatIsLeftOut(pith));
  const client = pith.registered.clients.byName().get(mode);
  return supervise(pith, async () => client?.(task) ?? runPrint(pith, task, Boolean(prompt) || (await isTerminal(2))));
}

/** These files may hold guards, and the modules that would load them or speak of them are not in this build. */
function nameWhatIsLeftOut(pith: Pith): void {
  const mayLoad = pith.hears("project_trust") || pith.options.approve !== undefined;
  const untrusted = mayLoad ? [] : projectFolders(pith.place).map((folder) => join(folder, ".pith"));
  for (const path of untrusted.filter((path) => path !== pith.place.home && existsSync(path)))
    pith.ui.warn(`This build of pith cannot ask for trust, so it skipped ${path}. Pass --approve to load it.`);
  const unread = pith.registered.flags.byName().has("extension") ? [] : pith.configFolders();
  for (const path of unread.map((folder) => join(folder, "extensions")).filter(existsSync))
    pith.ui.warn(`This build of pith has no extensions, so it skipped ${path}.`);
}

async function withPipedInput(pith: Pith, words: string[]): Promise<Task> {
  const { message, files } = taskFrom(words);
  // A model that got `/compact` as a prompt would only pretend.
  const [command = "", name = ""] = /^\/(\S+)/.exec(message) ?? [];
  if (pith.registered.commands.byName().get(name)?.terminalOnly) {
    const waysOut = "Run pith in a terminal, without -p. To send it as text, begin the prompt with another word.";
    throw new UsageError(`${command} works only in the terminal UI. ${waysOut}`);
  }
  const piped = (await readPipedInput(!message || words.includes("-"))).trimEnd();
  if (!message && !piped && files.length === 0) throw new UsageError('Give a prompt: pith -p "fix the failing test"');
  return { message: [message, piped].filter(Boolean).join("\n\n"), files };
}

/** Programs parse stdout, so whatever an extension prints goes to stderr. Node's slow streams load only if it prints. */
function reserveStdout(): void {
  let toStderr: object | undefined;
  for (const [name, method] of Object.entries(console)) {
    if (typeof method !== "function" || name === "Console") continue;
    Reflect.set(console, name, (...args: unknown[]) => {
      toStderr ??= new console.Console(process.stderr);
      return Reflect.get(toStderr, name)?.(...args);
    });
  }
  Object.assign(console, { write: writeErr });
  Object.defineProperty(process, "stdout", { get: () => process.stderr, configurable: true });
}

/** A signal closes pith in order, so the run's end is recorded. Someone who insists with a second one ends it at once. */
async function supervise(pith: Pith, client: () => Promise<Ending>): Promise<Ending> {
  let signalled: number | undefined;
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"] as const) {
    process.removeAllListeners(signal).on(signal, async () => {
      // A terminal that closes reports it several times, and that is nobody insisting.
      if (signalled && signal !== "SIGHUP") process.exit(signalled);
      signalled ??= 128 + constants.signals[signal];
      await pith.close();
      // The client gets a moment to write its last words.
      setTimeout(process.exit, 100, signalled);
    });
  }
  const ending = await client().finally(() => pith.close());
  return signalled ?? ending;
}
