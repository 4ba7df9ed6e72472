// pith as a library. Each part can be used without the others; `App` is all of them together.

import { homedir, tmpdir } from "node:os";
import { join } from "node:path";
import { type AgentOptions, Agent as PlainAgent } from "./core/agent/agent.ts";
import type { Tool } from "./core/agent/types.ts";
import { App as CoreApp } from "./core/app/app.ts";
import type { AppOptions } from "./core/app/options.ts";
import type { Env } from "./core/io/values.ts";
import type { Model, Provider } from "./core/model/types.ts";
import { type CompactionPlan, commitCompaction as commit } from "./core/session/compaction/plan.ts";
import type { Summary } from "./core/session/compaction/summarize.ts";
import type { EntryOf } from "./core/session/entries.ts";
import type { Session } from "./core/session/session.ts";
import { localFiles } from "./core/tools/local-files.ts";
import type { Operations, ToolContext } from "./core/tools/operations.ts";
import * as modules from "./modules/index.ts";
import { memoryOperations } from "./shared/memory-operations.ts";
import { ProgressGuard } from "./shared/progress-guard.ts";
import { type Command, type Result, sendCommand } from "./shared/rpc.ts";
import { SupervisedShell } from "./shared/shell/supervised-shell.ts";

export type { AgentOptions } from "./core/agent/agent.ts";
export { convertToLlm, notice, textResult } from "./core/agent/messages.ts";
export type * from "./core/agent/types.ts";
export type { Module, Pith } from "./core/app/app.ts";
export type * from "./core/app/events.ts";
export type * from "./core/app/hooks.ts";
export type { AppOptions } from "./core/app/options.ts";
export type { SourceInfo } from "./core/app/registry.ts";
export type { DialogOptions } from "./core/app/ui.ts";
export { type FauxReply, type FauxStep, fauxProvider } from "./core/model/faux.ts";
export { textOf, toolCallsOf, userMessage } from "./core/model/messages.ts";
export type * from "./core/model/types.ts";
export { planCompaction } from "./core/session/compaction/plan.ts";
export { type Entry, type Header, newHeader } from "./core/session/entries.ts";
export { FileStore } from "./core/session/file-store.ts";
export { Session } from "./core/session/session.ts";
export { MemoryStore, type SessionStore } from "./core/session/store.ts";
export type { ChangeDetails } from "./core/tools/files/diff.ts";
export type { Operations } from "./core/tools/operations.ts";
export type { ReadDetails } from "./core/tools/read.ts";
export type * from "./shared/extension-api.ts";
export { memoryOperations } from "./shared/memory-operations.ts";
export type { Command, Result } from "./shared/rpc.ts";
export type { BashDetails } from "./shared/shell/details.ts";

/** The core with every module: commands in, events out, both plain data. */
export class App extends CoreApp {
  #isClosed = false;

  constructor(options: AppOptions) {
    super(options, Object.values(modules));
  }

  override async close(): Promise<void> {
    await super.close();
    this.#isClosed = true;
  }

  /** Rejects with a sentence for people when the command cannot be carried out. */
  send<Sent extends Command>(command: Sent): Promise<Result<Sent>> {
    if (this.#isClosed) return Promise.reject(new Error("This App is closed. Make a new one."));
    return sendCommand(this, command) as Promise<Result<Sent>>;
  }
}

/** The loop alone, but for a guard that stops a model which gets nowhere. */
export class Agent extends PlainAgent {
  constructor(options: AgentOptions) {
    const guard = new ProgressGuard();
    super({ reviewTurn: (turn, incoming) => guard.review(turn, incoming, this.state.tools), ...options });
    this.subscribe(({ type }) => (type === "agent_start" ? guard.reset() : undefined));
  }
}

/** The real providers, as an `App` has them. */
export class Models {
  readonly provider: Provider;
  readonly find: (provider: string, id: string) => Model | undefined;

  constructor({ home, env }: { home: string; env: Env }) {
    const { models } = new App({ cwd: "/", home, env, mode: "print" });
    this.provider = models.provider;
    this.find = (provider, id) => models.find(provider, id);
  }
}

/** The four tools as an `App` has them, over any operations. In the order read, write, edit, bash. */
export function createTools(given: Pick<ToolContext, "operations"> & Partial<ToolContext>): Tool[] {
  const home = join(tmpdir(), `pith-output-${crypto.randomUUID()}`);
  return new App({ cwd: "/", home, env: {}, mode: "print", toolContext: { logFolder: home, ...given } }).tools.all();
}

/** This machine, with no sandbox and no approvals: those come with the app. `close` ends what commands left running. */
export function localOperations(cwd: string, env: Env): Operations & { close(): Promise<void> } {
  const shell = new SupervisedShell({ cwd, env, folder: tmpdir() });
  const files = localFiles(cwd, env.HOME || homedir());
  return { ...files, spawn: (request) => shell.spawn(request), close: () => shell.close() };
}

/** Writes the checkpoint. Its list of files comes from what `tools` declare. */
export function commitCompaction(
  session: Session,
  plan: CompactionPlan,
  summary: Summary,
  tools = createTools({ operations: memoryOperations() }),
): EntryOf<"compaction"> {
  return session.requireEntry(commit(session, plan, summary, tools)) as EntryOf<"compaction">;
}
