// Opens sessions for the orchestrator: new ones, stored ones and copies. What the user should know goes out as a notice.

import { existsSync, realpathSync, rmSync } from "node:fs";
import { join } from "node:path";
import { codeOf } from "../../../io/errors.ts";
import { type Header, newHeader } from "../../../session/entries.ts";
import { copySession, readSnapshot } from "../../../session/file.ts";
import { FileStore, SessionInUse } from "../../../session/file-store.ts";
import { SessionFolder } from "../../../session/folder.ts";
import { settleInterruptedWork, takeUnsent } from "../../../session/recover.ts";
import { Session } from "../../../session/session.ts";
import { MemoryStore } from "../../../session/store.ts";
import type { Core } from "../../core.ts";

const READ_ONLY = ["EACCES", "EPERM", "EROFS"];

export class SessionFiles {
  readonly folder: SessionFolder;
  readonly #core: Core;

  constructor(core: Core) {
    this.#core = core;
    this.folder = new SessionFolder(join(core.options.home, "sessions"), core.options.cwd);
  }

  /** The session that the options name. */
  first(): Session {
    const { options, ui } = this.#core;
    if (options.fork !== undefined) return this.#settled(this.#copy(this.folder.stored(options.fork)));
    if (options.session !== undefined) return this.resume(this.folder.locate(options.session));
    if (!options.continue) return this.create();
    const latest = this.folder.latest();
    if (!latest) ui.notify("This folder has no session to continue, so this is a new one.");
    return latest ? this.resume(latest) : this.create();
  }

  create(parentSession?: string): Session {
    const header = newHeader(this.#core.options.cwd, parentSession);
    if (this.#core.options.noSession) return new Session(new MemoryStore(header));
    return this.#open(this.folder.pathFor(header), header);
  }

  /** A path that does not exist is a new session. One that cannot be written to here goes on as a fork. */
  resume(path: string): Session {
    if (this.#core.options.noSession) return this.#settled(this.#copy(path));
    try {
      return this.#settled(this.#open(path, newHeader(this.#core.options.cwd)));
    } catch (error) {
      if (!(error instanceof SessionInUse) && !READ_ONLY.includes(codeOf(error) ?? "")) throw error;
      const fork = this.#copy(path);
      const why = error instanceof SessionInUse ? error.message : `${path} cannot be written to.`;
      this.#warn(`${why} Going on in a fork, ${fork.header.id}.`);
      // Calls that are open in a live session were not interrupted there, but they never finish here.
      settleInterruptedWork(fork);
      return fork;
    }
  }

  isCurrent(path: string): boolean {
    const { file } = this.#core.session;
    return file !== undefined && existsSync(file) && realpathSync(file) === realpathSync(path);
  }

  /** Opening it first proves that it is a session, and that no other process has it. */
  delete(path: string): void {
    if (this.isCurrent(path)) throw new Error("That is the open session. Start a new one first, then delete it.");
    const store = new FileStore(path, newHeader(""));
    try {
      rmSync(path);
    } finally {
      store.close();
    }
  }

  readonly #warn = (message: string): void => this.#core.ui.notify(message, "warning");

  #open(path: string, fresh: Header): Session {
    return new Session(new FileStore(path, fresh, this.#warn));
  }

  #copy(source: string): Session {
    if (this.#core.options.noSession) return new Session(readSnapshot(source, this.#warn));
    const header = newHeader(this.#core.options.cwd, source);
    copySession(source, this.folder.pathFor(header), header);
    return this.#open(this.folder.pathFor(header), header);
  }

  #settled(session: Session): Session {
    const { options, ui } = this.#core;
    const { cwd } = session.header;
    if (cwd && cwd !== options.cwd) ui.notify(`This session began in ${cwd}, and goes on in ${options.cwd}.`);
    const interrupted = settleInterruptedWork(session);
    if (interrupted) this.#warn(interrupted);
    const unsent = takeUnsent(session).join("\n\n");
    if (unsent) this.#warn(`This was queued and never sent:\n${unsent}`);
    if (unsent && ui.available) ui.show({ method: "set_editor_text", text: unsent });
    return session;
  }
}
