// A real model behind the scripted server's address. Each run gets a new llama-server, so its prompt cache is empty.

import { check } from "./player.ts";

const ADDRESS = "http://127.0.0.1:8080";

export function whyNoLocalModel({ gguf, llamaServer }) {
  if (!gguf) return "no model was named with --gguf or PITH_GGUF";
  return llamaServer ? undefined : "llama-server is not on PATH, nor named with --llama-server";
}

/** The model is loaded before the clock starts. What counts is the agent's start, and the model's reading of its prompt. */
export async function firstToken(player) {
  const { gguf, llamaServer } = player.plan;
  const options = [
    "--model",
    gguf,
    "--jinja",
    "--ctx-size",
    "16384",
    "--parallel",
    "1",
    "--port",
    new URL(ADDRESS).port,
  ];
  // Its threads spin while they wait for each other, so it crawls unless a core is left for all else.
  const threads = ["--threads", String(Math.max(navigator.hardwareConcurrency - 1, 1))];
  const server = Bun.spawn([llamaServer, ...options, ...threads], {
    env: player.env,
    stdout: "ignore",
    stderr: "ignore",
  });
  while (!(await fetch(`${ADDRESS}/health`).catch(() => undefined))?.ok) {
    check(server.exitCode === null && !server.signalCode, `${llamaServer} could not serve ${gguf}`);
    await Bun.sleep(20);
  }
  const token = player.server.forwardTo(ADDRESS);
  const startedAt = performance.now();
  const agent = player.spawn(player.printCommand(["Say hello"]), { stdout: "ignore" });
  const tokenAt = await Promise.race([token, agent.exited.then(() => undefined)]);
  if (!tokenAt)
    throw new Error(`no token came before the agent ended or its time was up. ${await agent.stderr.text()}`);
  return { time: tokenAt - startedAt };
}
