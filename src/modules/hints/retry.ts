// Adds to the error of a file tool what one retry needs. The tools give the facts as the error's `cause`.

import { type FileOperations, type Pith, readTool, type ToolResult, textOf, textResult } from "../../core.ts";

interface FailedCall {
  id: string;
  args: unknown;
  signal: AbortSignal;
}

export async function explainFailure(pith: Pith, error: Error, call: FailedCall): Promise<ToolResult> {
  const { missing, unseenFrom } = Object(error?.cause) as { missing?: string; unseenFrom?: number };
  const meant = missing && (await fileWithSameEnd(pith.tools.context.operations, missing));
  if (meant) throw new Error(error.message.replace(/exist\.[^/]*$/, () => `exist. Did you mean ${meant}?`));
  if (!unseenFrom) throw error;
  const details = { shown: "Not written: the model has to see the whole file first." };
  return textResult(`${error.message} ${await unseenText(pith, call, unseenFrom)}`, true, details);
}

/** A path is often right at its end only, so each of its ends is looked for in the working folder. */
async function fileWithSameEnd(files: FileOperations, path: string): Promise<string | undefined> {
  for (let end = path; end.includes("/"); ) {
    end = end.slice(end.indexOf("/") + 1);
    const look = files.resolve(end).then((file) => files.stat(file));
    if (await look.catch(() => undefined)) return end;
  }
}

/** The next page that the model has not seen. To show it is to read it, so it is judged as a `read` call. */
async function unseenText(pith: Pith, { id, args, signal }: FailedCall, offset: number): Promise<string> {
  if (offset === Infinity) return "You see it only now, in another result of this reply. Make the change from that.";
  const { tools, agent } = pith;
  const page = { path: (args as { path: string }).path, offset };
  const read = { type: "toolCall", id: `${id}-read`, name: "read", arguments: { ...page } } as const;
  // A program may call a tool with no run going on, and then nothing is judged.
  const isOffered = !agent.running || agent.state.tools.some(({ name }) => name === "read");
  const refusal = agent.running && isOffered && (await tools.admit(read, signal));
  if (refusal || !isOffered) return `You may not read it. ${refusal ? refusal.block : ""}`;
  const result = await readTool(tools.context, tools.ledger).execute(id, page, signal, () => {});
  if (!result.details?.lines) return "It cannot be shown whole. If all of it may go, remove the file first.";
  return `From line ${offset}:\n${textOf((agent.running ? await tools.review(read, result) : result).content)}`;
}
