// `npm run eval`: gives the same tasks and the same model to pith and to Pi, and prints how each did.

import { existsSync, mkdtempSync, realpathSync, rmSync } from "node:fs";
import { homedir, tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { parseArgs } from "node:util";
import { App } from "../../src/index.ts";
import { DEFAULT_PEERS, installPeers, PI, peerPaths } from "../bench/peers.ts";
import { table } from "../bench/report.ts";
import { binary } from "../support/pith.ts";
import { writeFiles } from "../support/scratch.ts";
import { attempt } from "./attempt.ts";
import { TASKS } from "./tasks.ts";

const USAGE = `Usage: npm run eval -- --model NAME [options] [tuning | held-out | TASK]...

  --model NAME     as for pith, from your models.json, keys and local servers
  --agents LIST    pith,pi (the default) or one of them
  --runs N         attempts at each task (1)
  --max-turns N    an attempt is stopped after N replies (12)
  --max-seconds N  or after N seconds (600)
  --out FOLDER     where the transcripts go (a new temporary folder)
  --peers FOLDER   where Pi is or will be installed (${DEFAULT_PEERS})
  --pith FILE      another executable than dist/pith

Tasks: ${TASKS.map(({ name }) => name).join(", ")}

Pi has no sandbox: the model's commands run with all your rights. Use a container or a spare account.`;

/** Undefined when only the help is wanted. */
function readPlan() {
  const text = (fallback) => ({ type: "string", default: fallback });
  const counts = { runs: text("1"), "max-turns": text("12"), "max-seconds": text("600") };
  const paths = { out: text(), peers: text(DEFAULT_PEERS), pith: text() };
  const options = {
    model: text(),
    agents: text("pith,pi"),
    ...counts,
    ...paths,
    help: { type: "boolean", short: "h" },
  };
  const { values, positionals } = parseOrExplain(options);
  if (values.help) return undefined;
  if (!values.model) throw new Error(`Name a model. npm passes on only what follows "--".\n\n${USAGE}`);

  const namesOf = (task) => [task.name, task.heldOut ? "held-out" : "tuning"];
  const agents = values.agents.split(",");
  const unknown =
    positionals.find((name) => !TASKS.flatMap(namesOf).includes(name)) ??
    agents.find((name) => name !== "pith" && name !== "pi");
  if (unknown !== undefined) throw new Error(`Unknown name "${unknown}".\n\n${USAGE}`);
  const count = (name) => {
    if (!/^[1-9]\d*$/.test(values[name])) throw new Error(`--${name} takes a positive whole number.`);
    return Number(values[name]);
  };
  const path = (name) => values[name] && resolve(process.env.INIT_CWD ?? ".", values[name]);
  if (values.pith && !existsSync(path("pith"))) throw new Error(`--pith: there is no file at ${path("pith")}.`);
  return {
    model: values.model,
    agents,
    tasks: TASKS.filter((task) => positionals.length === 0 || namesOf(task).some((name) => positionals.includes(name))),
    runs: count("runs"),
    limits: { maxTurns: count("max-turns"), maxSeconds: count("max-seconds") },
    out: path("out"),
    peers: path("peers"),
    pith: path("pith"),
  };
}

function parseOrExplain(options) {
  try {
    return parseArgs({ options, allowPositionals: true });
  } catch (error) {
    throw new Error(`${error.message.split(". ")[0]}.\n\n${USAGE}`);
  }
}

/** The model as pith finds it, written out in the form of models.json that both agents read. */
async function findModel(name) {
  const home = process.env.PITH_HOME || join(homedir(), ".pith");
  const { models } = new App({ cwd: "/", home, env: process.env, mode: "print" });
  const found = await models.match(name);
  const { key = "none", headers } = await models.authorize(found);
  const { provider, api, baseUrl, guessed: _, ...model } = found;
  return { id: `${provider}/${model.id}`, key, config: { api, baseUrl, headers, models: [model] } };
}

function agentFor(name, plan, { key, config }) {
  const flags = ["--model", `eval/${config.models[0].id}`, "--mode", "json", "-p"];
  const modelsJson = (provider) => ({ providers: { eval: { ...provider, apiKey: "$EVAL_API_KEY" } } });
  if (name === "pith") {
    const homeFiles = { ".pith/models.json": modelsJson(config) };
    return {
      name,
      command: [plan.pith ?? binary(), ...flags],
      env: { EVAL_API_KEY: key, PITH_LOCAL_SERVERS: "" },
      homeFiles,
    };
  }
  try {
    installPeers(plan.peers, [PI]);
  } catch (error) {
    throw new Error(`Pi could not be installed. ${error.message}\nTo go on without it, add --agents pith.`);
  }
  // Pi does not speak Ollama's own protocol.
  const compatible = { ...config, api: "openai-completions", baseUrl: new URL("/v1", config.baseUrl).href };
  const homeFiles = { ".pi/agent/models.json": modelsJson(config.api.startsWith("ollama") ? compatible : config) };
  return {
    name,
    command: [peerPaths(plan.peers).compiledPi, ...flags],
    env: { EVAL_API_KEY: key, PI_OFFLINE: "1" },
    homeFiles,
  };
}

function summaryRow(label, attempts) {
  const sum = (key) => attempts.reduce((total, one) => total + Number(one[key]), 0);
  const whole = (number) => Math.round(number).toLocaleString("en-US");
  const perSolved = sum("solved") > 0 ? whole(sum("tokens") / sum("solved")) : "";
  const counts = [whole(sum("turns")), whole(sum("tokens")), perSolved, whole(sum("rejected"))];
  return [label, `${sum("solved")} of ${attempts.length}`, ...counts, `${whole(sum("seconds"))} s`];
}

/** Every attempt of one agent, or those that were finished when `signal` was aborted. */
async function attemptsOf(agent, plan, { folder, out, signal }) {
  const attempts = [];
  for (let run = 1; run <= plan.runs; run++) {
    for (const task of plan.tasks) {
      const { messages, stderr, failure, ...counts } = await attempt(agent, task, { folder, signal, ...plan.limits });
      if (signal.aborted) return attempts;
      writeFiles(out, { [`${agent.name}/${task.name}-${run}.json`]: { ...counts, stderr, messages } });
      // A wrong model name, key or address would fail every attempt, and read as a result.
      if (failure && attempts.length === 0) throw new Error(`${agent.name} got no reply from the model. ${failure}`);
      attempts.push({ ...counts, heldOut: task.heldOut });
      const verdict = counts.solved ? "solved" : "not solved";
      console.error(`${agent.name} ${task.name}: ${verdict}, ${counts.turns} turns, ${counts.tokens} tokens`);
      if (failure) console.error(`  ${failure}`);
    }
  }
  return attempts;
}

function rowsFor(name, attempts) {
  const heldOut = attempts.filter((one) => one.heldOut);
  const isMixed = heldOut.length > 0 && heldOut.length < attempts.length;
  return [summaryRow(name, attempts), ...(isMixed ? [summaryRow(`${name}, held out`, heldOut)] : [])];
}

async function main() {
  const plan = readPlan();
  if (!plan) return console.log(USAGE);
  const model = await findModel(plan.model);
  // Both agents are made ready first, so that a failed install costs no request.
  const agents = plan.agents.map((name) => agentFor(name, plan, model));
  const out = plan.out ?? mkdtempSync(join(tmpdir(), "pith-eval-transcripts-"));
  const folder = realpathSync(mkdtempSync(join(tmpdir(), "pith-eval-")));
  const stop = new AbortController();
  for (const name of ["SIGINT", "SIGTERM"]) process.on(name, () => stop.abort());
  console.error(`Model: ${model.id}. Tasks: ${plan.tasks.length}. Runs of each: ${plan.runs}. Transcripts: ${out}`);
  const rows = [];
  try {
    for (const agent of agents) {
      if (stop.signal.aborted) break;
      rows.push(...rowsFor(agent.name, await attemptsOf(agent, plan, { folder, out, signal: stop.signal })));
    }
  } finally {
    rmSync(folder, { recursive: true, force: true });
    const head = ["Agent", "Solved", "Turns", "Tokens", "Tokens per solved", "Rejected calls", "Time"];
    if (rows.length > 0) console.log(`\nModel: ${model.id}. Runs of each task: ${plan.runs}.\n\n${table(head, rows)}`);
  }
  if (!stop.signal.aborted) return;
  console.log("\nInterrupted: only the finished attempts are counted.");
  process.exitCode = 130;
}

await main().catch((error) => {
  console.error(error.message);
  process.exit(2);
});
