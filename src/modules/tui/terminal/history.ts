// Earlier prompts, one JSON string a line in an owner-only file. It is read on first use, so startup pays nothing.
// History is a convenience: a file that cannot be read or written only means that it lasts for this run.

import { appendFileSync, mkdirSync, statSync } from "node:fs";
import { dirname } from "node:path";
import { orUndefined, parseJson, readText, replaceFile } from "../../../core.ts";

const MAX_FILE_BYTES = 2_000_000;
const MAX_SAVED_LENGTH = 100_000;

export class History {
  #saved: unknown[] | undefined;
  readonly #added: string[] = [];
  #browsing: { entries: string[]; index: number } | undefined;

  constructor(private readonly path?: string) {}

  /** Newest first, each once. */
  get entries(): string[] {
    this.#saved ??= this.#lines().map(parseJson);
    return [...new Set([...this.#saved, ...this.#added].reverse())].filter((entry) => typeof entry === "string");
  }

  /** The file gets the text through `mask`. */
  add(text: string, mask: (text: string) => string = String): void {
    this.#browsing = undefined;
    this.#added.push(text);
    if (!this.path || text.length > MAX_SAVED_LENGTH) return;
    try {
      mkdirSync(dirname(this.path), { recursive: true, mode: 0o700 });
      appendFileSync(this.path, `${JSON.stringify(mask(text))}\n`, { mode: 0o600 });
      const lines = statSync(this.path).size > MAX_FILE_BYTES ? this.#lines() : [];
      if (lines.length > 0) replaceFile(this.path, lines.slice(lines.length / 2).join("\n"));
    } catch {}
  }

  /** The entry one step older (1) or newer (-1). `current` is kept in its place, so no draft or edit is lost. */
  step(direction: 1 | -1, current: string): string | undefined {
    this.#browsing ??= { entries: [current, ...this.entries], index: 0 };
    const { entries, index } = this.#browsing;
    entries[index] = current;
    const entry = entries[index + direction];
    if (entry !== undefined) this.#browsing.index += direction;
    return entry;
  }

  #lines(): string[] {
    return orUndefined(() => (this.path ? readText(this.path, { lenient: true }) : undefined))?.split("\n") ?? [];
  }
}
