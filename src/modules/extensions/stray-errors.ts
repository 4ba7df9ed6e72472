// An extension's timer or forgotten promise can fail outside any handler. That must name it, and not end pith.

import type { EventEmitter } from "node:events";
import { existsSync, realpathSync } from "node:fs";
import { type Dispose, messageOf, writeErr } from "../../core.ts";
import { lacking } from "../../shared/extension-checks.ts";

const FAILURES = ["uncaughtException", "unhandledRejection"];
/** How a stack names pith's files: run from source, embedded as bytecode, or compiled to machine code. */
const OWN_CODE = [import.meta.dir.replace(/modules\/extensions$/, ""), "/$bunfs/", "at ./", "(./"];
/** The runtime's words for the call of a member that is not there, on the API or a context under their usual names. */
const MISSING_MEMBER = /^(?:pi|ctx|tui)\.[\w.]+(?= is not a function)/;
const isOwn = (frames: string): boolean => OWN_CODE.some((place) => frames.includes(place));

/** pith's own failures still reach the listeners that were there. Returns the functions that put those back. */
export function catchStrayErrors(paths: () => string[], report: (path: string, error: string) => void): Dispose[] {
  const emitter: EventEmitter = process;
  return FAILURES.map((name) => {
    const others = emitter.listeners(name) as ((error: unknown) => void)[];
    const listener = (error: unknown): void => {
      const culprit = blame(error, paths());
      if (culprit) report(culprit, messageOf(error));
      else for (const other of others.length > 0 ? others : [crash]) other(error);
    };
    emitter.removeAllListeners(name).on(name, listener);
    return () => {
      emitter.off(name, listener);
      for (const other of others) emitter.on(name, other);
    };
  });
}

/** The error's message, with the line of the extension that it came from. */
export function describeError(error: unknown): string {
  const frames = stackOf(error).match(/(?<=^\s+at (.* \()?)\/.*?:\d+/gm) ?? [];
  const place = frames.find((frame) => !isOwn(frame));
  const [missing] = MISSING_MEMBER.exec(messageOf(error)) ?? [];
  const message = messageOf(missing ? lacking(missing) : error);
  return place ? `${message} (${place})` : message;
}

function stackOf(error: unknown): string {
  return (error instanceof Error && error.stack) || "";
}

function blame(error: unknown, paths: string[]): string | undefined {
  const stack = stackOf(error);
  const codeOf = (path: string): string => (existsSync(path) ? realpathSync(path) : path).replace(/index\.\w+$/, "");
  const named = paths.find((path) => stack.includes(codeOf(path)));
  // A failed connection or file operation has no frames at all, so it may be any extension's.
  return named ?? (isOwn(stack) ? undefined : paths.join(" or "));
}

function crash(error: unknown): void {
  writeErr(`${Bun.inspect(error)}\n`);
  process.exit(1);
}
