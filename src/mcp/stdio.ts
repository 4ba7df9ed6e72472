// A server as a child process, with one JSON message a line. Its process group never outlives pith.

import { existsSync } from "node:fs";
import { endWithUs } from "../io/bound-process.ts";
import { readLines } from "../io/lines.ts";
import { signalGroup } from "../io/signals.ts";
import { within } from "../io/within.ts";
import { plainText } from "../text/plain.ts";
import type { Program } from "./config.ts";
import { parseMessage, type Receiver, type Transport } from "./connection.ts";

const EXIT_GRACE_MS = 300;
const STDERR_KEPT = 1000;

export function stdioTransport({ command, cwd, env }: Program, receiver: Receiver): Transport {
  if (!existsSync(cwd)) throw new Error(`its folder ${cwd} does not exist`);
  if (!Bun.which(command[0] ?? "", { PATH: env.PATH, cwd })) {
    throw new Error(`there is no program "${command[0]}". "command" names the program alone, and "args" the rest`);
  }
  const server = Bun.spawn(command, { cwd, env, stdio: ["pipe", "pipe", "pipe"], detached: true });
  endWithUs(server, env.PATH);
  const output = Promise.all([lastWords(server.stderr), forwardMessages(server.stdout, receiver)]);
  const ended = server.exited.then(async () => {
    signalGroup(server.pid, "SIGKILL");
    const [said] = (await within(EXIT_GRACE_MS, output)) ?? [];
    receiver.lost(
      new Error(`the server exited (${server.signalCode ?? `code ${server.exitCode}`})${said ? `: ${said}` : ""}`),
    );
  });

  return {
    cancelsByAbort: false,
    async send(message): Promise<void> {
      try {
        server.stdin.write(`${JSON.stringify(message)}\n`);
        await server.stdin.flush();
      } catch {
        // Its exit tells why.
      }
    },
    async close(): Promise<void> {
      Promise.try(() => server.stdin.end()).catch(() => {});
      for (const signal of ["SIGTERM", "SIGKILL"] as const) {
        if ((await within(EXIT_GRACE_MS, server.exited)) === undefined) signalGroup(server.pid, signal);
      }
      await ended;
    },
  };
}

async function forwardMessages(stdout: ReadableStream<Uint8Array>, receiver: Receiver): Promise<void> {
  for await (const lines of readLines(stdout)) for (const line of lines) receiver.receive(parseMessage(line));
}

async function lastWords(stderr: ReadableStream<Uint8Array>): Promise<string> {
  const decoder = new TextDecoder();
  let tail = "";
  for await (const chunk of stderr) tail = (tail + decoder.decode(chunk, { stream: true })).slice(-STDERR_KEPT);
  return plainText(tail).trim();
}
