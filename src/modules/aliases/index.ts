// Honours the arguments that models have learned from other agents. Without this module, each is refused by name.

import { fits, isObject, type JsonObject, type Pith, parseLoosely, shellQuote, type Tool } from "../../core.ts";

/** Each of pith's names, and what other agents call it. */
type Names = Record<string, string[]>;

const PATH = ["file_path", "filePath", "filepath", "file", "filename"];
const EDIT: Names = {
  oldText: ["old_string", "oldString", "old_str", "old_text"],
  newText: ["new_string", "newString", "new_str", "new_text"],
  replaceAll: ["replace_all"],
};
const BASH: Names = {
  command: ["cmd"],
  background: ["run_in_background", "is_background"],
  terminal: ["tty"],
  cwd: ["workdir", "working_directory", "dir_path"],
};
/** These say why a call is made, and change nothing in it. They stay in the session, with the call as it was sent. */
const REMARKS = ["description", "explanation", "justification"];
/** As seconds, this would be hours past the most that `bash` allows. */
const SURELY_MILLISECONDS = 10_000;

/** Whether the tool would refuse the value that the call has for this key. */
type Misfit = (key: string) => boolean;

const TRANSLATIONS: Record<string, (args: JsonObject, cwd: string, isMisfit: Misfit) => JsonObject> = {
  read: (args) => withLimit(renamed(args, { path: PATH, offset: ["start_line"] })),
  write: (args) => renamed(args, { path: PATH, content: ["contents", "file_text"] }),
  edit: (args) => withEditList(renamed(args, { path: PATH, ...EDIT })),
  bash(args, cwd, isMisfit) {
    const named = withSeconds(renamed(args, BASH), isMisfit("timeout"));
    return withFolderInCommand(isMisfit("command") ? withCommandLine(named) : named, cwd);
  },
};

export default function aliases(pith: Pith): void {
  for (const [name, translate] of Object.entries(TRANSLATIONS))
    pith.tools.wrap(name, (tool) => translating(tool, (args, isMisfit) => translate(args, pith.place.cwd, isMisfit)));
}

/** Displays and compaction ask for the effects of a call as the model sent it, so those are translated too. */
function translating(tool: Tool, translate: (args: JsonObject, isMisfit: Misfit) => JsonObject): Tool {
  // An extension's tool of the same name may have other arguments, and those are never translated.
  const own = new Set(Object.keys(tool.parameters.properties ?? {}));
  function prepare(args: JsonObject): JsonObject {
    const isRemark = (key: string): boolean => REMARKS.includes(key) && !own.has(key);
    const isMisfit: Misfit = (key) => own.has(key) && !fits(tool.parameters.properties[key], args[key]);
    const translated = translate(Object.fromEntries(Object.entries(args).filter(([key]) => !isRemark(key))), isMisfit);
    const losesOwn = Object.keys(args).some((key) => own.has(key) && !(key in translated));
    return losesOwn ? args : translated;
  }
  return {
    ...tool,
    execute: (...args) => tool.execute(...args),
    prepareArguments: (args) => tool.prepareArguments?.(prepare(args)) ?? prepare(args),
    effects: tool.effects && ((args) => tool.effects?.(prepare(args as JsonObject)) ?? {}),
  };
}

/** An alias that contradicts pith's own name stays, and so the call is refused. */
function renamed(args: JsonObject, names: Names): JsonObject {
  const result = { ...args };
  for (const [name, others] of Object.entries(names)) {
    for (const other of others.filter((one) => one in args)) {
      result[name] ??= args[other];
      if (result[name] === args[other]) delete result[other];
    }
  }
  return result;
}

/** A single edit may stand beside the path, and a `replaceAll` there is for every edit. */
function withEditList(args: JsonObject): JsonObject {
  const { oldText, newText, replaceAll, ...rest } = args;
  const isSingle = oldText !== undefined || newText !== undefined;
  const sent = typeof args.edits === "string" ? parseLoosely(args.edits) : args.edits;
  const edits = [sent ?? { oldText, newText }].flat();
  if ((isSingle && args.edits) || !edits.every(isObject)) return args;
  const shared = replaceAll === undefined ? {} : { replaceAll };
  return { ...rest, edits: edits.map((edit) => ({ ...shared, ...renamed(edit, EDIT) })) };
}

function withLimit(args: JsonObject): JsonObject {
  const { end_line: last, ...rest } = args;
  return typeof last === "number" && !args.limit ? { ...rest, limit: last - Number(args.offset || 1) + 1 } : args;
}

/** A program and its arguments, as a list. Of `bash -lc SCRIPT`, rules and approvals get the script itself. */
function withCommandLine(args: JsonObject): JsonObject {
  const { command } = args;
  if (!Array.isArray(command) || command.length < 2 || command.some((word) => typeof word !== "string")) return args;
  const isScript = command.length === 3 && /^(ba)?sh -l?c$/.test(`${command[0]} ${command[1]}`);
  return { ...args, command: isScript ? command[2] : command.map(asWord).join(" ") };
}

function withSeconds(args: JsonObject, isOutOfRange: boolean): JsonObject {
  const timeout = Number(args.timeout);
  if (timeout >= SURELY_MILLISECONDS && isOutOfRange) return { ...args, timeout: timeout / 1000 };
  const { timeout_ms: ms, ...rest } = args;
  return typeof ms === "number" && args.timeout === undefined ? { ...rest, timeout: ms / 1000 } : args;
}

/** As a part of the command, the folder is also seen by rules, approvals and the user. */
function withFolderInCommand(args: JsonObject, workingFolder: string): JsonObject {
  const { cwd, ...rest } = args;
  if (typeof cwd !== "string" || typeof args.command !== "string") return args;
  if (["", ".", workingFolder].includes(cwd)) return rest;
  const [, home = "", path = ""] = /^(~(?:\/|$))?(.*)/s.exec(cwd) ?? [];
  // Without "./", `cd` would take a name for an option, or look for it along CDPATH.
  const folder = (home || (/^\.{0,2}\//.test(path) ? "" : "./")) + (path && asWord(path));
  return { ...rest, command: `cd ${folder} || exit; ${args.command}` };
}

function asWord(text: string): string {
  return /^[\w./-]+$/.test(text) ? text : shellQuote(text);
}
