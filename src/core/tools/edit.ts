// `edit`: replaces spans of a file and leaves every other byte as it is.

import { type Static, Type } from "@sinclair/typebox";
import { textResult } from "../agent/messages.ts";
import type { Tool } from "../agent/types.ts";
import { failUnchanged, loadText, planEdits } from "./files/change.ts";
import { type ChangeDetails, shortened } from "./files/diff.ts";
import type { FileLedger } from "./files/ledger.ts";
import { type Matcher, matchExactly } from "./files/match.ts";
import type { ToolContext } from "./operations.ts";

const edit = Type.Object({ oldText: Type.String(), newText: Type.String(), replaceAll: Type.Optional(Type.Boolean()) });
const parameters = Type.Object({ path: Type.String(), edits: Type.Array(edit, { minItems: 1 }) });

const LOOSE = " The match was loose: oldText differed in quotes or blanks, and newText was fitted to the file.";

type EditTool = Tool<typeof parameters, ChangeDetails>;

export function editTool({ operations }: ToolContext, ledger: FileLedger, match: Matcher = matchExactly): EditTool {
  async function apply(file: string, { path, edits }: Static<typeof parameters>, signal: AbortSignal) {
    using _lock = await operations.lock?.(file);
    const info = await operations.stat(file);
    if (!info) throw new Error(`${file} does not exist. Use write to create it.`, { cause: { missing: file } });
    const { bytes, details, matches } = planEdits(await loadText(operations, file), edits, match);
    signal.throwIfAborted();
    await operations.writeFile(file, bytes);
    // An edit shows the model nothing of the rest of the file, so it only keeps up to date what was.
    if (ledger.isKnown(file, info)) ledger.markWritten(file, await operations.stat(file));
    const places = matches.length > edits.length ? `in ${matches.length} places from` : "at";
    const summary = `Edited ${path} ${places} line ${details.firstChangedLine ?? 1} (+${details.added} -${details.removed}).`;
    return textResult(summary + (matches.some(({ loose }) => loose) ? LOOSE : ""), false, shortened(details));
  }

  return {
    name: "edit",
    description:
      "Replace text in a file. Each oldText must occur once; keep it short. Put all changes to a file in one call.",
    parameters,
    // An edit that fails shows the nearest lines, so it reads too.
    effects: ({ path }) => ({ writes: [path], reads: [path], subject: path }),
    preview: ({ path, edits }) =>
      ledger.inTurn(path, async (file) => planEdits(await loadText(operations, file), edits, match).details.diff),
    execute: (_id, args, signal) => ledger.inTurn(args.path, (file) => apply(file, args, signal)).catch(failUnchanged),
  };
}
