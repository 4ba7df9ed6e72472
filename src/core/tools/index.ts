// The four tools, and the operations that run them on this machine.

import type { Tool } from "../agent/types.ts";
import { bashTool } from "./bash.ts";
import { editTool } from "./edit.ts";
import { FileLedger } from "./files/ledger.ts";
import { localFiles } from "./local-files.ts";
import { type ShellOptions, spawnCommand } from "./local-shell.ts";
import type { Operations, ToolContext } from "./operations.ts";
import { readTool } from "./read.ts";
import { writeTool } from "./write.ts";

export function fourTools(context: ToolContext, ledger = new FileLedger(context.operations)): Tool[] {
  return [readTool(context, ledger), writeTool(context, ledger), editTool(context, ledger), bashTool(context)];
}

/** `shell` is asked at each command, because the settings can change. */
export function plainOperations(cwd: string, userHome: string, shell: () => ShellOptions): Operations {
  return { ...localFiles(cwd, userHome), spawn: async (request) => spawnCommand(request, shell()) };
}
