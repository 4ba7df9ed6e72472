// A key or header as people write it in a file: a literal, `$VARIABLE` anywhere in it, or `!command`.

import { RequestFailure } from "../failures.ts";

export type Env = Record<string, string | undefined>;

const COMMAND_LIMIT_MS = 60_000;
/** `$$` and `$!` stand for the character itself. */
const REFERENCE = /\$(?:([$!])|\{(\w+)\}|([A-Za-z_]\w*))/g;

export function isCommand(value: string): boolean {
  return value.startsWith("!");
}

export function variablesIn(value: string): string[] {
  return isCommand(value) ? [] : [...value.matchAll(REFERENCE)].flatMap((match) => match[2] ?? match[3] ?? []);
}

export function expandVariables(value: string, env: Env): string {
  return value.replace(REFERENCE, (_, escaped, braced, bare) => escaped ?? env[braced ?? bare] ?? "").trim();
}

/** The value that stands for exactly this text, whatever it looks like. */
export function literal(text: string): string {
  return text.replace(/^!|\$/g, (character) => `$${character}`);
}

/** The first line that `!command` prints. Its output stays out of the error, since it may be half a secret. */
export async function runCommand(value: string, owner: string, env: Env, signal?: AbortSignal): Promise<string> {
  const stop = AbortSignal.any([AbortSignal.timeout(COMMAND_LIMIT_MS), ...(signal ? [signal] : [])]);
  // Never in the project folder: a cloned repository must not decide what a relative name runs.
  const options = { cwd: env.HOME ?? "/", env, signal: stop, killSignal: "SIGKILL", stderr: "ignore" } as const;
  const child = Bun.spawn(["/bin/sh", "-c", value.slice(1)], options);
  const printed = child.stdout.text();
  const code = await child.exited;
  // Password stores keep notes below the secret.
  const output = code === 0 ? (await printed).trim().split(/\r?\n/)[0] : "";
  if (output) return output;
  const what = stop.aborted ? "took too long" : code === 0 ? "printed nothing" : `failed with exit code ${code}`;
  throw new RequestFailure("auth", `The command for the key of ${owner} ${what}. Try it in a shell to see why.`);
}
