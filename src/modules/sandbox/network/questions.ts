// Asks the user about a host, once for each command, while that command's connections wait.

import type { Socket } from "node:net";
import type { Decision, Pith } from "../../../core.ts";
import type { Target } from "./relay.ts";

/** What index.ts has seen of the model's commands. */
export interface Commands {
  byPid: Map<number, string>;
  /** The latest call that runs a command. */
  latest?: { id: string; command: string; isRunning: boolean };
}

interface Question {
  answer: Promise<Decision>;
  clients: Socket[];
  controller: AbortController;
  isAnswered?: boolean;
}

export class Questions {
  /** By command and host. An answered one stays, as the answer for that command's later connections. */
  readonly #all = new Map<string, Question>();

  constructor(
    private readonly pith: Pith,
    private readonly commands: Commands,
  ) {}

  /** Without the watcher there is no pid, and the running call is the likeliest. */
  commandOf(pid: number | undefined): string | undefined {
    const { byPid, latest } = this.commands;
    return pid === undefined && latest?.isRunning ? latest.command : byPid.get(pid ?? 0);
  }

  /** The same for all of one command's connections to a host. */
  keyOf(host: string, pid: number | undefined): string {
    return `${pid ?? this.commands.latest?.id} ${host}`;
  }

  /** The reason for a no is worded for the model. */
  async ask(host: string, why: string, { pid, client }: Target): Promise<Decision> {
    const question = this.#all.getOrInsertComputed(this.keyOf(host, pid), () => {
      const controller = new AbortController();
      return { controller, clients: [], answer: this.#put(host, why, pid, controller.signal) };
    });
    question.clients = [...question.clients.filter(isWaiting), client];
    client.once("end", () => this.withdrawIdle()).once("close", () => this.withdrawIdle());
    this.withdrawIdle();
    const answer = await question.answer;
    question.isAnswered = true;
    return answer;
  }

  /** While a command runs its question stays, because a client that timed out will often try again. */
  withdrawIdle(): void {
    if (this.commands.latest?.isRunning) return;
    for (const [key, { clients, controller, isAnswered }] of this.#all) {
      if (isAnswered || clients.some(isWaiting)) continue;
      this.#all.delete(key);
      controller.abort();
    }
  }

  async #put(host: string, why: string, pid: number | undefined, signal: AbortSignal): Promise<Decision> {
    const { latest } = this.commands;
    const [command, toolCallId] = [this.pith.mask(this.commandOf(pid)), latest?.isRunning ? latest.id : undefined];
    const { decision } = await this.pith.fire("host_approval", { host, why, command, toolCallId, signal });
    if (decision?.decision === "allowed") return decision;
    if (signal.aborted) return { decision: "denied", by: "pipeline", reason: "The user had not yet answered." };
    const more = decision?.reason ? `Their reason: ${decision.reason}` : "Do not try another way.";
    return { decision: "denied", by: "user", reason: `The user said no. ${more}` };
  }
}

function isWaiting(client: Socket): boolean {
  return !client.destroyed && !client.readableEnded;
}
