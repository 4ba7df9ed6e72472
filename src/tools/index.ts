// The four tools, built over injected operations.

import type { Tool } from "../agent/types.ts";
import { bashTool } from "./bash.ts";
import type { ToolContext } from "./context.ts";
import { editTool } from "./edit.ts";
import { FileLedger } from "./files/ledger.ts";
import { readTool } from "./read.ts";
import { writeTool } from "./write.ts";

export type { BashDetails } from "./bash.ts";
export type { ChangeDetails } from "./files/diff.ts";
export type { Operations } from "./operations.ts";
export type { ReadDetails } from "./read.ts";

export function createTools(context: ToolContext, ledger = new FileLedger(context)): Tool[] {
  return [readTool(context, ledger), writeTool(context, ledger), editTool(context, ledger), bashTool(context)];
}
