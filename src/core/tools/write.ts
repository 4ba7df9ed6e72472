// `write`: creates a file, or replaces one whose present content the model has seen.

import { Type } from "@sinclair/typebox";
import { textResult } from "../agent/messages.ts";
import type { Tool } from "../agent/types.ts";
import { formatBytes } from "../io/text.ts";
import { loadText, planWrite } from "./files/change.ts";
import { type ChangeDetails, shortened } from "./files/diff.ts";
import type { FileLedger } from "./files/ledger.ts";
import type { ToolContext } from "./operations.ts";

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
    effects: ({ path }) => ({ writes: [path], subject: path }),
    preview: ({ path, content }) =>
      ledger.inTurn(path, async (file) => planWrite(await loadText(operations, file), content).details.diff),
    execute: (_id, { path, content }, signal) =>
      ledger.inTurn(path, async (file) => {
        if (path.endsWith("/")) throw new Error(`${path} names a folder. Write a file in it, which also creates it.`);
        const info = await operations.stat(file);
        const status = info?.kind === "file" && info.size > 0 ? ledger.status(file, info) : "current";
        if (status !== "current") throw new Error(`Nothing was written: ${path} ${REFUSALS[status]}`);
        const { bytes, details } = planWrite(await loadText(operations, file), content);
        signal.throwIfAborted();
        await operations.writeFile(file, bytes);
        ledger.markSeen(file, await operations.stat(file));
        const summary = `${info ? "Replaced" : "Created"} ${path} (${formatBytes(bytes.length)}).`;
        return textResult(summary, false, shortened(details));
      }),
  };
}
