// The OAuth tokens of one HTTP server, as its requests need them. sign-in.ts gets the first ones.

import { isObject } from "../../core.ts";
import { type AuthFile, MCP_PREFIX } from "../../shared/oauth/auth-file.ts";
import type { Fields, Tokens } from "../../shared/oauth/tokens.ts";

/** A 401 or 403. */
export class AccessRefused extends Error {
  /** The parameters of the server's WWW-Authenticate header. */
  readonly challenge: Fields;

  constructor({ status, headers }: Response) {
    super(`the server refused access (HTTP ${status}). Check the token under "headers" in mcp.json`);
    const pairs = (headers.get("www-authenticate") ?? "").matchAll(/(\w+) *= *(?:"([^"]*)"|([^\s,]+))/g);
    this.challenge = Object.fromEntries(pairs.map(([, key, quoted, bare]) => [key, quoted ?? bare]));
  }
}

export class ServerTokens {
  /** Tokens are filed under the URL, so a project's server cannot get another's by taking its name. */
  readonly key: string;

  constructor(
    readonly file: AuthFile,
    private readonly name: string,
    url: string,
  ) {
    this.key = MCP_PREFIX + new URL(url).href;
  }

  stored(): Tokens | undefined {
    return this.file.tokens(this.key);
  }

  /** A token that cannot be renewed is sent all the same: the server knows best whether it has expired. */
  async current(): Promise<string | undefined> {
    const stored = this.stored();
    if (!stored || this.file.isFresh(stored)) return stored?.access;
    return ((await this.file.renew(this.key)) ?? stored).access;
  }

  /** Another token than the one that the server has just refused, if there is one to be had. */
  async replace(refused: string): Promise<string | undefined> {
    this.file.rejected.add(refused);
    return (await this.file.renew(this.key))?.access;
  }

  /** Says that a sign-in is the way out. Scopes that the server asks for are noted for that sign-in. */
  async explain(refusal: AccessRefused): Promise<void> {
    const { error, scope } = refusal.challenge;
    const name = /^[\w.-]+$/.test(this.name) ? this.name : JSON.stringify(this.name);
    const login = `\`pith mcp login ${name}\``;
    refusal.message = `it wants a sign-in. Run ${login}, or give it a token under "headers" in mcp.json`;
    if (error !== "insufficient_scope") return;
    refusal.message = `it needs more access (${scope}). Run ${login} to grant that`;
    await this.file.update(({ [this.key]: entry }) => {
      const client = isObject(entry) && entry.client;
      if (isObject(client)) client.scope = joinScopes(String(client.scope ?? ""), scope);
    });
  }
}

export function joinScopes(...scopes: (string | undefined)[]): string {
  return [...new Set(scopes.join(" ").match(/\S+/g))].join(" ");
}
