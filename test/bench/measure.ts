// Runs inside the namespaces that main.ts makes: plays the scenarios of its plan and prints the tables.
// The exit code is 1 if a contender did not do its work.

import { mkdtempSync, rmSync } from "node:fs";
import { join } from "node:path";
import { peers, pith } from "./contenders.ts";
import { ModelServer } from "./model-server.ts";
import { peerPaths, peerVersions } from "./peers.ts";
import { Player } from "./player.ts";
import { settle } from "./processes.ts";
import { firstReplyInEditor, onePrompt, RACE, TYPED } from "./race.ts";
import { progressLine, raceTable, scaleTable } from "./report.ts";
import { SCALE } from "./scale.ts";

/** Each form runs until it has used up its time, or this many times. */
const RUNS = { most: 15, timeMs: 3000 };

const plan = JSON.parse(process.argv[2]);
const server = new ModelServer();
const newPlayer = (contender) => new Player(contender, server, mkdtempSync(join(plan.folder, "p")), plan);
const warmed = new Map();

/** A first start fills compile caches and creates databases. Users pay for that once, so it is not counted. */
async function warmUp(player, mode) {
  const modes = warmed.get(player) ?? new Set();
  if (modes.has(mode)) return;
  warmed.set(player, modes.add(mode));
  if (mode === "print") await onePrompt(player);
  else if (mode === "acp") await firstReplyInEditor(player);
  else await player.open().typeUntilShown(TYPED).then(settle);
  await player.stop();
}

function wantsAnotherRun({ runs, spentMs, timeMs, error }) {
  if (error) return false;
  if (plan.runs) return runs.length < plan.runs;
  return runs.length < RUNS.most && spentMs < timeMs;
}

async function runOnce(result, scenario, size) {
  const { player } = result;
  try {
    await warmUp(player, scenario.mode ?? "print");
    if (result.runs.length === 0) await scenario.prepare?.(player, size);
    const startedAt = performance.now();
    result.runs.push(await scenario.run(player, size));
    result.spentMs += performance.now() - startedAt;
  } catch (error) {
    result.error = error;
    process.exitCode = 1;
  }
  await player.stop();
}

/** The players take turns, so that a slow spell of the machine falls on all of them. */
async function play(scenario, players, size) {
  const { timeMs = RUNS.timeMs } = scenario;
  const results = players.map((player) => ({ ...player.contender, player, runs: [], spentMs: 0, timeMs }));
  while (results.some(wantsAnotherRun)) {
    for (const result of results.filter(wantsAnotherRun)) await runOnce(result, scenario, size);
  }
  for (const result of results) console.error(progressLine(scenario, result));
  return results;
}

async function race(scenarios) {
  const players = [pith(plan.pith), ...(plan.peers ? peers(peerPaths(plan.peers)) : [])]
    .filter((contender) => plan.agents.includes(contender.agent))
    .map(newPlayer);
  const outcomes = [];
  for (const scenario of scenarios) {
    const takesPart = ({ contender }) =>
      contender[scenario.mode] && (scenario.agents?.includes(contender.agent) ?? true);
    const whySkipped = scenario.whySkipped?.(plan);
    const startedAt = performance.now();
    const results = whySkipped ? [] : await play(scenario, players.filter(takesPart));
    console.error(`${scenario.name}: ${Math.round((performance.now() - startedAt) / 1000)} s in all`);
    outcomes.push({ scenario, results, whySkipped });
  }
  return raceTable(outcomes);
}

async function playAtSize(scenario, size) {
  const player = newPlayer(pith(plan.pith));
  const results = await play(scenario, [player], size);
  rmSync(player.folder, { recursive: true });
  return results;
}

async function scale(scenarios) {
  const outcomes = [];
  for (const scenario of scenarios) {
    const [size] = scenario.size;
    const small = await playAtSize(scenario, size);
    outcomes.push({ scenario, small, large: await playAtSize(scenario, size * 10) });
  }
  return scaleTable(outcomes);
}

const chosen = (scenarios) => scenarios.filter(({ name }) => plan.scenarios.includes(name));
if (plan.peers) console.log(peerVersions(plan.peers).join(", "));
if (chosen(RACE).length > 0) console.log(`\n${await race(chosen(RACE))}`);
if (chosen(SCALE).length > 0) console.log(`\n${await scale(chosen(SCALE))}`);
process.exit();
