// Showing components that pith did not write. They read their input as bytes, and are trusted with nothing.

import { CARET, plainText, STYLE } from "../../core.ts";
import type { Terminal } from "./components.ts";
import { type Key, KeyDecoder } from "./keys.ts";

export interface ForeignComponent {
  render(width: number): readonly string[];
  onBytes(bytes: string): void;
}

export function keyOf(bytes: string): Key {
  const decoder = new KeyDecoder();
  return [...decoder.feed(bytes), ...decoder.flush()][0] ?? { name: "" };
}

/** Drops every escape sequence but styles. That includes links, whose text could hide where they lead. */
export function stylesOnly(lines: readonly string[]): string[] {
  const clean = (part: string, index: number): string =>
    index % 2 === 0 ? part.split(CARET).map(plainText).join(CARET) : part.endsWith("m") ? part : "";
  // A style that is left open would run on into pith's own text.
  return lines.map((line) => `${String(line).split(STYLE).map(clean).join("")}\x1b[0m`);
}

/** Shows the dialog until `closed` is aborted or the user forces it shut. It rejects when the handling of a key throws. */
export async function showForeign(terminal: Terminal, dialog: ForeignComponent, closed: AbortSignal): Promise<void> {
  const failed = new AbortController();
  function handleKey({ name, text = "", bytes = "" }: Key): void {
    try {
      // Fast typing comes as one key, and such components expect one character at a time.
      for (const piece of name === "text" ? text : [bytes]) if (!closed.aborted) dialog.onBytes(piece);
    } catch (error) {
      failed.abort(error);
    }
  }
  const render = (width: number): string[] => stylesOnly(dialog.render(width));
  if (!closed.aborted) await terminal.showDialog({ render, handleKey }, AbortSignal.any([closed, failed.signal]));
  failed.signal.throwIfAborted();
}
