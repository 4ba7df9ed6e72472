// The sandbox in words: its limits for the user, and what it denied for the model.

import { existsSync } from "node:fs";
import type { Pith } from "../../core.ts";
import { NEEDLESS_WRITE } from "./known-paths.ts";
import { isWhollyWritable } from "./landlock.ts";
import { accessTo, type Policy } from "./policy.ts";

interface Outcome {
  command: string;
  output: string;
  hasFailed: boolean;
  isWatched: boolean;
}

const [MAX_KEPT, MAX_TOLD] = [200, 5];
const DENIED = /permission denied|operation not permitted|read-only file system|\bEACCES\b|\bEPERM\b/i;
/** When a command succeeded, the words alone prove little: it may have printed source code. */
const DENIED_AT_LINE_END = /: (Permission denied|Operation not permitted)$/m;
const DIRECTLY_IN_TMP = /(?<![\w/])\/tmp\/[^/\s]+(\s|$)/;
const NO_NETWORK = /resolve|name resolution|could(n't| not) connect|failed to connect|unreachable|ENOTFOUND|EAI_AGAIN/i;

/** Warnings about folders that the sandbox cannot simply open. */
export function limitsOf(policy: Policy): string[] {
  const { mode, project, folders } = policy;
  if (mode !== "workspace" && mode !== "offline") return [];
  if (accessTo(policy, project) !== "write") {
    return [
      `${project} is too wide or too private to be a project, so changes there need approval. Start pith in a project's folder.`,
    ];
  }
  const partial = process.platform === "linux" ? folders.filter((folder) => !isWhollyWritable(policy, folder)) : [];
  return partial.map(
    (folder) =>
      `${folder} holds credentials, PITH_HOME or files that a rule denies, so commands cannot add files directly in it. Move those elsewhere.`,
  );
}

export class Denials {
  /** From what was denied to the pid of the command. */
  readonly #observed = new Map<string, number>();
  readonly #ignored = new Set<number>();

  add(what: string, command: number): void {
    if (this.#observed.size < MAX_KEPT && !this.#ignored.has(command)) this.#observed.set(what, command);
  }

  /** For a command that pith runs for itself. */
  ignore(command: number): void {
    this.#ignored.add(command);
    for (const [what, by] of this.#observed) if (by === command) this.#observed.delete(what);
  }

  /** A note on what was denied since the last note. Without the watcher it can go only by the command's output. */
  explain({ ui, place }: Pith, policy: Policy, outcome: Outcome): string | undefined {
    const { command, output, hasFailed, isWatched } = outcome;
    const isNeedless = (what: string): boolean => NEEDLESS_WRITE.test(what) || /^(using|connecting) /.test(what);
    const denied = [...this.#observed.keys()].filter((what) => !isNeedless(what));
    if (hasFailed) denied.push(...[...this.#observed.keys()].filter(isNeedless));
    this.#observed.clear();
    const looksDenied = (hasFailed ? DENIED : DENIED_AT_LINE_END).test(output);
    if (hasFailed || looksDenied) denied.push(...closedPathsIn(`${command}\n${output}`, policy, place.userHome));
    if (hasFailed && /(^|[\s;&|(])sudo\s/.test(command)) denied.push("sudo");

    const looksOffline = policy.network === "none" && hasFailed && NO_NETWORK.test(output);
    if (denied.length === 0 && (isWatched || !(looksDenied || looksOffline))) return undefined;
    const more = denied.length > MAX_TOLD ? `; and ${denied.length - MAX_TOLD} more` : "";
    const folders = policy.folders.filter(
      (folder) => accessTo(policy, folder) === "write" && !folder.endsWith("/.git"),
    );
    const isTmpClosed =
      process.platform === "linux" &&
      !isWhollyWritable(policy, "/tmp") &&
      DIRECTLY_IN_TMP.test(`${denied.join(" ")} ${output}`);
    return [
      `[The sandbox (${policy.mode}) ${denied.length > 0 ? `denied ${denied.slice(0, MAX_TOLD).join("; ")}${more}` : "may be the cause"}.`,
      `Commands can write only in ${[...folders, "$TMPDIR"].join(", ")} and package caches,`,
      `and cannot read credentials or use sudo${policy.network === "none" ? " or the network" : ""}.`,
      ...(isTmpClosed ? ["Nothing can be created directly in /tmp here: use $TMPDIR."] : []),
      `If the task needs more, ${wayOut(policy, ui.available)}.]`,
    ].join(" ");
  }
}

function wayOut({ mode }: Policy, canAsk: boolean): string {
  if (mode === "plan") return "put that in the plan";
  if (canAsk) return "run this command again with unsandboxed: true, and the user will be asked";
  return "say so: the user can pass --add-dir, or allow unsandboxed: true by a rule";
}

/** Reads are not trapped, so this finds the closed files that a command or its output names. */
function closedPathsIn(text: string, policy: Policy, userHome: string): string[] {
  const words = text.replace(/(~|\$HOME|\$\{HOME\})"?(?=\/)/g, () => userHome).match(/\/[^\s'"`‘’:;,)]+/g) ?? [];
  const closed = [...new Set(words)].filter((path) => accessTo(policy, path) === "none" && existsSync(path));
  return closed.map((path) => `reading ${path}`);
}
