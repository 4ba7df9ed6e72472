// Styles use only the terminal's own palette and never set a background, so they suit dark and light themes alike.
// They are always on: under NO_COLOR the renderer drops the colours and keeps bold, dim and the like.

import picocolors from "picocolors";

export type Style = (text: string) => string;

export const { bold, dim, italic, underline, inverse, strikethrough, red, green, yellow, blue, magenta, cyan } =
  picocolors.createColors(true);

export const RESET = "\x1b[0m";
export const LINK_END = "\x1b]8;;\x1b\\";

/** The only escape sequences that a line may hold: SGR styles and OSC 8 links. */
export const STYLE = /(\x1b\[[\d;]*m|\x1b\]8;;[!-~]*\x1b\\)/;

export function link(text: string, url: string): string {
  return `\x1b]8;;${url.toWellFormed().replace(/[^!-~]+/g, encodeURIComponent)}\x1b\\${text}${LINK_END}`;
}
