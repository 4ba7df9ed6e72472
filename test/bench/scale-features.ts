// Features, each of which is timed through every interface that has it.
//
// `setUp(player, size, text)` writes the feature's files, scripts the model, and returns a job for scale-interfaces.ts.
// `text(bytes)` gives the content. The job's `isDone` says afterwards whether the work really happened.

import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { httpServer } from "../mcp/fake-server.ts";
import { screenshot } from "../support/images.ts";
import { writeFiles } from "../support/scratch.ts";
import { sentence, sessionFile } from "./fixtures.ts";
import { check } from "./player.ts";
import { cpuMs, endedChildrenCpuMs, withPeakMemory } from "./processes.ts";
import { ANSWER, row } from "./race.ts";
import { INTERFACES } from "./scale-interfaces.ts";

const ASK = { prompt: "Go", shows: ANSWER };
const WITH_DIALOGS = ["terminal", "rpc", "acp", "library"];
const call = (name, args) => ({ call: { name, args } });
const filesOf = (count, make) => Object.fromEntries(Array.from({ length: count }, (_, index) => make(index)));

/** Scripts the calls and then the answer. The job is done if the last request holds the text `expected`. */
function script(player, calls, expected, steps = [ASK]) {
  let last = Buffer.alloc(0);
  player.server.play((number, body) => {
    last = body;
    return calls[number] ?? { text: ANSWER };
  });
  return { steps, isDone: () => last.includes(expected) };
}

function reply(player, kilobytes, text) {
  return script(player, [{ text: `${text(kilobytes * 1000)}\n\n${ANSWER}` }], "Go");
}

function job(player, megabytes, text) {
  writeFiles(player.project, { "build.log": `${text(megabytes * 1e6)}\nbuild-ended\n` });
  const calls = [call("bash", { command: "sleep 0.1; cat build.log", background: true }), call("bash", { job: 1 })];
  return script(player, calls, "build-ended");
}

function masking(player, secrets, text) {
  const lines = Array.from({ length: secrets }, (_, n) => `SERVICE_${n}_TOKEN=${Bun.SHA1.hash(`${n}`, "hex")}\n`);
  const log = `${text(secrets * 10_000)}\n${lines.join("")}`;
  writeFiles(player.project, { ".env": lines.join(""), "app.log": log });
  const calls = [call("read", { path: "app.log" }), call("bash", { command: "cat app.log" })];
  return script(player, calls, "[masked key");
}

/** A session in pith's own folder, where an editor can find it by its id. */
function storeSession(player, options) {
  const id = crypto.randomUUID();
  const path = `.pith/sessions/stored/2026-01-01T00-00-00-000Z_${id}.jsonl`;
  writeFiles(player.home, { [path]: sessionFile({ cwd: player.project, id, ...options }) });
  return join(player.home, path);
}

function load(player, messages) {
  return { ...script(player, [], "question-0:"), session: storeSession(player, { exchanges: messages / 4 }) };
}

function stubs(player, results) {
  const models = JSON.parse(readFileSync(join(player.home, ".pith/models.json"), "utf8"));
  models.providers.mock.models[0].contextWindow = results * 2500;
  writeFiles(player.home, { ".pith/models.json": models });
  const session = storeSession(player, { exchanges: results, resultBytes: 10_000 });
  return { ...script(player, [], "removed to save room"), session };
}

/** A run that changes every tenth line of many files, and then one of pith's commands. */
function afterChanges(player, count, text, step) {
  const lines = text(count * 3000).split(/^/m);
  const size = Math.ceil(lines.length / count);
  const file = (n) => [`changed/file${n}.ts`, `// File ${n}\n${lines.slice(n * size, (n + 1) * size).join("")}`];
  writeFiles(player.project, filesOf(count, file));
  const change = call("bash", { command: "sed -i '1~10s/$/ and more/' changed/*; echo all-$((1+1))" });
  return script(player, [change], "all-2", [ASK, step]);
}

const diff = (player, count, text) => afterChanges(player, count, text, { prompt: "/diff", shows: "q close" });

function undo(player, count, text) {
  const { steps } = afterChanges(player, count, text, { prompt: "/undo", asks: "Leave out", shows: "Restored" });
  return { steps, isDone: () => !readFileSync(join(player.project, "changed/file0.ts")).includes("0 and more") };
}

function plan(player, reads, text) {
  const file = (n) => [`read/file${n}.md`, `File ${n}\n${text(5000)}`];
  writeFiles(player.project, filesOf(reads, file));
  const calls = Array.from({ length: reads }, (_, n) => call("read", { path: `read/file${n}.md` }));
  const step = { prompt: "/plan Look", asks: "Carry out this plan?", shows: ANSWER };
  return script(player, [...calls, { text: "The plan." }], "Carry out the plan.", [step]);
}

/** Every tenth line is new, which is the most work for a diff that still has to be searched for. */
function approval(player, kilobytes, text) {
  const before = text(kilobytes * 1000);
  const lines = before.split("\n").map((line, index) => (index % 10 === 0 ? `${line} and more` : line));
  writeFiles(player.project, { "big.txt": before });
  writeFiles(player.home, { ".pith/settings.json": { permissions: { ask: ["edit(big.txt)"] } } });
  const edit = call("edit", { path: "big.txt", edits: [{ oldText: before, newText: lines.join("\n") }] });
  return script(player, [edit], "Edited big.txt", [{ ...ASK, asks: "y yes" }]);
}

/** The result that the server gives grows with its list of tools. */
function mcp(player, tools, text) {
  const result = { content: [{ type: "text", text: `${text(tools * 2000)}\nresult-ended` }] };
  const answerCall = ({ id, method }) => method === "tools/call" && Response.json({ jsonrpc: "2.0", id, result });
  const { url } = httpServer({ count: tools }, answerCall);
  writeFiles(player.home, { ".pith/mcp.json": { mcpServers: { fake: { url } } } });
  const calls = [call("mcp", { search: "weather forecast" }), call("mcp", { tool: "fake/reply" })];
  return script(player, calls, "result-ended");
}

function attach(player, files) {
  writeFiles(player.project, files);
  const prompt = `See @${Object.keys(files).join(" @")}`;
  return script(player, [], "<file path=", [{ ...ASK, prompt }]);
}

const attachments = (player, count, text) =>
  attach(
    player,
    filesOf(count, (n) => [`f${n}.md`, text(30_000)]),
  );
const images = (player, count) =>
  attach(
    player,
    filesOf(count, (n) => [`s${n}.png`, screenshot(n)]),
  );

/** Instructions that import a file for every ten skills. */
function skills(player, count, text) {
  const skill = (n) => `---\nname: skill-${n}\ndescription: ${sentence(n)}\n---\n${text(5000)}`;
  const imported = filesOf(count / 10, (n) => [`notes/note${n}.md`, text(3000)]);
  writeFiles(player.project, { ...imported, "AGENTS.md": `@${Object.keys(imported).join("\n@")}\n` });
  writeFiles(
    join(player.home, ".pith/skills"),
    filesOf(count, (n) => [`skill-${n}/SKILL.md`, skill(n)]),
  );
  return script(player, [], "skill-0");
}

/** A package is installed from the shell, and then loads in every interface. */
function packages(player, count) {
  const folder = join(player.folder, "packages");
  for (let n = 0; n < count && !existsSync(join(folder, `p${n}`)); n++) {
    const extension = `export default (pith) => pith.registerSection("p${n}", () => "From package ${n}.");`;
    const files = { "package.json": { name: `p${n}` }, "extensions/index.ts": extension };
    const command = [player.contender.executable, "install", "--yes", writeFiles(join(folder, `p${n}`), files)];
    Bun.spawnSync(command, { cwd: player.project, env: player.env });
  }
  return script(player, [], `From package ${count - 1}.`);
}

export const FEATURES = [
  { name: "reply", label: "a reply that comes at once", size: [100, "KB"], setUp: reply },
  { name: "job", label: "wait for a job with a long log", size: [2, "MB"], setUp: job },
  { name: "masking", label: "a log with 10 KB to each secret", size: [100, "secrets"], setUp: masking },
  { name: "load", label: "open a session and go on", size: [400, "messages"], setUp: load },
  { name: "stubs", label: "turn old results into stubs", size: [100, "results"], setUp: stubs },
  { name: "diff", label: "a run that changes files, and `/diff`", size: [30, "files"], setUp: diff },
  { name: "preview", label: "the same, and `/undo`", size: [30, "files"], setUp: undo, only: WITH_DIALOGS },
  { name: "plan", label: "`/plan` and its offer", size: [10, "reads"], setUp: plan, only: WITH_DIALOGS },
  { name: "approval", label: "approve an edit", size: [50, "KB"], setUp: approval, only: WITH_DIALOGS },
  { name: "mcp", label: "MCP: a search, and a result of 2 KB a tool", size: [200, "tools"], setUp: mcp },
  { name: "attachments", label: "attach files of 30 KB", size: [5, "files"], setUp: attachments },
  { name: "images", label: "attach screenshots of 1 MB", size: [2, "images"], setUp: images },
  { name: "skills", label: "skills and imported instructions", size: [100, "skills"], setUp: skills },
  { name: "packages", label: "installed packages", size: [3, "packages"], setUp: packages },
];

/** CPU time, since some features wait on purpose, as a dialog does for a pause in typing. */
export async function measureFeature(player, { setUp }, name, size, text) {
  const job = setUp(player, size, text);
  const cpuSoFar = () => cpuMs() + endedChildrenCpuMs(process.pid);
  const before = cpuSoFar();
  const { memory, loadingMs = 0 } = await withPeakMemory(() => INTERFACES[name](player, job));
  const cpu = cpuSoFar() - before - loadingMs;
  await player.stop();
  check(job.isDone(), `the work was not done through ${name}`);
  return { cpu, memory };
}

let manuals;

/** Text that nobody wrote for this benchmark: the manuals of pith's dependencies, repeated where they run out. */
function realText(bytes) {
  const cwd = join(import.meta.dir, "../../node_modules");
  manuals ??= [...new Bun.Glob("**/*.{md,mdx}").scanSync({ cwd, absolute: true })]
    .sort()
    .map((path) => readFileSync(path, "utf8"))
    .join("\n");
  return "".padEnd(bytes, manuals).toWellFormed();
}

/** The executable's figures are those of the interface that does worst. The library runs as source, and stands apart. */
async function throughEachInterface(player, feature, size) {
  const figures = {};
  for (const name of feature.only ?? Object.keys(INTERFACES))
    figures[name] = await measureFeature(player, feature, name, size, realText);
  const { library, ...others } = figures;
  const worst = (figure) => Math.max(...Object.values(others).map((one) => one[figure]));
  return { cpu: worst("cpu"), memory: worst("memory"), library: library.cpu };
}

export const FEATURE_SCENARIOS = FEATURES.map((feature) => ({
  name: feature.name,
  size: feature.size,
  run: (player, size) => throughEachInterface(player, feature, size),
  rows: [
    row("cpu", `${feature.label}: CPU`, "ms"),
    row("memory", "the same: peak memory", "MB"),
    row("library", "the same through the library: CPU", "ms"),
  ],
}));
