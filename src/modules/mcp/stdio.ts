// A server as a child process, with one JSON message a line. Its process group never outlives pith.

import { existsSync } from "node:fs";
import { outputOf, plainText, readLines, sendLine, spawn, stopChild, within } from "../../core.ts";
import type { Program } from "./config.ts";
import type { Connection, Transport } from "./connection.ts";

const EXIT_GRACE_MS = 300;
const STDERR_KEPT = 1000;

export function stdioTransport({ command, cwd, env }: Program, connection: Connection): Transport {
  if (!existsSync(cwd)) throw new Error(`its folder ${cwd} does not exist`);
  if (!Bun.which(command[0] ?? "", { PATH: env.PATH, cwd })) {
    throw new Error(`there is no program "${command[0]}". "command" names the program alone, and "args" the rest`);
  }
  const server = spawn(command, { cwd, env, stdio: ["pipe", "pipe", "pipe"] });
  const stderr = tailOf(outputOf(server, server.stderr));
  const messages = forwardMessages(outputOf(server, server.stdout), connection);
  const ended = Promise.all([stderr, messages, server.exited]).then(([tail]) => {
    const how = server.signalCode ?? `code ${server.exitCode}`;
    connection.fail(new Error(`the server exited (${how})${tail && `: ${tail}`}`));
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

async function forwardMessages(stdout: AsyncIterable<Uint8Array>, connection: Connection): Promise<void> {
  for await (const lines of readLines(stdout)) for (const line of lines) connection.receive(line);
}

async function tailOf(stderr: AsyncIterable<Uint8Array>): Promise<string> {
  const decoder = new TextDecoder();
  let tail = "";
  for await (const chunk of stderr) tail = (tail + decoder.decode(chunk, { stream: true })).slice(-STDERR_KEPT);
  return plainText(tail).trim();
}
