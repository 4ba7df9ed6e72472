// Opens sessions: the one that the options name, a new one, or a stored one.

import { join } from "node:path";
import { codeOf } from "../io/values.ts";
import { type Header, newHeader } from "../session/entries.ts";
import { copySession, readSnapshot } from "../session/file.ts";
import { FileStore, SessionInUse } from "../session/file-store.ts";
import { SessionFolder } from "../session/folder.ts";
import { Session } from "../session/session.ts";
import { MemoryStore, type SessionStore } from "../session/store.ts";
import type { Runtime } from "./runtime.ts";

const READ_ONLY = ["EACCES", "EPERM", "EROFS"];

export class Sessions {
  readonly folder: SessionFolder;

  constructor(private readonly pith: Runtime) {
    this.folder = new SessionFolder(join(pith.place.home, "sessions"), pith.place.cwd);
  }

  /** The session that the options name. */
  async first(): Promise<Session> {
    const { options, ui } = this.pith;
    if (options.fork !== undefined) return this.#announce(this.#copy(this.folder.stored(options.fork)));
    if (options.session !== undefined) return this.resume(this.folder.locate(options.session));
    const latest = options.continue && this.folder.latest();
    if (options.continue && !latest) ui.notify("This folder has no session to continue, so this is a new one.");
    return latest ? this.resume(latest) : this.create();
  }

  create(parentSession?: string): Session {
    const header = newHeader(this.pith.place.cwd, parentSession);
    if (this.pith.options.noSession) return this.#over(new MemoryStore(header));
    return this.#open(this.folder.pathFor(header), header);
  }

  /** A path that does not exist is a new session. One that cannot be written to here goes on as a fork. */
  resume(path: string): Promise<Session> {
    try {
      const { noSession, cwd } = this.pith.options;
      return this.#announce(noSession ? this.#copy(path) : this.#open(path, newHeader(cwd)));
    } catch (error) {
      if (!(error instanceof SessionInUse) && !READ_ONLY.includes(codeOf(error) ?? "")) throw error;
      const fork = this.#copy(path);
      const why = error instanceof SessionInUse ? error.message : `${path} cannot be written to.`;
      this.pith.ui.warn(`${why} Going on in a fork, ${fork.header.id}.`);
      return this.#announce(fork, true);
    }
  }

  #open(path: string, fresh: Header): Session {
    return this.#over(new FileStore(path, fresh, this.pith.ui.warn));
  }

  #over(store: SessionStore): Session {
    return new Session(this.pith.registered.stores.entries.reduce((inner, { item: wrap }) => wrap(inner), store));
  }

  #copy(source: string): Session {
    if (this.pith.options.noSession) return this.#over(readSnapshot(source, this.pith.ui.warn));
    const header = newHeader(this.pith.place.cwd, source);
    copySession(source, this.folder.pathFor(header), header);
    return this.#open(this.folder.pathFor(header), header);
  }

  async #announce(session: Session, isCopy = false): Promise<Session> {
    return (await this.pith.fire("session_opened", { session, isCopy })).session;
  }
}
