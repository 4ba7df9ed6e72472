// Styles use only the terminal's own palette and never set a background, so they suit dark and light themes alike.
// They are always on: under NO_COLOR the renderer drops the colours and keeps bold, dim and the like.

export type Style = (text: string) => string;

// Unless it finds this flag, picocolors looks at `process.stdout` as it loads, and that loads all of Node's streams.
process.argv.push("--color");
const colors: typeof import("picocolors") = require("picocolors").createColors(true);
process.argv.pop();

export const { dim, italic, underline, inverse, strikethrough, red, green, yellow, magenta, cyan } = colors;
/**
 * For words that must be read. Cyan and yellow are too pale on white in many palettes, so they are kept for marks, and
 * plain blue is too dark on black.
 */
export const blue = colors.blueBright;

const GREEN_YELLOW_OR_CYAN = /\x1b\[3[236]m.*?\x1b\[39m/g;

/** Many terminals draw bold text in the bright variant of its colour, and these three then vanish on white. */
export const bold: Style = (text) => colors.bold(text).replace(GREEN_YELLOW_OR_CYAN, "\x1b[22m$&\x1b[1m");

/** The one colouring of a diff, for tool results, approvals, /diff, code blocks and exports. */
export const DIFF_STYLES = { heading: bold, hunk: blue, added: green, removed: red, context: String };

export function diffLineKind(line: string): keyof typeof DIFF_STYLES {
  if (/^(?:\+\+\+ |--- |diff )/.test(line)) return "heading";
  return ({ "+": "added", "-": "removed", "@": "hunk" } as const)[line.charAt(0)] ?? "context";
}
