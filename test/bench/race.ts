// The race: each scenario does one piece of work, checks that it was done, and returns figures for its rows.
// A row's `target` is how many times better than the best peer pith must be.

import {
  closeSync,
  existsSync,
  fsyncSync,
  openSync,
  readFileSync,
  rmSync,
  statSync,
  truncateSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { readLines } from "../../src/core/io/lines.ts";
import { screenshot } from "../support/images.ts";
import { writeFiles } from "../support/scratch.ts";
import { markdown, projectFiles, SUMMARY, sessionFile, sourceCode } from "./fixtures.ts";
import { firstToken, whyNoLocalModel } from "./local-model.ts";
import { check } from "./player.ts";
import { cpuMs, endedChildrenCpuMs, settle, withPeakMemory } from "./processes.ts";
import { prepareService, withBuildCommand } from "./real-build.ts";
import { median } from "./report.ts";

export const ANSWER = "All of the work is finished.";
/** Letters that no interface shows by itself. */
export const TYPED = "qz";

/** Sampling memory would slow a short run, so time and memory come from a run each. */
async function timeThenWeigh(player, work) {
  const figures = await work();
  await player.stop();
  const { memory } = await withPeakMemory(work);
  return { ...figures, memory };
}

/** Flushed, so that a contender which syncs its session does not pay for writing ours. */
export function saveSession(player, options) {
  const path = join(player.folder, "session.jsonl");
  const file = openSync(path, "w");
  writeFileSync(file, sessionFile({ cwd: player.project, ...options }));
  fsyncSync(file);
  closeSync(file);
  return path;
}

export async function onePrompt(player) {
  player.server.play(() => ({ text: ANSWER }));
  const { wall } = await player.print(["Say hello"], ANSWER);
  return { wall, request: player.server.requests[0].bytes / 1000 };
}

/** As an editor does it: start the agent, open a session, send a prompt and wait for the end of the turn. */
export async function firstReplyInEditor(player) {
  player.server.play(() => ({ text: ANSWER }));
  const startedAt = performance.now();
  const { stdin, stdout } = player.spawn(player.contender.acp, { stdin: "pipe", stderr: "ignore" });
  const ask = (id, method, params) => [
    stdin.write(`${JSON.stringify({ jsonrpc: "2.0", id, method, params })}\n`),
    stdin.flush(),
  ];
  let reply = "";
  ask(1, "initialize", { protocolVersion: 1, clientCapabilities: {} });
  for await (const lines of readLines(stdout)) {
    for (const { id, result, error, params } of lines.map((line) => JSON.parse(line))) {
      check(!error, JSON.stringify(error));
      if (params?.update?.sessionUpdate === "agent_message_chunk") reply += params.update.content.text;
      if (id === 1) ask(2, "session/new", { cwd: player.project, mcpServers: [] });
      if (id === 2)
        ask(3, "session/prompt", { sessionId: result.sessionId, prompt: [{ type: "text", text: "Say hello" }] });
      if (id !== 3) continue;
      check(reply.includes(ANSWER), `the answer is missing from: ${reply}`);
      return { time: performance.now() - startedAt };
    }
  }
  throw new Error("the agent ended before its reply");
}

/** Scripts `count` shell calls. The function it returns checks that each ran, and gives the time of each turn. */
export function playShellTurns(player, count, command = (number) => `printf 'out-%s.' ${number}`) {
  let results = 0;
  player.server.play((number, body) => {
    if (number > 0 && body.lastIndexOf(`out-${number - 1}.`) >= 0) results++;
    return number < count ? { call: player.contender.shellCall(command(number)) } : { text: ANSWER };
  });
  return () => {
    check(results === count, `the model saw the output of ${results} commands out of ${count}`);
    const times = player.server.requests.map((request) => request.receivedAt);
    return times.slice(1).map((time, index) => time - times[index]);
  };
}

export const mean = (values) => values.reduce((sum, value) => sum + value) / values.length;

async function hundredTurns(player) {
  const turnTimes = playShellTurns(player, 100);
  const { wall } = await player.print(["Run the commands"], ANSWER);
  return { wall, turn: mean(turnTimes()) };
}

/** Each image must reach the model once. An agent may leave old ones out of later requests. */
async function screenshotsThenTurns(player) {
  let [images, results] = [0, 0];
  player.server.play((number, body) => {
    if (number > 0 && number <= 12 && body.lastIndexOf("data:image/") > body.lastIndexOf('"tool_call_id"')) images++;
    if (number > 12 && body.lastIndexOf(`out-${number - 1}.`) >= 0) results++;
    if (number < 12) return { call: player.contender.imageCall(`shot-${number}.png`) };
    if (number < 40) return { call: player.contender.shellCall(`printf 'out-%s.' ${number}`) };
    return { text: ANSWER };
  });
  const before = cpuMs() + endedChildrenCpuMs(process.pid);
  await player.print(["Look at the screenshots"], ANSWER);
  check(images === 12 && results === 28, `the model saw ${images} images and ${results} results`);
  return { cpu: cpuMs() + endedChildrenCpuMs(process.pid) - before };
}

/** From the first byte of the reply until the next request, which carries the tool's result. */
async function streamedWrite(player) {
  const content = sourceCode(200_000);
  const path = join(player.project, "written.ts");
  player.server.play((number) =>
    number === 0 ? { call: player.contender.writeCall("written.ts", content) } : { text: ANSWER },
  );
  await player.print(["Write the file"], ANSWER);
  check(readFileSync(path, "utf8") === content, "the file differs from what the model sent");
  rmSync(path);
  const [first, second] = player.server.requests;
  return { time: second.receivedAt - first.answeredAt };
}

/** With 20 exchanges after the last compaction. */
export function saveCompactedSession(player, megabytes) {
  return saveSession(player, {
    exchanges: Math.round(megabytes * 1.72) * 50 + 20,
    resultBytes: 7400,
    compactEvery: 50,
  });
}

async function prepareCompacted(player) {
  const path = saveCompactedSession(player, 100);
  player.session = { path, size: statSync(path).size, args: await player.contender.resume(player, path) };
}

async function resumeCompacted(player) {
  const { path, size, args } = player.session;
  truncateSync(path, size);
  let sent = "";
  player.server.play((_, body) => {
    sent = body.toString();
    return { text: ANSWER };
  });
  const figures = await player.print([...args, "Go on"], ANSWER);
  const hasContext = [SUMMARY, "answer-8599.", "answer-8619."].every((text) => sent.includes(text));
  check(hasContext && !sent.includes("answer-8598."), "the request is not the summary and what follows it");
  return figures;
}

/** One repository for all players: 60,000 files of 10 KB, packed as a clone is. */
function makeLargeRepository(player) {
  const project = join(player.folder, "../large-repository");
  if (existsSync(project)) return;
  const code = sourceCode(10_000);
  for (let number = 0; number < 60_000; number++)
    writeFiles(project, { [`src/part${Math.floor(number / 50)}/module${number}.ts`]: `// Module ${number}\n${code}` });
  const commit = "git -c gc.auto=0 -c user.name=bench -c user.email=bench@example.com commit -qm Start";
  const script = `git init -q; git add .; ${commit}; git repack -qad --window=0; sync`;
  check(Bun.spawnSync(["sh", "-ec", script], { cwd: project, env: player.env }).success, "git failed");
}

/** pith's undo store is deleted first, so that each run is the project's first. */
async function firstWriteInLargeRepository(player, variables) {
  const { project, env } = player;
  rmSync(join(player.home, ".pith/undo"), { recursive: true, force: true });
  Object.assign(player, { project: join(player.folder, "../large-repository"), env: { ...env, ...variables } });
  try {
    return await oneCommand(player, "echo more >> src/part0/module0.ts");
  } finally {
    Object.assign(player, { project, env });
  }
}

function makeArchive(player) {
  const folder = writeFiles(join(player.folder, "packed"), projectFiles(5000));
  check(Bun.spawnSync(["tar", "cf", "../files.tar", "."], { cwd: folder }).success, "tar failed");
}

async function oneCommand(player, command) {
  const turnTimes = playShellTurns(player, 1, (number) => `${command} && printf 'out-%s.' ${number}`);
  const { wall } = await player.print(["Run the command"], ANSWER);
  return { wall, turn: turnTimes()[0] };
}

async function launch(player) {
  const screen = player.open();
  return { time: (await screen.typeUntilShown(TYPED)) - screen.startedAt };
}

async function streamMarkdown(player) {
  player.server.play(() => ({ text: `${markdown(60_000)}${ANSWER}\n`, perSecond: 1000 }));
  const screen = player.open();
  await screen.typeUntilShown(TYPED);
  await settle();
  const before = { cpu: cpuMs(), bytes: screen.bytes };
  screen.type("\r");
  await screen.shows(ANSWER);
  await settle();
  return { cpu: cpuMs() - before.cpu, output: (screen.bytes - before.bytes) / 1000 };
}

async function openLongSession(player) {
  const { resume, historyFlag = [] } = player.contender;
  const args = await resume(player, saveSession(player, { exchanges: 500 }));
  const screen = player.open(args.concat(historyFlag));
  screen.type(TYPED);
  const transcriptAt = await screen.shows("answer-499.");
  const typedAt = screen.text().includes(TYPED) ? transcriptAt : await screen.typeUntilShown(TYPED);
  await settle();
  screen.type("\x15");
  await settle();
  return { open: typedAt - screen.startedAt, ...(await pressKeys(screen)) };
}

async function pressKeys(screen) {
  const keys = `${TYPED}abcdefghijklmnopqrstuvwxyz0123456789`.repeat(2);
  const echoes = [];
  const cpuBefore = cpuMs();
  for (const [index, key] of [...keys].entries()) {
    const pressedAt = performance.now();
    screen.type(key);
    echoes.push((await screen.shows(keys.slice(0, index + 1))) - pressedAt);
    // A fast typist: slower than any frame rate, so that no key waits for the frame of the one before.
    await Bun.sleep(40);
  }
  return { echo: median(echoes), keyCpu: (cpuMs() - cpuBefore) / keys.length };
}

export const row = (figure, label, unit, target) => ({ figure, label, unit, target });

/** Codex and opencode are far behind wherever they run, so they sit out the long scenarios. */
const QUICK_AGENTS = ["pith", "pi", "jcode", "goose"];

/** `timeMs` is how long each form may go on repeating a scenario. */
export const RACE = [
  {
    name: "prompt",
    mode: "print",
    run: (player) => timeThenWeigh(player, () => onePrompt(player)),
    rows: [
      row("wall", "`-p`, one prompt and reply: wall", "ms", 3),
      row("memory", "the same: peak memory", "MB", 1.25),
      row("request", "first request: prompt and tools", "KB", 1.5),
    ],
  },
  {
    name: "turns",
    mode: "print",
    run: (player) => timeThenWeigh(player, () => hundredTurns(player)),
    rows: [
      row("wall", "100 turns of one small shell call: wall", "ms", 2.5),
      row("turn", "the same: each turn", "ms", 1.6),
      row("memory", "the same: peak memory", "MB", 1),
    ],
  },
  {
    name: "repository",
    mode: "print",
    agents: QUICK_AGENTS,
    prepare: makeLargeRepository,
    run: (player) => firstWriteInLargeRepository(player, {}),
    rows: [row("wall", "first run with a command that writes, in a repository of 60,000 files (600 MB)", "ms", 3)],
  },
  {
    name: "unwatched",
    mode: "print",
    agents: QUICK_AGENTS,
    prepare: makeLargeRepository,
    run: (player) => firstWriteInLargeRepository(player, { PITH_WATCH: "off" }),
    rows: [row("wall", "the same with `PITH_WATCH=off`", "ms", 1 / 3)],
  },
  {
    name: "unpack",
    mode: "print",
    agents: QUICK_AGENTS,
    prepare: makeArchive,
    run: (player) => oneCommand(player, "mkdir unpacked && tar xf ../files.tar -C unpacked && rm -r unpacked"),
    rows: [row("turn", "a command that unpacks and deletes 5,000 files", "ms", 1 / 1.5)],
  },
  {
    name: "build",
    mode: "print",
    agents: QUICK_AGENTS,
    timeMs: 40_000,
    prepare: prepareService,
    run: (player) => withBuildCommand(player, (command) => oneCommand(player, command)),
    rows: [row("turn", "a real install, build and test run", "ms", 1 / 1.05)],
  },
  {
    name: "screenshots",
    mode: "print",
    agents: QUICK_AGENTS,
    prepare(player) {
      for (let number = 0; number < 12; number++)
        writeFileSync(join(player.project, `shot-${number}.png`), screenshot(number));
    },
    run: (player) => timeThenWeigh(player, () => screenshotsThenTurns(player)),
    rows: [
      row("cpu", "12 screenshots of 1 MB, then 28 shell turns: CPU", "ms", 3),
      row("memory", "the same: peak memory", "MB", 3),
    ],
  },
  {
    name: "write",
    mode: "print",
    agents: QUICK_AGENTS,
    run: streamedWrite,
    rows: [row("time", "200 KB `write` call in 16-character deltas", "ms", 4)],
  },
  {
    name: "resume",
    mode: "print",
    agents: QUICK_AGENTS,
    prepare: prepareCompacted,
    run: resumeCompacted,
    rows: [row("wall", "resume a compacted 100 MB session, one prompt", "ms", 60)],
  },
  {
    name: "acp",
    mode: "acp",
    run: firstReplyInEditor,
    rows: [row("time", "ACP: start until the first session's first reply", "ms", 10)],
  },
  {
    name: "launch",
    mode: "interactive",
    run: launch,
    rows: [row("time", "launch until the editor shows typed text", "ms", 8)],
  },
  {
    name: "stream",
    mode: "interactive",
    timeMs: 15_000,
    run: (player) => withPeakMemory(() => streamMarkdown(player)),
    rows: [
      row("cpu", "stream 60 KB of markdown at 1,000 deltas/s: CPU", "ms", 15),
      row("output", "the same: bytes to the terminal", "KB", 8),
      row("memory", "the same: peak memory", "MB", 5),
    ],
  },
  {
    name: "transcript",
    mode: "interactive",
    agents: QUICK_AGENTS,
    timeMs: 10_000,
    run: openLongSession,
    rows: [
      row("open", "open a 2,000-message session", "ms", 70),
      row("echo", "a key press there: echo", "ms", 3),
      row("keyCpu", "a key press there: CPU", "ms", 8),
    ],
  },
  {
    name: "local",
    mode: "print",
    // The others send 3 to 8 times as much as Pi, which a small machine reads for minutes.
    agents: ["pith", "pi"],
    timeMs: 40_000,
    whySkipped: whyNoLocalModel,
    run: firstToken,
    rows: [row("time", "a real local model, cold: launch until the first token", "ms", 1.5)],
  },
];
