// The six ways to use pith, behind one signature: each takes `{ args, session, steps }` and resolves when all is done.
//
// A step is `{ prompt, shows, asks }`. The terminal waits until the text `shows` is on the screen. If the step `asks`
// a question, that is a text of its dialog, and every interface answers with the first choice.

import { basename, join } from "node:path";
import { readLines } from "../../src/core/io/lines.ts";
import { check } from "./player.ts";
import { TYPED } from "./race.ts";

const argsOf = ({ args = [], session }) => [...args, ...(session ? ["--session", session] : [])];

/** Starts pith in a mode. The function that it gives sends a record, and returns the first one that `isAnswer`. */
export function talkTo(player, args, reply = () => {}) {
  const child = player.spawn([...player.contender.interactive, ...args], { stdin: "pipe", stderr: "inherit" });
  const records = (async function* () {
    for await (const lines of readLines(child.stdout)) yield* lines.map((line) => JSON.parse(line));
  })();
  const write = (record) => record && [child.stdin.write(`${JSON.stringify(record)}\n`), child.stdin.flush()];
  return async (sent, isAnswer) => {
    write(sent);
    for (;;) {
      const { value: record } = await records.next();
      check(record && !record.error, `${sent.type ?? sent.method} failed: ${JSON.stringify(record?.error)}`);
      if (isAnswer(record)) return record;
      write(reply(record));
    }
  };
}

function firstChoice({ type, id, method, options }) {
  if (type !== "extension_ui_request" || !["select", "confirm"].includes(method)) return undefined;
  return { type: "extension_ui_response", id, value: options?.[0], confirmed: true };
}

async function terminal(player, job) {
  const screen = player.open(argsOf(job));
  await screen.typeUntilShown(TYPED);
  for (const { prompt, asks, shows } of job.steps) {
    screen.type(`\x15\x1b[200~${prompt} \x1b[201~\r`);
    if (asks) await screen.shows(asks).then(() => screen.type("\r"));
    await screen.shows(shows);
    // A reply shows a moment before its run has ended.
    while (screen.text().includes("interrupts")) await Bun.sleep(10);
  }
}

const once = (mode) => async (player, job) => {
  for (const [index, { prompt }] of job.steps.entries())
    await player.run([
      ...player.contender.print,
      ...mode,
      ...argsOf(job),
      ...(index > 0 ? ["-c"] : []),
      ...prompt.split(" "),
    ]);
};

async function rpc(player, job) {
  const send = talkTo(player, ["--mode", "rpc", ...argsOf(job)], firstChoice);
  const isResponse = ({ type }) => type === "response";
  for (const { prompt } of job.steps) {
    await send({ type: "prompt", message: prompt, attach: true }, isResponse);
    await send({ type: "wait_for_idle" }, isResponse);
  }
}

/** An editor knows a session by its id, and names files as links. */
async function acp(player, { args = [], session, steps }) {
  const allow = ({ id, method, params }) =>
    method === "session/request_permission" && {
      id,
      result: { outcome: { outcome: "selected", optionId: params.options[0].optionId } },
    };
  const send = talkTo(player, ["--mode", "acp", ...args], allow);
  const ask = async (method, params) => (await send({ id: method, method, params }, ({ id }) => id === method)).result;
  await ask("initialize", { protocolVersion: 1 });
  const stored = session && { sessionId: basename(session, ".jsonl").split("_")[1] };
  const opened = await ask(stored ? "session/load" : "session/new", { cwd: player.project, ...stored });
  const blockOf = (word) =>
    word.startsWith("@")
      ? { type: "resource_link", uri: `file://${player.project}/${word.slice(1)}` }
      : { type: "text", text: word };
  for (const { prompt } of steps)
    await ask("session/prompt", { sessionId: (stored ?? opened).sessionId, prompt: prompt.split(" ").map(blockOf) });
}

async function library(player, job) {
  const { stdout } = await player.run([
    process.execPath,
    join(import.meta.dir, "scale-library.ts"),
    JSON.stringify(job),
  ]);
  return { loadingMs: Number(stdout) };
}

export const INTERFACES = { terminal, print: once([]), json: once(["--mode", "json"]), rpc, acp, library };
