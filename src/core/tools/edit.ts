// `edit`: replaces spans of a file and leaves every other byte as it is.

import { Type } from "@sinclair/typebox";
import { textResult } from "../agent/messages.ts";
import type { Tool } from "../agent/types.ts";
import { isObject } from "../io/values.ts";
import { loadText, planEdits } from "./files/change.ts";
import { type ChangeDetails, shortened } from "./files/diff.ts";
import type { FileLedger } from "./files/ledger.ts";
import { type Matcher, matchExactly } from "./files/match.ts";
import type { ToolContext } from "./operations.ts";

const parameters = Type.Object({
  path: Type.String(),
  edits: Type.Array(Type.Object({ oldText: Type.String(), newText: Type.String() }), { minItems: 1 }),
});

const LOOSE = " The match was loose: oldText differed in quotes or blanks, and newText was fitted to the file.";

type EditTool = Tool<typeof parameters, ChangeDetails>;

export function editTool({ operations }: ToolContext, ledger: FileLedger, match: Matcher = matchExactly): EditTool {
  return {
    name: "edit",
    description:
      "Replace text in a file. Each oldText must occur exactly once in the file as it is now; keep it short. " +
      "Put all changes to one file in one call.",
    parameters,
    prepareArguments,
    // An edit that fails shows the nearest lines, so it reads too.
    effects: ({ path }) => ({ writes: [path], reads: [path], subject: path }),
    preview: ({ path, edits }) =>
      ledger.inTurn(path, async (file) => planEdits(await loadText(operations, file), edits, match).details.diff),
    execute: (_id, { path, edits }, signal) =>
      ledger.inTurn(path, async (file) => {
        const info = await operations.stat(file);
        if (!info) throw new Error(`${file} does not exist. Use write to create it.`);
        const { bytes, details, loose } = planEdits(await loadText(operations, file), edits, match);
        signal.throwIfAborted();
        await operations.writeFile(file, bytes);
        // An edit shows the model nothing of the rest of the file, so it only keeps up to date what was.
        if (ledger.status(file, info) === "current") ledger.markSeen(file, await operations.stat(file));
        const summary = `Edited ${path} at line ${details.firstChangedLine ?? 1} (+${details.added} -${details.removed}).`;
        return textResult(summary + (loose ? LOOSE : ""), false, shortened(details));
      }),
  };
}

/** Models trained on other agents use those agents' names, and send a single edit beside the path. */
function prepareArguments(args: Record<string, unknown>): Record<string, unknown> {
  const renamed = (edit: Record<string, unknown>): object => ({
    oldText: edit.oldText ?? edit.old_string ?? edit.old_str,
    newText: edit.newText ?? edit.new_string ?? edit.new_str,
  });
  const edits = args.edits ?? [args];
  return { ...args, edits: Array.isArray(edits) && edits.every(isObject) ? edits.map(renamed) : edits };
}
