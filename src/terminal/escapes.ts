// The only escape sequences that a line may hold: SGR styles and OSC 8 links.

export const STYLE = /(\x1b\[[\d;]*m|\x1b\]8;;[!-~]*\x1b\\)/;
export const RESET = "\x1b[0m";
export const LINK_END = "\x1b]8;;\x1b\\";

export function link(text: string, url: string): string {
  return `\x1b]8;;${url.toWellFormed().replace(/[^!-~]+/g, encodeURIComponent)}\x1b\\${text}${LINK_END}`;
}
