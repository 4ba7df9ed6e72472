// A run's changes as a unified diff.

import { describeChange } from "../../core.ts";
import { capped, isAboutFiles, kindOf, shownPath } from "./describe.ts";
import type { Change, FileState } from "./file-state.ts";
import type { Scope } from "./scope.ts";

const MAX_FILE_BYTES = 2 * 1024 * 1024;
const MAX_SHOWN_BYTES = 1024 * 1024;
const TIME_LIMIT_MS = 3000;

/** Once the diff is too long or has taken too much time, the remaining files are only named. */
export function unifiedDiff(scope: Scope, changes: Change[]): string {
  const deadline = Date.now() + TIME_LIMIT_MS;
  let room = MAX_SHOWN_BYTES;
  const parts = changes.filter(isAboutFiles).map((change) => {
    const { before, after } = change;
    const name = shownPath(scope, change.path);
    const lines: string[] = [];
    if (before.kind === "file" && after.kind === "file" && before.mode !== after.mode) {
      lines.push(`${name}: mode ${before.mode.toString(8)} became ${after.mode.toString(8)}`);
      if (before.hash === after.hash) return lines.join("");
    }
    const patch = room > 0 && Date.now() < deadline ? patchOf(scope, change, name) : undefined;
    room -= patch?.length ?? 0;
    return [...lines, patch ?? `${name}: ${kindOf(change)} (binary, or too much to show)`].join("\n");
  });
  return capped(parts).join("\n");
}

function patchOf(scope: Scope, { before, after }: Change, name: string): string | undefined {
  const [old, now] = [textOf(scope, before), textOf(scope, after)];
  if (old === undefined || now === undefined) return undefined;
  const from = before.kind === "none" ? "/dev/null" : `a/${name}`;
  const to = after.kind === "none" ? "/dev/null" : `b/${name}`;
  return `--- ${from}\n+++ ${to}\n${describeChange(old, now).diff}`;
}

function textOf({ store }: Scope, state: FileState): string | undefined {
  if (state.kind === "link") return `link to ${state.target}\n`;
  if (state.kind === "uncopied") return undefined;
  if (state.kind !== "file") return "";
  const content = store.get(state.hash);
  return content && content.length <= MAX_FILE_BYTES && !content.includes(0) ? content.toString() : undefined;
}
