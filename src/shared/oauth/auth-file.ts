// auth.json, which holds the providers' keys and tokens and those of MCP servers, and keeps the tokens fresh.

import { chmodSync, existsSync } from "node:fs";
import { join } from "node:path";
import { isObject, type JsonObject, readConfig } from "../../core.ts";
import { updateConfig } from "../json-edit.ts";
import type { OAuthClient, Tokens } from "./tokens.ts";

export type Credential = { type: "api_key"; key: string } | Tokens;

/** The entry of an MCP server is named by this and its URL. */
export const MCP_PREFIX = "mcp:";
const REFRESH_AHEAD_MS = 60_000;

export class AuthFile {
  readonly path: string;
  /** Access tokens that a server has refused, however fresh they look. */
  readonly rejected = new Set<string>();
  #stored: JsonObject | undefined;
  #updates: Promise<unknown> = Promise.resolve();

  constructor(home: string) {
    this.path = join(home, "auth.json");
  }

  names(): string[] {
    return Object.keys(this.#read());
  }

  get(name: string): Credential | undefined {
    return credentialIn(this.#read(), name);
  }

  /** As the file has them now, because another pith may have signed in or renewed them. */
  tokens(name: string): Tokens | undefined {
    this.reload();
    const stored = this.get(name);
    return stored?.type === "oauth" ? stored : undefined;
  }

  reload(): void {
    this.#stored = undefined;
  }

  /** Undefined removes the entry. */
  save(name: string, credential: Credential | undefined): Promise<void> {
    return this.update((file) => Object.assign(file, { [name]: credential }));
  }

  async update(change: (file: JsonObject) => unknown): Promise<void> {
    // A file that was made by hand may be readable by others, and a rewrite keeps its mode.
    if (existsSync(this.path)) chmodSync(this.path, 0o600);
    const update = updateConfig(this.path, change).finally(() => this.reload());
    this.#updates = Promise.allSettled([this.#updates, update]);
    await update;
  }

  /** pith waits for this before it exits, because a renewal that is cut short loses the new refresh token. */
  async idle(): Promise<void> {
    await this.#updates;
  }

  isFresh({ access, expires = Infinity }: Tokens): boolean {
    return expires > Date.now() + REFRESH_AHEAD_MS && !this.rejected.has(access);
  }

  /**
   * A refresh token may work only once, so renewal happens under the file's lock, unless another pith was first.
   * Undefined means that the user must sign in again.
   */
  async renew(name: string, declared?: OAuthClient): Promise<Tokens | undefined> {
    let fresh: Tokens | undefined;
    await this.update(async (file) => {
      const stored = credentialIn(file, name);
      if (stored?.type !== "oauth") return;
      fresh = this.isFresh(stored) ? stored : await (await import("./tokens.ts")).renew(declared, stored);
      file[name] = fresh ?? stored;
    });
    return fresh;
  }

  #read(): JsonObject {
    this.#stored ??= readConfig(this.path);
    return this.#stored;
  }
}

function credentialIn(file: JsonObject, name: string): Credential | undefined {
  const entry = Object.hasOwn(file, name) ? file[name] : undefined;
  const key = isObject(entry) ? entry.key : entry;
  if (typeof key === "string") return { type: "api_key", key };
  if (isObject(entry) && typeof entry.access === "string") return { ...entry, type: "oauth" } as Tokens;
}
