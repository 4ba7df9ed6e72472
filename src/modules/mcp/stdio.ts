// A server as a child process, with one JSON message a line. Its process group never outlives pith.

import { existsSync } from "node:fs";
import { readLines } from "../../core/io/lines.ts";
import { outputOf, sendLine, spawn, stopChild } from "../../core/io/spawn.ts";
import { plainText } from "../../core/io/text.ts";
import { parseJson } from "../../core/io/values.ts";
import { within } from "../../core/io/within.ts";
import type { Program } from "./config.ts";
import type { Receiver, Transport } from "./connection.ts";

const EXIT_GRACE_MS = 300;
const STDERR_KEPT = 1000;

export function stdioTransport({ command, cwd, env }: Program, receiver: Receiver): Transport {
  if (!existsSync(cwd)) throw new Error(`its folder ${cwd} does not exist`);
  if (!Bun.which(command[0] ?? "", { PATH: env.PATH, cwd })) {
    throw new Error(`there is no program "${command[0]}". "command" names the program alone, and "args" the rest`);
  }
  const server = spawn(command, { cwd, env, stdio: ["pipe", "pipe", "pipe"] });
  const [stdout, stderr] = [outputOf(server, server.stdout), outputOf(server, server.stderr)];
  const ended = Promise.all([lastWords(stderr), forwardMessages(stdout, receiver), server.exited]).then(([said]) => {
    receiver.lost(
      new Error(`the server exited (${server.signalCode ?? `code ${server.exitCode}`})${said ? `: ${said}` : ""}`),
    );
  });

  return {
    cancelsByAbort: false,
    send: async (message) => sendLine(server.stdin, JSON.stringify(message)),
    async close(): Promise<void> {
      Promise.try(() => server.stdin.end()).catch(() => {});
      if ((await within(EXIT_GRACE_MS, server.exited)) === undefined) await stopChild(server, EXIT_GRACE_MS);
      await ended;
    },
  };
}

async function forwardMessages(stdout: AsyncIterable<Uint8Array>, receiver: Receiver): Promise<void> {
  for await (const lines of readLines(stdout)) for (const line of lines) receiver.receive(parseJson(line));
}

async function lastWords(stderr: AsyncIterable<Uint8Array>): Promise<string> {
  const decoder = new TextDecoder();
  let tail = "";
  for await (const chunk of stderr) tail = (tail + decoder.decode(chunk, { stream: true })).slice(-STDERR_KEPT);
  return plainText(tail).trim();
}
