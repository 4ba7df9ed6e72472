// Styles use only the terminal's own palette and never set a background, so they suit dark and light themes alike.
// They are always on: under NO_COLOR the renderer drops the colours and keeps bold, dim and the like.

import picocolors from "picocolors";

export type Style = (text: string) => string;

export const { bold, dim, italic, underline, inverse, strikethrough, red, green, yellow, blue, magenta, cyan } =
  picocolors.createColors(true);

/** The one colouring of a diff, for tool results, approvals, /diff, code blocks and exports. */
export const DIFF_STYLES = { heading: bold, hunk: cyan, added: green, removed: red, context: String };

export function diffLineKind(line: string): keyof typeof DIFF_STYLES {
  if (/^(?:\+\+\+ |--- |diff )/.test(line)) return "heading";
  return ({ "+": "added", "-": "removed", "@": "hunk" } as const)[line.charAt(0)] ?? "context";
}
