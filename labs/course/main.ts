// The course's command: `npm run course` in a clone, and `pith-course` from the installed package.

import { readFileSync, realpathSync } from "node:fs";
import { basename, join, relative, resolve } from "node:path";
import { parseArgs } from "node:util";
import colors from "picocolors";
import { BUN, checkStage } from "./checker/check.ts";
import { report } from "./checker/report.ts";
import { copyLab, defaultFolder, fillFolder, labNames, MINI_AGENT, PACKAGE } from "./folder.ts";
import { STAGES, type Stage } from "./stages.ts";

// A package script runs at the top of the clone, and INIT_CWD is where it was typed.
const isScript = process.env.npm_lifecycle_event === "course";
const cwd = (isScript && process.env.INIT_CWD) || process.cwd();
const COMMAND = isScript ? "npm run course --" : `${process.env.npm_command === "exec" ? "npx " : ""}pith-course`;

const HELP = `Build an agent in six stages. Usage: ${COMMAND} [ARGUMENTS]

  (none)         check the stages in order, and say what is wrong next
  STAGE          check one stage, given by its number, name or file
  answer STAGE   print its worked answer
  run            start the agent that your six files make; --unchecked skips their checks
  lab [N]        list the labs on pith's own parts, or run one
  --dir PATH     keep your files there, and not in my-agent/

The stages are ${STAGES.map(({ number, name }) => `${number} or ${name}`).join(", ")}.`;

function shown(path: string): string {
  const near = relative(cwd, path);
  return near.startsWith("../..") ? path : near || ".";
}

function findStage(word: string | undefined): Stage {
  const stage = STAGES.find(({ number, name, file }) => [String(number), name, file].includes(basename(word ?? "")));
  if (!stage) throw new Error(`${word ? `There is no stage "${word}".` : "Name a stage."}\n\n${HELP}`);
  return stage;
}

function openFolder(path: string): string {
  let copied: string[];
  try {
    copied = fillFolder(path);
  } catch (error) {
    throw new Error(`Your files cannot go in ${path}. Choose another folder with --dir PATH.\n${error}`);
  }
  if (STAGES.every(({ file }) => copied.includes(file))) {
    console.log(
      `Your files are in ${shown(path)}/. Each opens with what to build. Start with types.ts and 1-loop.ts.\n`,
    );
  } else if (copied.length > 0) {
    console.log(`Copied afresh into ${shown(path)}/: ${copied.join(", ")}\n`);
  }
  return realpathSync(path);
}

/** Stops at the first stage that does not pass. */
async function checkStages(stages: Stage[], folder: string): Promise<boolean> {
  for (const stage of stages) {
    const outcome = await checkStage(stage, folder);
    const heading = `Stage ${stage.number} of ${STAGES.length}, ${stage.title}`;
    if (outcome.failure) {
      console.log(`${colors.bold(heading)}: ${shown(join(folder, stage.file))}\n${report(outcome)}`);
      const named = stages.at(-1);
      if (named?.needs === stage.number) console.log(`\nStage ${named.number} builds on this one.`);
      return false;
    }
    console.log(`${heading}: ${colors.green(`all ${outcome.total} checks pass`)}.`);
  }
  return true;
}

async function check(word: string | undefined, folder: () => string): Promise<number> {
  const named = word === undefined ? undefined : findStage(word);
  const stages = STAGES.filter((stage) => !named || stage === named || stage.number === named.needs);
  if (!(await checkStages(stages, folder()))) return 1;
  if (named) console.log(`\nCompare it with the worked answer: ${COMMAND} answer ${named.number}`);
  else console.log(`\nYour six files make an agent. Start it: ${COMMAND} run`);
  return 0;
}

function start(command: string[], folder: string): Promise<number> {
  const child = Bun.spawn(command, { cwd: folder, stdio: ["inherit", "inherit", "inherit"] });
  for (const signal of ["SIGTERM", "SIGHUP"] as const) process.on(signal, () => child.kill(signal));
  return child.exited;
}

async function runAgent(folder: string, isUnchecked: boolean): Promise<number> {
  if (isUnchecked || (await checkStages(STAGES, folder))) return start([...BUN, join(folder, "agent.ts")], folder);
  console.log(`\nThe agent needs all six stages. To start it as it is: ${COMMAND} run --unchecked`);
  return 1;
}

async function runLab(word: string | undefined, folder: () => string): Promise<number> {
  const list = `Run a lab by its number or name: ${COMMAND} lab 1\n\n${labNames().join("\n")}`;
  if (word === undefined) {
    console.log(list);
    return 0;
  }
  const name = labNames().find((each) => each === word || Number.parseInt(each, 10) === Number(word));
  if (!name) throw new Error(`There is no lab "${word}". ${list}`);
  const home = folder();
  const path = copyLab(name, home);
  console.log(`Running ${shown(path)}, your own copy. Read its first lines, change it, and run it again.\n`);
  if (name === MINI_AGENT) return start([...BUN, path], home);
  const preload = `--preload=${join(PACKAGE, "test/support/preload.ts")}`;
  return start([process.execPath, "test", ...BUN.slice(1), preload, "--timeout=60000", path], home);
}

async function main(): Promise<number> {
  const { values, positionals } = parseArgs({
    allowPositionals: true,
    options: { dir: { type: "string" }, unchecked: { type: "boolean" }, help: { type: "boolean", short: "h" } },
  });
  const [first, second] = positionals;
  const extra = positionals[first === "answer" || first === "lab" ? 2 : 1];
  const folder = () => openFolder(values.dir ? resolve(cwd, values.dir) : defaultFolder(cwd));

  if (values.help || first === "help") console.log(HELP);
  else if (extra !== undefined) throw new Error(`"${extra}" is one argument too many.\n\n${HELP}`);
  else if (first === "answer")
    console.log(readFileSync(join(import.meta.dir, "answers", findStage(second).file), "utf8").trimEnd());
  else if (first === "run") return runAgent(folder(), values.unchecked ?? false);
  else if (first === "lab") return runLab(second, folder);
  else return check(first, folder);
  return 0;
}

process.exitCode = await main().catch((error: Error) => {
  console.error(error.message);
  return 2;
});
