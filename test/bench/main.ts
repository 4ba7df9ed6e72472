// `npm run bench`: prepares the contenders, then measures them in namespaces that have no network but loopback.

import { existsSync, mkdtempSync, rmSync } from "node:fs";
import { cpus, release } from "node:os";
import { join, resolve } from "node:path";
import { parseArgs } from "node:util";
import { binary } from "../support/pith.ts";
import { DEFAULT_PEERS, installPeers, peerPaths } from "./peers.ts";
import { RACE } from "./race.ts";
import { fillPackageCache } from "./real-build.ts";
import { AGENT_NAMES } from "./report.ts";
import { SCALE } from "./scale.ts";

const AGENTS = Object.keys(AGENT_NAMES);
const names = (scenarios) => scenarios.map((scenario) => scenario.name);
const GROUPS = { race: names(RACE), scale: names(SCALE) };

const USAGE = `Usage: npm run bench -- [options] [race | scale | SCENARIO]...

  race (the default)   ${GROUPS.race.join(" ")}
  scale (pith alone)   ${GROUPS.scale.join(" ")}

  --agents LIST        some of ${AGENTS.join(",")}
  --peers FOLDER       where the peers are or will be installed (default: $PITH_PEERS or ~/.cache/pith-peers)
  --pith FILE          another executable than dist/pith
  --runs N             exactly N runs of each contender
  --gguf FILE          the model of the scenario "local", which is skipped without one (default: $PITH_GGUF)
  --llama-server FILE  the program that serves it (default: the one on PATH)`;

function quit(message, code = 2) {
  console.error(message);
  process.exit(code);
}

function readPlan() {
  const text = { type: "string" };
  const options = {
    agents: text,
    peers: text,
    pith: text,
    runs: text,
    gguf: text,
    "llama-server": text,
    help: { type: "boolean" },
  };
  const { values, positionals } = parseArgs({ options, allowPositionals: true });
  if (values.help) quit(USAGE, 0);
  const scenarios = (positionals.length > 0 ? positionals : ["race"]).flatMap((name) => GROUPS[name] ?? name);
  const isRace = scenarios.some((name) => GROUPS.race.includes(name));
  const agents = values.agents?.split(",") ?? (isRace ? AGENTS : ["pith"]);
  const unknown =
    scenarios.find((name) => !Object.values(GROUPS).flat().includes(name)) ??
    agents.find((name) => !AGENTS.includes(name));
  if (unknown !== undefined) quit(`Unknown name "${unknown}".\n\n${USAGE}`);
  if (values.runs !== undefined && !/^[1-9]\d*$/.test(values.runs)) quit("--runs takes a positive whole number.");
  const from = (path) => resolve(process.env.INIT_CWD ?? ".", path);
  const peers = from(values.peers ?? DEFAULT_PEERS);
  const [gguf, llamaServer] = [
    values.gguf ?? process.env.PITH_GGUF,
    values["llama-server"] ?? Bun.which("llama-server"),
  ];
  const missing = [gguf, llamaServer].find((path) => path && !existsSync(from(path)));
  if (missing) quit(`There is no file ${from(missing)}.`);
  return {
    scenarios,
    gguf: gguf && from(gguf),
    llamaServer: llamaServer && from(llamaServer),
    agents,
    runs: values.runs && Number(values.runs),
    peers: agents.some((agent) => agent !== "pith") || scenarios.includes("build") ? peers : undefined,
    pith: agents.includes("pith") ? (values.pith ? from(values.pith) : binary()) : undefined,
  };
}

/**
 * A file that was just written lies in the page cache in larger pieces than one that was read from the disk, and starts
 * up to a fifth sooner. So each program is dropped from the cache, and its warm-up reads it back, as after a reboot.
 */
function dropFromCache({ pith, peers }) {
  for (const path of [pith, ...(peers ? Object.values(peerPaths(peers)) : [])].filter(Boolean)) {
    Bun.spawnSync(["sync", path]);
    Bun.spawnSync(["dd", `if=${path}`, "iflag=nocache", "count=0"]);
  }
}

function runIsolated(plan) {
  const asRoot = process.getuid() === 0 ? [] : ["--map-root-user"];
  const unshare = ["unshare", ...asRoot, "--net", "--pid", "--mount-proc", "--kill-child"];
  // The shell stays as process 1, to reap the contenders' orphans.
  const init = ["sh", "-c", 'PATH=$PATH:/usr/sbin:/sbin; ip link set lo up && "$@"; exit $?', "sh"];
  const measure = [process.execPath, join(import.meta.dir, "measure.ts"), JSON.stringify(plan)];
  const child = Bun.spawn([...unshare, ...init, ...measure], { stdio: ["ignore", "inherit", "inherit"] });
  for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => child.kill("SIGKILL"));
  return child.exited;
}

if (process.platform !== "linux") quit("The benchmark needs Linux, for its namespaces and /proc.");
const plan = readPlan();
if (plan.peers) installPeers(plan.peers);
if (plan.scenarios.includes("build")) fillPackageCache(plan.peers);
dropFromCache(plan);
console.log(`${cpus().length} cores of ${cpus()[0].model}, Linux ${release()}, Bun ${Bun.version}`);

// Not in /tmp, where Codex refuses to keep its helper programs.
const folder = mkdtempSync("/var/tmp/pith-bench-");
try {
  process.exitCode = await runIsolated({ ...plan, folder });
} finally {
  rmSync(folder, { recursive: true, force: true });
}
