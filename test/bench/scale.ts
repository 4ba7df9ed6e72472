// What the race leaves out, for pith alone. Each scenario runs at its `size` and at ten times that.

import { readFileSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { writeFiles } from "../support/scratch.ts";
import { markdown, projectFiles, SUMMARY, sentence, sessionFile, sourceCode } from "./fixtures.ts";
import { check } from "./player.ts";
import { settle, withPeakMemory } from "./processes.ts";
import { PROTOCOLS } from "./protocols.ts";
import { ANSWER, mean, onePrompt, playShellTurns, row, saveCompactedSession, saveSession, TYPED } from "./race.ts";
import { FEATURE_SCENARIOS } from "./scale-features.ts";
import { talkTo } from "./scale-interfaces.ts";

const APIS = Object.keys(PROTOCOLS);
const times = (count, make) => Array.from({ length: count }, (_, index) => make(index));

async function onEachProtocol(measure) {
  const figures = {};
  for (const api of APIS) figures[api] = await measure(["--model", `${api}/m`]);
  return figures;
}

function longReply(player, kilobytes) {
  const text = `${markdown(kilobytes * 1000)}${ANSWER}`;
  return onEachProtocol(async (args) => {
    player.server.play(() => ({ text }));
    await player.print([...args, "Explain"], text);
    return performance.now() - player.server.requests[0].answeredAt;
  });
}

async function shellTurns(player, count, args = []) {
  const turnTimes = playShellTurns(player, count);
  await player.print([...args, "Run the commands"], ANSWER);
  return turnTimes();
}

/** Its function sends a command, and returns the first record of type `until`. */
function startRpc(player, args = []) {
  const send = talkTo(player, ["--mode", "rpc", ...args]);
  return (command, until = "response") => send(command, ({ type }) => type === until);
}

async function rpcPrompts(player, count) {
  player.server.play(() => ({ text: ANSWER }));
  const send = startRpc(player);
  await send({ type: "get_state" });
  const startedAt = performance.now();
  for (let number = 0; number < count; number++) {
    await send({ type: "prompt", message: sentence(number) }, "agent_settled");
  }
  check(player.server.requests.length === count, "not every prompt reached the model");
  return { turn: (performance.now() - startedAt) / count };
}

async function libraryTurns(player, count) {
  const { stdout } = await player.run([process.execPath, join(import.meta.dir, "library-turns.ts"), String(count)]);
  const { ran, turn } = JSON.parse(stdout);
  check(ran === count, `${ran} calls ran out of ${count}`);
  return { turn };
}

async function compact(player, messages) {
  player.server.play(() => ({ text: SUMMARY }));
  const send = startRpc(player, ["--session", saveSession(player, { exchanges: messages / 4 })]);
  await send({ type: "get_state" });
  const startedAt = performance.now();
  const { data } = await send({ type: "compact" });
  check(data.summary.includes(SUMMARY), "the summary is missing");
  return { time: performance.now() - startedAt };
}

/** The race resumes a file that Pi wrote. Here the last checkpoint is pith's own. */
async function writeOwnCheckpoint(player, megabytes) {
  player.server.play(() => ({ text: SUMMARY }));
  await startRpc(player, ["--session", saveCompactedSession(player, megabytes)])({ type: "compact" });
  await player.stop();
}

async function resumeOwnCheckpoint(player) {
  player.server.play((_, body) => ({ text: body.includes(SUMMARY) ? ANSWER : "The summary is missing." }));
  return await player.print(["--session", join(player.folder, "session.jsonl"), "Go on"], ANSWER);
}

/** Opens the terminal UI, and times from the last of `keys` until `text` shows. */
async function timeKeys(player, args, keys, text) {
  const screen = player.open(args);
  await screen.typeUntilShown(TYPED);
  await settle();
  screen.type(`\x15${keys.slice(0, -1)}`);
  await settle();
  check(!screen.text().includes(text), `"${text}" shows too early`);
  const pressedAt = performance.now();
  screen.type(keys.at(-1));
  return { time: (await screen.shows(text)) - pressedAt };
}

function openTree(player, entries) {
  const exchanges = entries / 4;
  const path = saveSession(player, { exchanges, compactEvery: 50 });
  // Too old for the end of the transcript, so only the tree can show it.
  return timeKeys(player, ["--session", path], "/tree\r", `question-${exchanges - 2}:`);
}

/** The query is typed at once, so none of the search's work hides behind the typing. */
async function usePager(player, megabytes) {
  const screen = player.open(["--session", saveCompactedSession(player, megabytes)]);
  await screen.typeUntilShown(TYPED);
  async function press(keys, text) {
    await settle();
    const pressedAt = performance.now();
    screen.type(keys);
    return (await screen.shows(text)) - pressedAt;
  }
  const open = await press("\x0f", "q close");
  const jump = await press("g", "question-0:");
  const first = await press("/zzz\r", "no match");
  const later = await press("/answer-19.\r", "match 1/1");
  await settle();
  const resizedAt = await screen.resize(80);
  return { open, jump, first, later, resize: (await screen.shows("q close")) - resizedAt };
}

async function storeSessions(player, count) {
  await onePrompt(player);
  const [own] = new Bun.Glob("**/*.jsonl").scanSync({ cwd: join(player.home, ".pith/sessions"), absolute: true });
  for (const id of times(count, () => crypto.randomUUID())) {
    const path = join(dirname(own), `2026-01-01T00-00-00-000Z_${id}.jsonl`);
    writeFileSync(path, sessionFile({ cwd: player.project, exchanges: 10, id }));
  }
}

function growProject(player, count) {
  writeFiles(player.project, { ...projectFiles(count), "src/deep/needle-in-the-stack.ts": "" });
  player.git("add", ".");
}

async function completeFile(player) {
  const screen = player.open();
  await screen.typeUntilShown(TYPED);
  await settle();
  const typedAt = performance.now();
  screen.type("\x15@needle");
  return { time: (await screen.shows("needle-in-the-stack.ts")) - typedAt };
}

async function editLargeFile(player, megabytes) {
  const half = sourceCode(megabytes * 500_000);
  const path = join(player.project, "large.ts");
  writeFileSync(path, `${half}const before = 1;\n${half}`);
  const edits = [{ oldText: "const before = 1;", newText: "const after = 2;" }];
  const edit = { call: { name: "edit", args: { path: "large.ts", edits } } };
  player.server.play((number) => (number === 0 ? edit : { text: ANSWER }));
  await player.print(["Edit it"], ANSWER);
  check(readFileSync(path, "utf8") === `${half}const after = 2;\n${half}`, "the edit was not made");
  const [first, second] = player.server.requests;
  return { time: second.receivedAt - first.answeredAt };
}

async function exportHtml(player, messages) {
  const page = join(player.folder, "session.html");
  const session = saveSession(player, { exchanges: messages / 4 });
  const { wall } = await player.run([player.contender.executable, "--export", session, page]);
  check(readFileSync(page).includes(`answer-${messages / 4 - 1}.`), "the page lacks the last answer");
  return { wall };
}

async function changeAndUndo(player) {
  const path = join(player.project, "README.md");
  const { size } = statSync(path);
  const ranAll = playShellTurns(player, 1, (number) => `echo more >> README.md && printf 'out-%s.' ${number}`);
  const change = await player.print(["Change it"], ANSWER);
  ranAll();
  const undo = await player.run([player.contender.executable, "undo", "--yes"]);
  check(statSync(path).size === size, "the change was not undone");
  return { change: change.wall, undo: undo.wall };
}

async function undoManyFiles(player, count) {
  const ranAll = playShellTurns(player, 1, (number) => `rm -r src && printf 'out-%s.' ${number}`);
  const change = await player.print(["Delete it"], ANSWER);
  ranAll();
  const undo = await player.run([player.contender.executable, "undo", "--yes"]);
  check(undo.stdout.includes(`Restored ${count + 1} files`), "the files did not come back");
  return { change: change.wall, undo: undo.wall };
}

function installExtensions(player, count) {
  const extension = (index) => `import { Type } from "typebox";
export default function (pith) {
  const execute = async () => ({ content: [{ type: "text", text: "ok" }] });
  const parameters = Type.Object({ name: Type.String() });
  pith.registerTool({ name: "tool_${index}", label: "Tool", description: "Greets.", parameters, execute });
  pith.on("tool_call", () => {});
}`;
  const skill = (index) => `---\nname: skill-${index}\ndescription: ${sentence(index)}\n---\n${markdown(2000)}`;
  const files = [
    ...times(count, (index) => [`extensions/extension-${index}.ts`, extension(index)]),
    ...times(count * 10, (index) => [`skills/skill-${index}/SKILL.md`, skill(index)]),
  ];
  writeFiles(join(player.home, ".pith"), Object.fromEntries(files));
}

async function promptWithExtensions(player, count) {
  let sent = "";
  player.server.play((_, body) => {
    sent = body.toString();
    return { text: ANSWER };
  });
  const without = await player.print(["--no-extensions", "--no-skills", "Say hello"], ANSWER);
  const { wall } = await player.print(["Say hello"], ANSWER);
  check(sent.includes(`tool_${count - 1}`) && sent.includes("skill-0"), "an extension or a skill did not load");
  return { added: wall - without.wall };
}

const weighed = (run) => (player, size) => withPeakMemory(() => run(player, size));
const MEMORY = row("memory", "the same: peak memory", "MB");

export const SCALE = [
  {
    name: "replies",
    size: [200, "KB"],
    run: longReply,
    rows: APIS.map((api) => row(api, `decode and print one reply, ${api}`, "ms")),
  },
  {
    name: "protocols",
    size: [50, "turns"],
    run: (player, count) => onEachProtocol(async (args) => mean(await shellTurns(player, count, args))),
    rows: APIS.map((api) => row(api, `each shell turn, ${api}`, "ms")),
  },
  {
    name: "long-run",
    size: [200, "turns"],
    run: weighed(async (player, count) => ({ turn: mean((await shellTurns(player, count)).slice(-100)) })),
    rows: [row("turn", "a long run: each of the last 100 turns", "ms"), MEMORY],
  },
  { name: "rpc", size: [100, "prompts"], run: rpcPrompts, rows: [row("turn", "each prompt over RPC", "ms")] },
  { name: "library", size: [200, "turns"], run: libraryTurns, rows: [row("turn", "each turn of the library", "ms")] },
  { name: "compaction", size: [400, "messages"], run: compact, rows: [row("time", "compact a session", "ms")] },
  {
    name: "checkpoint",
    size: [10, "MB"],
    prepare: writeOwnCheckpoint,
    run: resumeOwnCheckpoint,
    rows: [row("wall", "resume a session that pith compacted", "ms")],
  },
  { name: "tree", size: [5000, "entries"], run: weighed(openTree), rows: [row("time", "open `/tree`", "ms"), MEMORY] },
  {
    name: "pager",
    size: [2.4, "MB"],
    run: weighed(usePager),
    rows: [
      row("open", "open the pager on a session", "ms"),
      row("jump", "the same: jump to its start", "ms"),
      row("first", "the same: a first search, for what is not there", "ms"),
      row("later", "the same: a later search", "ms"),
      row("resize", "the same: make the window narrower", "ms"),
      MEMORY,
    ],
  },
  {
    name: "picker",
    size: [300, "sessions"],
    prepare: storeSessions,
    run: (player) => timeKeys(player, [], "/resume\r", "question-0:"),
    rows: [row("time", "open `/resume`", "ms")],
  },
  {
    name: "completion",
    size: [10_000, "files"],
    prepare: growProject,
    run: completeFile,
    rows: [row("time", "first `@` completion", "ms")],
  },
  { name: "edit", size: [2, "MB"], run: weighed(editLargeFile), rows: [row("time", "one `edit` call", "ms"), MEMORY] },
  {
    name: "export",
    size: [2000, "messages"],
    run: weighed(exportHtml),
    rows: [row("wall", "`--export` to HTML", "ms"), MEMORY],
  },
  {
    name: "undo",
    size: [5000, "files"],
    prepare: growProject,
    run: changeAndUndo,
    rows: [row("change", "`-p` run whose command changes a file", "ms"), row("undo", "`pith undo --yes`", "ms")],
  },
  {
    name: "undo-all",
    size: [2000, "files"],
    prepare: growProject,
    run: undoManyFiles,
    rows: [row("change", "`-p` run whose command deletes them all", "ms"), row("undo", "its `pith undo --yes`", "ms")],
  },
  {
    name: "extensions",
    size: [10, "extensions"],
    prepare: installExtensions,
    run: promptWithExtensions,
    rows: [row("added", "added to `-p` by extensions, and ten skills for each", "ms")],
  },
  ...FEATURE_SCENARIOS,
];
