// The sandbox in words: for `pith doctor`, and for a model whose command it may have stopped.

import { existsSync } from "node:fs";
import { isWhollyWritable } from "./landlock.ts";
import { accessTo, type Policy } from "./policy.ts";

/** What each version of Landlock added that pith uses. */
const LANDLOCK_GAPS: [sinceAbi: number, gap: string][] = [
  [2, "moving a file between folders always fails"],
  [3, "truncating files is not restricted"],
  [6, "signals and abstract sockets are not restricted"],
  [9, "local sockets, such as Docker's, are not restricted"],
];

const DENIED = /permission denied|operation not permitted|read-only file system|\bEACCES\b|\bEPERM\b/i;
/** When a command succeeded, the words alone prove little: it may have printed source code. */
const DENIED_AT_LINE_END = /: (Permission denied|Operation not permitted)$/m;
const NO_NETWORK = /resolve|name resolution|could(n't| not) connect|failed to connect|unreachable|ENOTFOUND|EAI_AGAIN/i;

/** What this machine offers, as one line. */
export async function describeSandbox(): Promise<{ available: boolean; text: string }> {
  if (process.platform === "darwin" && existsSync("/usr/bin/sandbox-exec")) {
    return { available: true, text: "Seatbelt (pith's profile is untried on macOS)" };
  }
  const abi = process.platform === "linux" ? await landlockAbi() : 0;
  if (abi < 1) return { available: false, text: "none, so each command needs approval or --sandbox off" };
  const gaps = LANDLOCK_GAPS.filter(([since]) => abi < since).map(([, gap]) => gap);
  return { available: true, text: `Landlock ABI ${abi}${gaps.length > 0 ? `; ${gaps.join("; ")}` : ""}` };
}

/** A warning for a project that the sandbox cannot simply open. */
export function projectLimit(policy: Policy): string | undefined {
  const { mode, project } = policy;
  if (mode === "off" || mode === "read-only" || isWhollyWritable(policy, project)) return undefined;
  if (accessTo(policy, project) !== "write") {
    return `${project} is too wide or too private to be a project, so changes there need approval. Start pith in a project's folder.`;
  }
  if (process.platform !== "linux") return undefined;
  return `${project} holds credentials or PITH_HOME, so commands cannot add files directly in it. Move them elsewhere.`;
}

/** The kernel does not say when it denied something, so this goes by the command's output. */
export function denialNote(policy: Policy, output: string, failed: boolean): string | undefined {
  const offline = !policy.network && failed && NO_NETWORK.test(output);
  if (!offline && !(failed ? DENIED : DENIED_AT_LINE_END).test(output)) return undefined;
  const project = policy.paths.get(policy.project) === "write" ? `${policy.project}, ` : "";
  const isTmpClosed = process.platform === "linux" && !isWhollyWritable(policy, "/tmp");
  return (
    `[The sandbox (${policy.mode}) may be the cause: commands can write only in ${project}$TMPDIR and package caches, ` +
    `and cannot read credentials or use sudo${policy.network ? "" : " or the network"}. ` +
    (isTmpClosed ? "Nothing can be created directly in /tmp here: use $TMPDIR. " : "") +
    "If the task needs more, run this command again with unsandboxed: true, and the user will be asked.]"
  );
}

async function landlockAbi(): Promise<number> {
  const { dlopen } = await import("bun:ffi");
  const libc = dlopen("libc.so.6", { syscall: { args: ["i64", "i64", "i64", "i64"], returns: "i32" } });
  const [CREATE_RULESET, ASK_VERSION] = [444, 1];
  return libc.symbols.syscall(CREATE_RULESET, 0, 0, ASK_VERSION);
}
