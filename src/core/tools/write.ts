// `write`: creates a file, or replaces one whose present content has reached the model whole.

import { type Static, Type } from "@sinclair/typebox";
import { textResult } from "../agent/messages.ts";
import type { Tool } from "../agent/types.ts";
import { formatBytes } from "../io/text.ts";
import { failUnchanged, loadText, planWrite } from "./files/change.ts";
import { type ChangeDetails, shortened } from "./files/diff.ts";
import type { FileLedger } from "./files/ledger.ts";
import type { ToolContext } from "./operations.ts";

const parameters = Type.Object({ path: Type.String(), content: Type.String() });

export function writeTool({ operations }: ToolContext, ledger: FileLedger): Tool<typeof parameters, ChangeDetails> {
  async function replace(file: string, { path, content }: Static<typeof parameters>, signal: AbortSignal) {
    if (path.endsWith("/")) throw new Error(`${path} names a folder. Write a file in it, which also creates it.`);
    using _lock = await operations.lock?.(file);
    const info = await operations.stat(file);
    if (info?.kind === "file" && info.size > 0 && !ledger.isKnown(file, info)) {
      const cause = { unseenFrom: ledger.linesShown(file, info) + 1 };
      throw new Error(`${path} holds text that you have not seen. Use edit, or write once you have read it all.`, {
        cause,
      });
    }
    const { bytes, details } = planWrite(await loadText(operations, file), content);
    signal.throwIfAborted();
    await operations.writeFile(file, bytes);
    ledger.markWritten(file, await operations.stat(file));
    const summary = `${info ? "Replaced" : "Created"} ${path} (${formatBytes(bytes.length)}).`;
    return textResult(summary, false, shortened(details));
  }

  return {
    name: "write",
    description: "Create a file and its folders, or replace one that you have read. For a part, use edit.",
    parameters,
    effects: ({ path }) => ({ writes: [path], subject: path }),
    preview: ({ path, content }) =>
      ledger.inTurn(path, async (file) => planWrite(await loadText(operations, file), content).details.diff),
    execute: (_id, args, signal) =>
      ledger.inTurn(args.path, (file) => replace(file, args, signal)).catch(failUnchanged),
  };
}
