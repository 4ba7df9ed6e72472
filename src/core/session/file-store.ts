// The store that is a JSONL file. An entry is written before `append` returns, and one process writes at a time.

import { existsSync, mkdirSync, realpathSync } from "node:fs";
import { dirname } from "node:path";
import { AppendLog } from "../io/append-log.ts";
import { type Line, linesFromStart } from "../io/file-lines.ts";
import { tryLock } from "../io/lock.ts";
import { replaceFile } from "../io/replace-file.ts";
import { messageOf, type Warn } from "../io/values.ts";
import { type Entry, type Header, messageIn, QUEUE } from "./entries.ts";
import { damageReporter, entriesIn, isVersion1, readHeader, withFile } from "./file.ts";
import { upgradeVersion1 } from "./parse.ts";
import type { SessionStore } from "./store.ts";

export class SessionInUse extends Error {
  constructor(path: string) {
    super(`${path} is open in another pith.`);
  }
}

export class FileStore implements SessionStore {
  readonly header: Header;
  readonly #log: AppendLog;
  readonly #warn: Warn;
  readonly #onDamage: (line: Line) => void;
  #unlock: (() => void) | undefined;
  /** A new session stays off the disk until it has a message, so that starting and quitting leaves nothing behind. */
  #worthSaving: boolean;
  #failing = false;
  #closed = false;

  /** `fresh` is the header to use if the file is missing or empty. Throws `SessionInUse` when another process has it. */
  constructor(path: string, fresh: Header, warn: Warn = () => {}) {
    this.#warn = warn;
    this.#onDamage = damageReporter(path, warn);
    this.#worthSaving = existsSync(path);
    const stored = this.#worthSaving ? withFile(path, readHeader) : undefined;
    if (this.#worthSaving) this.#lock(realpathSync(path));
    try {
      if (isVersion1(stored)) upgradeInPlace(path);
      this.#log = new AppendLog(path, (created) => this.#lock(created));
    } catch (error) {
      this.#unlock?.();
      throw error;
    }
    this.header = stored ?? fresh;
    if (!stored) this.#log.add(JSON.stringify(fresh));
  }

  get file(): string {
    return this.#log.path;
  }

  append(entry: Entry): void {
    if (this.#closed) return;
    if (this.#log.wasEmptied) {
      this.#warn(`Another program emptied ${this.file}. What it held is lost; pith saves from here on.`);
      this.#log.add(JSON.stringify(this.header));
    }
    this.#log.add(serialize(entry));
    this.#worthSaving ||= messageIn(entry) !== undefined || (entry.type === "custom" && entry.customType === QUEUE);
    if (this.#worthSaving) this.#save();
  }

  newestFirst(hint?: string): Iterable<Entry> {
    return entriesIn(this.#log.linesFromEnd(hint), this.#onDamage);
  }

  close(): void {
    if (this.#closed) return;
    this.#closed = true;
    if (this.#failing) this.#save();
    if (this.#failing) this.#warn(`The end of this session could not be saved to ${this.file}.`);
    this.#log.close();
    this.#unlock?.();
  }

  #save(): void {
    const path = this.file;
    try {
      this.#log.flush();
      if (this.file !== path) this.#warn(`Another file took the place of ${path}. This session is now ${this.file}.`);
      this.#failing = false;
    } catch (error) {
      const advice = "pith keeps the new entries in memory and tries again with each one.";
      if (!this.#failing) this.#warn(`Cannot save the session to ${path} (${messageOf(error)}). ${advice}`);
      this.#failing = true;
    }
  }

  #lock(path: string): void {
    this.#unlock?.();
    mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
    this.#unlock = tryLock(`${path}.lock`);
    if (!this.#unlock) throw new SessionInUse(path);
  }
}

/** A tool's `details` may be no JSON, such as a circle of objects. The result is saved without them. */
function serialize(entry: Entry): string {
  try {
    return JSON.stringify(entry);
  } catch {
    return JSON.stringify(entry, (key, value) => (key === "details" ? undefined : value));
  }
}

/** Entries with parents cannot follow entries without ids. */
function upgradeInPlace(path: string): void {
  const lines = withFile(path, ({ fd, size }) => upgradeVersion1(linesFromStart(fd, size)));
  replaceFile(path, lines.map((line) => line.text).join("\n"));
}
