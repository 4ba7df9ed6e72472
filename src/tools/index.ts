// The four tools, built over injected operations.

import { homedir, tmpdir } from "node:os";
import { join } from "node:path";
import type { Tool } from "../agent/types.ts";
import { budgetFor } from "../model/budget.ts";
import { bashTool } from "./bash.ts";
import type { ToolContext } from "./context.ts";
import { editTool } from "./edit.ts";
import { FileLedger } from "./files/ledger.ts";
import { localFiles } from "./local-files.ts";
import type { Operations } from "./operations.ts";
import { readTool } from "./read.ts";
import { Jobs } from "./shell/jobs.ts";
import type { LocalShell } from "./shell/local-shell.ts";
import { writeTool } from "./write.ts";

export type { BashDetails } from "./bash.ts";
export type { ChangeDetails } from "./files/diff.ts";
export type { Operations } from "./operations.ts";
export type { ReadDetails } from "./read.ts";

const OWN_FOLDER = `pith-output-${Math.random().toString(36).slice(2)}`;

/** In the order read, write, edit, bash. */
export function createTools(
  options: Pick<ToolContext, "operations"> & Partial<ToolContext>,
  sharedLedger?: FileLedger,
): Tool[] {
  const context: ToolContext = {
    jobs: new Jobs(),
    logFolder: join(tmpdir(), OWN_FOLDER),
    outputBytes: () => budgetFor({ contextWindow: 128_000 }).toolOutputBytes,
    timeoutSeconds: () => 120,
    ...options,
  };
  const ledger = sharedLedger ?? new FileLedger(context);
  return [readTool, writeTool, editTool, bashTool].map((tool) => tool(context, ledger));
}

/** This machine, with no sandbox and no approvals: those come with the app. `close` ends what commands left running. */
export function localOperations(
  cwd: string,
  env: Record<string, string | undefined>,
): Operations & { close(): Promise<void> } {
  let shell: Promise<LocalShell> | undefined;
  return {
    ...localFiles(cwd, env.HOME || homedir()),
    async spawn(request) {
      shell ??= import("./shell/local-shell.ts").then(
        ({ LocalShell }) => new LocalShell({ cwd, env, folder: tmpdir() }),
      );
      return (await shell).spawn(request);
    },
    close: async () => (await shell)?.close(),
  };
}
