// `npm run eval`: gives the same tasks and the same model to pith and to Pi, and prints how each did.

import { mkdtempSync, realpathSync, rmSync } from "node:fs";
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

Pi has no sandbox: the model's commands run with all your rights. Use a container or a spare account.`;

function readPlan() {
  const text = (fallback) => ({ type: "string", default: fallback });
  const counts = { runs: text("1"), "max-turns": text("12"), "max-seconds": text("600") };
  const paths = { out: text(), peers: text(DEFAULT_PEERS), pith: text() };
  const options = { model: text(), agents: text("pith,pi"), ...counts, ...paths, help: { type: "boolean" } };
  const { values, positionals } = parseArgs({ options, allowPositionals: true });
  if (values.help || !values.model) throw new Error(USAGE);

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
  return {
    model: values.model,
    agents,
    tasks: TASKS.filter((task) => positionals.length === 0 || namesOf(task).some((name) => positionals.includes(name))),
    runs: count("runs"),
    limits: { maxTurns: count("max-turns"), maxSeconds: count("max-seconds") },
    out: path("out") ?? mkdtempSync(join(tmpdir(), "pith-eval-transcripts-")),
    peers: path("peers"),
    pith: path("pith"),
  };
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
      command: [plan.pith ?? binary(), ...flags],
      env: { EVAL_API_KEY: key, PITH_LOCAL_SERVERS: "" },
      homeFiles,
    };
  }
  installPeers(plan.peers, [PI]);
  // Pi does not speak Ollama's own protocol.
  const compatible = { ...config, api: "openai-completions", baseUrl: new URL("/v1", config.baseUrl).href };
  const homeFiles = { ".pi/agent/models.json": modelsJson(config.api.startsWith("ollama") ? compatible : config) };
  return {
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

async function main() {
  const plan = readPlan();
  const model = await findModel(plan.model);
  const folder = realpathSync(mkdtempSync(join(tmpdir(), "pith-eval-")));
  const rows = [];
  for (const name of plan.agents) {
    const agent = agentFor(name, plan, model);
    const attempts = [];
    for (let run = 1; run <= plan.runs; run++) {
      for (const task of plan.tasks) {
        const { messages, stderr, ...counts } = await attempt(agent, task, { folder, ...plan.limits });
        attempts.push({ ...counts, heldOut: task.heldOut });
        writeFiles(plan.out, { [`${name}/${task.name}-${run}.json`]: { ...counts, stderr, messages } });
        const verdict = counts.solved ? "solved" : "not solved";
        console.error(`${name} ${task.name}: ${verdict}, ${counts.turns} turns, ${counts.tokens} tokens`);
        if (counts.tokens === 0) console.error(`  ${messages.at(-1)?.errorMessage ?? stderr.trim()}`);
      }
    }
    const heldOut = attempts.filter((one) => one.heldOut);
    rows.push(summaryRow(name, attempts));
    if (heldOut.length > 0 && heldOut.length < attempts.length) rows.push(summaryRow(`${name}, held out`, heldOut));
  }
  rmSync(folder, { recursive: true, force: true });
  console.log(`Model: ${model.id}. Runs of each task: ${plan.runs}. Transcripts: ${plan.out}\n`);
  console.log(table(["Agent", "Solved", "Turns", "Tokens", "Tokens per solved", "Rejected calls", "Time"], rows));
}

await main().catch((error) => {
  console.error(error.message);
  process.exit(2);
});
