// The executable's entry: the only code that reads the process's arguments and environment.

import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { version } from "../package.json";
import { helpText, isPlain, optionsFrom, parseCommandLine, SUBCOMMAND } from "./cli/arguments.ts";
import { chooseMode, launch } from "./cli/launch.ts";
import { App, type AppOptions, type Module, messageOf, type Pith, writeOut } from "./core.ts";
import * as modules from "./modules/index.ts";
import { flagsOf } from "./shared/flags.ts";
import { report } from "./shared/one-shot.ts";
import { HelpWanted, nodeUtil, say, UsageError } from "./shared/usage.ts";

const MODULES: Module[] = Object.values(modules);

async function main(args: string[]): Promise<number> {
  const env = { ...process.env, HOME: process.env.HOME || homedir() };
  const home = resolve(process.env.PITH_HOME || join(env.HOME, ".pith"));
  const base: AppOptions = { cwd: process.cwd(), home, env, mode: "print" };

  // The options depend on the flags, and the modules declare most of those. So a first pith is made only to ask them.
  const declaring = isPlain(args) ? undefined : await withExtensions(new App(base, MODULES), args);
  const subcommand = declaring?.registered.subcommands.byName().get(args[0] ?? "");
  if (subcommand) {
    const showHelp = (error: unknown): number =>
      error instanceof HelpWanted ? say(`${error.message}\n\n${args[0]}: ${subcommand.description}`) : fail(error);
    return Promise.try(subcommand.run, args.slice(1))
      .finally(() => declaring?.close())
      .catch(showHelp);
  }
  const flags = flagsOf(declaring);
  const line = parseCommandLine(args, flags);
  if (line.values.help || line.values.version) {
    writeOut(line.values.help && declaring ? helpText(declaring) : `${version}\n`);
    return 0;
  }

  if (declaring && !line.values.print && !line.values.mode && line.words[0] === args[0]) {
    (await import("./cli/mistyped.ts")).refuseMistypedCommand(declaring, line.words);
  }

  const clients = declaring ? [...declaring.registered.clients.byName().keys()] : Object.keys(modules);
  const options = await optionsFrom(line.values, flags, { ...base, mode: await chooseMode(clients, line) });
  const instead = Object.entries(flags).find(([name, { run }]) => run && line.values[name] !== undefined)?.[1].run;
  const ending = await Promise.resolve(instead?.(line.words, options)).finally(() => declaring?.close());
  if (ending !== undefined) return ending;
  for (const { prepare } of MODULES) if (prepare) Object.assign(options, await prepare(options));
  const outcome = await launch(new App(options, MODULES), line.words);
  return typeof outcome === "number" ? outcome : main(outcome.restartWith);
}

/** An extension can declare flags and subcommands too. Asking means that it loads twice, so that needs a reason. */
function whatExtensionsMayDeclare(pith: Pith, args: string[]): RegExp | undefined {
  const [first = ""] = args;
  if (pith.registered.subcommands.byName().has(first)) return undefined;
  const flags = flagsOf(pith);
  if (args.some((arg) => /^--\w/.test(arg) && !(arg.slice(2).replace(/=.*/s, "") in flags))) return /^/;
  if (args.includes("--help") || args.includes("-h")) return /register(Flag|Subcommand)/;
  return SUBCOMMAND.test(first) ? /registerSubcommand/ : undefined;
}

/** What an extension prints or fails with meanwhile is dropped, because the real start loads it again. */
async function withExtensions(pith: Pith, args: string[]): Promise<Pith> {
  const [flags, askingFor] = [flagsOf(pith), whatExtensionsMayDeclare(pith, args)];
  if (!askingFor) return pith;
  const { values } = nodeUtil().parseArgs({ args, options: flags, strict: false });
  const { extension, "no-extensions": none, approve, "no-approve": refuse } = values;
  const loading = { extension, "no-extensions": none, approve, "no-approve": refuse };
  const loaded = new App(await optionsFrom(loading, flags, { ...pith.options, askingFor }), MODULES);
  const { log, info } = console;
  Object.assign(console, { log() {}, info() {} });
  await loaded.load("startup").catch(() => {});
  Object.assign(console, { log, info });
  return loaded;
}

function fail(error: unknown): number {
  report(messageOf(error));
  return error instanceof UsageError ? 2 : 1;
}

const args = process.argv.slice(2);
process.exit(await main(args.join(" ") === "help" ? ["--help"] : args).catch(fail));
