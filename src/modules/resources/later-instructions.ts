// Instructions that reach the model after the system prompt is fixed. Each is appended as a message, so the start of
// the request stays the same.

import { existsSync } from "node:fs";
import { relative } from "node:path";
import { type Effects, effectsOf, notice, type Pith } from "../../core.ts";
import { type ContextFile, contextFilesIn, describeContextFile, subfoldersOn } from "./context-files.ts";

/** Past these limits, a command is most likely a script or a here-document. */
const MAX_WORDS = 40;
const MAX_COMMAND_LENGTH = 2000;
/** These sections come from the command line that began the session, and hold for all of it. */
const SET_AT_START = ["instructions", "addendum"];

/** Gives the model a subfolder's AGENTS.md once it works in that folder. */
export function offerFolderInstructions(pith: Pith, inPrompt: () => ContextFile[]): void {
  const { cwd } = pith.place;
  const touched = new Set<string>();

  /** A file counts as new when the context lacks its text, so it is sent again after a compaction, an edit or a move. */
  async function offer(file: ContextFile): Promise<void> {
    const text = `These instructions apply to the files in their folder.\n${describeContextFile(file)}`;
    if (inPrompt().some(({ content }) => content === file.content)) return;
    if (pith.agent.state.messages.some((message) => message.role === "custom" && message.content === text)) return;
    await pith.agent.append(notice("context-file", text, false));
    if (pith.ui.available) pith.ui.notify(`Loaded ${relative(cwd, file.path)}`);
  }

  pith.on("tool_result", ({ toolName: name, input }) => {
    const paths = pathsOf(effectsOf(pith.agent.state.tools, { name, arguments: input }));
    for (const folder of paths.flatMap((path) => subfoldersOn(cwd, path))) touched.add(folder);
  });
  pith.on("before_request", async () => {
    const files = [...touched].filter(existsSync).flatMap((folder) => contextFilesIn(pith, folder));
    touched.clear();
    for (const file of files) await offer(file);
  });
  pith.on("session_changed", () => touched.clear());
}

/** Tells the model how the files now differ from the stored system prompt, unless the last notice said the same. */
export function tellChangedSections(pith: Pith, systemPrompt: string): void {
  if (systemPrompt !== pith.prefix.text()) return;
  const [inForce, fresh] = [pith.prefix.sections(), pith.prefix.freshSections()];
  const changes = Object.keys({ ...inForce, ...fresh })
    .filter((name) => inForce[name] !== fresh[name] && !SET_AT_START.includes(name))
    .map((name) => fresh[name] ?? `The "${name}" part no longer applies.`);
  const notices = pith.agent.state.messages.filter((message) => message.role === "custom");
  const told = notices.findLast(({ customType }) => customType === "instructions");
  if (changes.length === 0 && !told) return;
  const text = changes.length
    ? `Parts of your instructions have changed. They now read:\n\n${changes.join("\n\n")}`
    : "Your instructions are again as the system prompt gives them.";
  if (told?.content !== text) void pith.tell(notice("instructions", text, false));
}

/** Any word of a command may be a path. A word that is no path leads to no context file, so guessing is harmless. */
function pathsOf({ reads = [], writes = [], command = "" }: Effects): string[] {
  const words = command.slice(0, MAX_COMMAND_LENGTH).match(/"[^"]*"|'[^']*'|[^\s;&|<>()="']+/g) ?? [];
  return [...reads, ...writes, ...words.slice(0, MAX_WORDS).map((word) => word.replace(/^["']|["']$/g, ""))];
}
