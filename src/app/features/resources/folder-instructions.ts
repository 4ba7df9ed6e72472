// Gives the model a subfolder's AGENTS.md once it works in that folder. The text is appended as a message,
// so the start of the request stays the same.

import { relative } from "node:path";
import { notice } from "../../../agent/messages.ts";
import type { ToolCall } from "../../../model/types.ts";
import {
  type ContextFile,
  contextFileIn,
  describeContextFile,
  subfoldersOn,
} from "../../../resources/context-files.ts";
import type { Core } from "../../core.ts";
import type { Feature } from "../../feature.ts";

/** Past these, a command is most likely a script or a here-document. */
const MAX_WORDS = 40;
const MAX_COMMAND_LENGTH = 2000;

export function folderInstructions(
  core: Core,
  inPrompt: () => ContextFile[],
): Pick<Feature, "afterToolCall" | "beforeRequest" | "afterSessionChange"> {
  const { cwd, noContextFiles } = core.options;
  const touched = new Set<string>();
  const warned = new Set<string>();

  function warnOnce(problem: string): void {
    if (!warned.has(problem)) core.ui.notify(problem, "warning");
    warned.add(problem);
  }

  /** The context decides what is new, so the text comes again after a compaction, an edit or a change of branch. */
  async function offer(file: ContextFile): Promise<void> {
    const text = `These instructions apply to the files in their folder.\n${describeContextFile(file)}`;
    if (inPrompt().some(({ content }) => content === file.content)) return;
    if (core.agent.state.messages.some((message) => message.role === "custom" && message.content === text)) return;
    await core.agent.append(notice("context-file", text, false));
    if (core.ui.available) core.ui.notify(`Loaded ${relative(cwd, file.path)}`);
  }

  return {
    afterToolCall(call): undefined {
      if (noContextFiles) return;
      for (const folder of pathsIn(call).flatMap((path) => subfoldersOn(cwd, path))) touched.add(folder);
    },
    async beforeRequest(): Promise<undefined> {
      const files = [...touched].flatMap((folder) => contextFileIn(folder, warnOnce) ?? []);
      touched.clear();
      for (const file of files) await offer(file);
    },
    afterSessionChange: () => touched.clear(),
  };
}

/** Any word of a command may be a path. One that is not names no folder, and so brings nothing. */
function pathsIn({ arguments: { path, command } }: ToolCall): string[] {
  if (typeof path === "string") return [path];
  if (typeof command !== "string") return [];
  const words = command.slice(0, MAX_COMMAND_LENGTH).match(/"[^"]*"|'[^']*'|[^\s;&|<>()="']+/g) ?? [];
  return words.slice(0, MAX_WORDS).map((word) => word.replace(/^["']|["']$/g, ""));
}
