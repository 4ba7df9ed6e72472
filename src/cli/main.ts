// The executable's entry: the only code that reads the process's arguments and environment.
// It loads each mode and subcommand only when it is asked for, because startup is most of a short run.

import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { version } from "../../package.json";
import type { Place } from "../app/options.ts";
import { messageOf } from "../io/errors.ts";
import { writeOut } from "../io/stdio.ts";
import { report } from "../modes/one-shot.ts";
import { optionsFrom, parseCommandLine, UsageError } from "./arguments.ts";
import { launch } from "./launch.ts";

type Subcommand = (args: string[], place: Place) => Promise<number>;

const SUBCOMMANDS = new Map<string | undefined, () => Promise<Subcommand>>([
  ["login", async () => (await import("./login.ts")).login],
  ["logout", async () => (await import("./login.ts")).logout],
  ["doctor", async () => (await import("./doctor.ts")).doctor],
  ["undo", async () => (await import("./undo.ts")).undo],
  ["audit", async () => (await import("./audit.ts")).audit],
  ["guide", async () => (await import("./guide.ts")).guide],
]);

async function main(args: string[]): Promise<number> {
  const env = { ...process.env, HOME: process.env.HOME || homedir() };
  const place = { cwd: process.cwd(), home: resolve(process.env.PITH_HOME || join(env.HOME, ".pith")), env };
  const subcommand = await SUBCOMMANDS.get(args[0])?.();
  if (subcommand) return subcommand(args.slice(1), place);

  const { values: flags, positionals: words } = parseCommandLine(args.join(" ") === "help" ? ["--help"] : args);
  if (flags.help || flags.version) {
    writeOut(flags.help ? (await import("./help.ts")).HELP : `${version}\n`);
    return 0;
  }
  if (flags["list-models"]) return (await import("./list-models.ts")).listModels(words, place);
  if (flags.export === undefined) return launch(flags, words, place);
  const { exportSession } = await import("./export.ts");
  return exportSession([flags.export, ...words], place, optionsFrom(flags, place, "print"));
}

function fail(error: unknown): number {
  report(messageOf(error));
  return error instanceof UsageError ? 2 : 1;
}

// The sandbox starts its supervisor through a second run of this executable, which never returns from here.
if (process.argv[2] === "--become-supervisor") await import("../safety/sandbox/linux-entry.ts");
process.exit(await main(process.argv.slice(2)).catch(fail));
