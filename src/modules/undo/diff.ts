// Changes as a unified diff, with its secrets masked.

import { isUtf8 } from "node:buffer";
import { describeChange } from "../../core.ts";
import { fileChanges, kindOf, shownPath } from "./describe.ts";
import { statsAt } from "./disk.ts";
import { type Change, type FileState, hashOf, isVersion, smallContent } from "./file-state.ts";
import type { Scope } from "./scope.ts";

const MAX_SHOWN_BYTES = 4 * 1024 * 1024;
const TIME_LIMIT_MS = 3000;
const CONTROLS_IN_TEXT = Buffer.from("\t\n\r\f\x1b");
const [SAMPLE_BYTES, MAX_ODD_SHARE] = [8000, 0.2];

/** Once the diff is too long or has taken too much time, the remaining files are only named. */
export function unifiedDiff(scope: Scope, changes: Change[], isWanted: (path: string) => boolean): string {
  const deadline = Date.now() + TIME_LIMIT_MS;
  let room = MAX_SHOWN_BYTES;
  const parts = fileChanges(changes)
    .filter(({ path }) => isWanted(path))
    .map((change) => {
      const { before, after } = change;
      const name = shownPath(scope, change.path);
      if (after.kind === "uncopied") return `${name}: ${kindOf(change)} (${after.why})`;
      const lines: string[] = [];
      if (before.kind === "file" && after.kind === "file" && before.mode !== after.mode) {
        lines.push(`${name}: mode ${before.mode.toString(8)} became ${after.mode.toString(8)}`);
        if (before.id === after.id) return lines.join("");
      }
      const patch = room > 0 && Date.now() < deadline ? patchOf(scope, change, name) : undefined;
      room -= patch?.length ?? 0;
      return [...lines, patch ?? `${name}: ${kindOf(change)} (binary, or too much to show)`].join("\n");
    });
  return scope.mask(parts.join("\n"));
}

function patchOf(scope: Scope, { path, before, after }: Change, name: string): string | undefined {
  const [old, now] = [textOf(scope, path, before), textOf(scope, path, after)];
  if (old === undefined || now === undefined) return undefined;
  // Without a tab after it, `patch` ends a name at its first space.
  const ended = name.includes(" ") ? `${name}\t` : name;
  const from = before.kind === "none" ? "/dev/null" : `a/${ended}`;
  const to = after.kind === "none" ? "/dev/null" : `b/${ended}`;
  // A hunk may hold only the middle of a private key, which no mask would know. So each side is masked whole.
  return `--- ${from}\n+++ ${to}\n${describeChange(scope.mask(old), scope.mask(now)).diff}`;
}

function textOf({ store }: Scope, path: string, state: FileState): string | undefined {
  if (state.kind === "link") return `link to ${state.target}\n`;
  if (state.kind === "uncopied" || (state.kind === "file" && isVersion(state.id))) return undefined;
  if (state.kind !== "file") return "";
  const stats = statsAt(path);
  const content = store.get(state.id) ?? (stats && smallContent(path, stats));
  return content && hashOf(content) === state.id && !isBinary(content) ? content.toString() : undefined;
}

/** Text in an old encoding, such as Latin-1, is not valid UTF-8 either, but few of its bytes are odd. */
function isBinary(content: Buffer): boolean {
  const isUtf = isUtf8(content);
  const isOdd = (byte: number): boolean => (byte < 0x20 ? !CONTROLS_IN_TEXT.includes(byte) : byte >= 0x7f && !isUtf);
  const sample = content.subarray(0, SAMPLE_BYTES);
  return content.includes(0) || sample.filter(isOdd).length > sample.length * MAX_ODD_SHARE;
}
