// `write`: creates a file, or replaces one whose present content the model has seen.

import { Type } from "@sinclair/typebox";
import type { Tool } from "../agent/types.ts";
import { formatBytes } from "../text/bytes.ts";
import { type ToolContext, withDetails } from "./context.ts";
import { loadText, planWrite } from "./files/change.ts";
import { type ChangeDetails, shortened } from "./files/diff.ts";
import type { FileLedger } from "./files/ledger.ts";

const parameters = Type.Object({ path: Type.String(), content: Type.String() });

const REFUSALS = {
  unread: "exists, and you have not read it. Read it first, or use edit.",
  changed: "has changed since you read it. Read it again, so that those changes are not lost.",
};

export function writeTool({ operations }: ToolContext, ledger: FileLedger): Tool<typeof parameters, ChangeDetails> {
  return {
    name: "write",
    description: "Create a file and its folders, or replace a file that you have read. For a partial change, use edit.",
    parameters,
    execute: (id, { path, content }, signal) =>
      ledger.inTurn(id, path, async (file) => {
        if (path.endsWith("/")) throw new Error(`${path} names a folder. Write a file in it, which also creates it.`);
        const info = await operations.stat(file);
        const standing = info?.kind === "file" && info.size > 0 ? ledger.standing(file, info) : "current";
        if (standing !== "current") throw new Error(`Nothing was written: ${path} ${REFUSALS[standing]}`);
        const change = await planWrite(await loadText(operations, file, info), content);
        signal.throwIfAborted();
        await operations.writeFile(file, change.bytes);
        ledger.markSeen(file, await operations.stat(file));
        return withDetails(
          `${info ? "Replaced" : "Created"} ${path} (${formatBytes(change.bytes.length)}).`,
          shortened(change.details),
        );
      }),
  };
}
