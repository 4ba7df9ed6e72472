// One attempt of one agent at one task. pith and Pi print the same events in JSON mode, so one reader counts both.

import { mkdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { writeFiles } from "../support/scratch.ts";
import { isSolved } from "./task.ts";

/** How both agents end the result of a command that ran and failed. Any other error is a rejected call. */
const COMMAND_FAILED = /exit(ed with)? code \d+/i;

/** `agent` is `{ command, env, homeFiles }`. `folder` is emptied first, and holds the home and the project. */
export async function attempt(agent, task, { folder, signal, maxTurns, maxSeconds }) {
  rmSync(folder, { recursive: true, force: true });
  const project = writeFiles(join(folder, "project"), task.files);
  const home = writeFiles(join(folder, "home"), agent.homeFiles);
  mkdirSync(join(folder, "tmp"));
  Bun.spawnSync(["git", "init", "--quiet", "--initial-branch=main"], { cwd: project });

  const started = performance.now();
  const child = Bun.spawn([...agent.command, task.prompt], {
    cwd: project,
    env: { PATH: process.env.PATH, LANG: "C.UTF-8", HOME: home, TMPDIR: join(folder, "tmp"), ...agent.env },
    stdio: ["ignore", "pipe", "pipe"],
    timeout: maxSeconds * 1000,
    signal,
  });
  const errorOutput = child.stderr.text();
  const messages = [];
  let turns = 0;
  for await (const event of eventsOf(child.stdout)) {
    if (event.type === "message_end" && turns < maxTurns) messages.push(event.message);
    if (event.type === "turn_end" && ++turns === maxTurns) child.kill();
  }
  await child.exited;
  const seconds = (performance.now() - started) / 1000;
  const stderr = await errorOutput;
  const failure = whyNoReply(messages, stderr, maxSeconds);
  return { ...countsOf(messages), seconds, solved: await isSolved(task, project), messages, stderr, failure };
}

/** Undefined when the model answered at least once. */
function whyNoReply(messages, stderr, maxSeconds) {
  const replies = messages.filter(({ role }) => role === "assistant");
  if (replies.some(({ stopReason }) => stopReason !== "error" && stopReason !== "aborted")) return undefined;
  const error = replies.findLast(({ stopReason }) => stopReason === "error")?.errorMessage;
  return error || `It had ${maxSeconds} s (--max-seconds). ${stderr}`.trim();
}

async function* eventsOf(stream) {
  let rest = "";
  for await (const text of stream.pipeThrough(new TextDecoderStream())) {
    const lines = (rest + text).split("\n");
    rest = lines.pop();
    for (const line of lines) yield JSON.parse(line);
  }
}

function countsOf(messages) {
  const replies = messages.filter(({ role }) => role === "assistant");
  const tokens = replies.map(({ usage }) => usage.input + usage.cacheRead + usage.cacheWrite + usage.output);
  const errors = messages.filter(({ role, isError }) => role === "toolResult" && isError);
  return {
    turns: replies.length,
    tokens: tokens.reduce((sum, count) => sum + count, 0),
    rejected: errors.filter(({ content }) => !COMMAND_FAILED.test(JSON.stringify(content))).length,
  };
}
