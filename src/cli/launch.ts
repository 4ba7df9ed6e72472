// Starts the orchestrator with the client that the command line asks for, and closes it however the run ends.

import { constants } from "node:os";
import type { App } from "../app/app.ts";
import type { AppOptions, Place } from "../app/options.ts";
import { isTerminal, writeErr } from "../io/stdio.ts";
import type { Task } from "../modes/one-shot.ts";
import { runPrint } from "../modes/print.ts";
import { type Flags, optionsFrom, taskFrom, UsageError } from "./arguments.ts";
import { readPipedInput } from "./piped-input.ts";

/** Returns the exit code. */
export async function launch(flags: Flags, words: string[], place: Place): Promise<number> {
  const mode = await chooseMode(flags);
  if (flags.resume && mode !== "tui") throw new UsageError("-r needs a terminal. Use -c, or --session PATH|ID.");
  if (mode === "rpc" && words.length > 0) throw new UsageError("In RPC mode, send the prompt as a command on stdin.");

  const given = { ...optionsFrom(flags, place, mode), beforeExtensions: mode === "tui" ? undefined : reserveStdout };
  // The editor shows and takes keys while the rest loads.
  const firstFrame =
    mode === "tui" ? await (await import("../modes/interactive/first-frame.ts")).FirstFrame.show(place.env) : undefined;
  const { App } = await import("../app/app.ts");
  const demo = flags.demo ? (await import("./demo.ts")).prepareDemo(given) : undefined;
  const task = demo?.task ?? (mode === "print" || mode === "json" ? await withPipedInput(words) : taskFrom(words));
  const outcome = await supervise(new App(demo?.options ?? given), async (app) => {
    if (mode === "print") return runPrint(app, task, flags.demo || (await isTerminal(2)));
    if (mode === "json") return (await import("../modes/json.ts")).runJson(app, task);
    if (mode === "rpc") return (await import("../modes/rpc.ts")).runRpc(app);
    const { runInteractive } = await import("../modes/interactive/index.ts");
    return runInteractive(app, { ...task, pickSession: flags.resume ?? false, firstFrame });
  });
  return outcome === "demo" ? launch({ demo: true }, [], place) : outcome;
}

async function chooseMode(flags: Flags): Promise<AppOptions["mode"]> {
  if (flags.mode === "json" || flags.mode === "rpc") return flags.mode;
  return !flags.print && (await isTerminal(0)) && (await isTerminal(1)) ? "tui" : "print";
}

async function withPipedInput(words: string[]): Promise<Task> {
  const { message, files } = taskFrom(words);
  if (message.startsWith("/")) await refuseTerminalCommand(message);
  const piped = (await readPipedInput(!message || words.includes("-"))).trimEnd();
  if (!message && !piped && files.length === 0) throw new UsageError('Give a prompt: pith -p "fix the failing test"');
  return { message: [message, piped].filter(Boolean).join("\n\n"), files };
}

/** A model that got `/compact` as a prompt would only pretend. With more words, it may well be about a path. */
async function refuseTerminalCommand(message: string): Promise<void> {
  const { OWN_COMMANDS } = await import("../modes/interactive/commands/index.ts");
  if (OWN_COMMANDS.some(({ name }) => message === `/${name}`))
    throw new UsageError(`${message} works only in the terminal UI. Run pith in a terminal, without -p.`);
}

/** Programs parse stdout, so whatever an extension prints goes to stderr. This loads Node's streams, which is slow. */
function reserveStdout(): void {
  Object.assign(console, new console.Console(process.stderr), { write: writeErr });
  Object.defineProperty(process, "stdout", { get: () => process.stderr });
}

/** A signal closes the app in order, so the run's end is recorded. A second one exits at once. */
async function supervise(app: App, client: (app: App) => Promise<number | "demo">): Promise<number | "demo"> {
  let signalled: number | undefined;
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"] as const) {
    process.removeAllListeners(signal).on(signal, async () => {
      if (signalled) process.exit(signalled);
      signalled = 128 + constants.signals[signal];
      await app.close();
      // The client gets a moment to write its last words.
      setTimeout(process.exit, 100, signalled);
    });
  }
  const outcome = await client(app).finally(() => app.close());
  return signalled ?? outcome;
}
