// The OAuth tokens of one HTTP server, as its requests need them. sign-in.ts gets the first ones.

import { isObject } from "../../core.ts";
import { type AuthFile, MCP_PREFIX } from "../../shared/oauth/auth-file.ts";
import type { Fields, Tokens } from "../../shared/oauth/tokens.ts";

export class SignInNeeded extends Error {
  /** `challenge` holds the parameters of the server's WWW-Authenticate header. */
  constructor(
    message: string,
    readonly challenge: Fields,
  ) {
    super(message);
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

  /** Read each time, because the user signs in from another process. */
  stored(): Tokens | undefined {
    this.file.reload();
    const stored = this.file.get(this.key);
    return stored?.type === "oauth" ? stored : undefined;
  }

  /** A token that cannot be renewed is sent all the same: the server knows best whether it has expired. */
  async current(): Promise<string | undefined> {
    const stored = this.stored();
    if (!stored || this.file.isFresh(stored)) return stored?.access;
    return ((await this.file.renew(this.key)) ?? stored).access;
  }

  /** Another token than the one that the server has just refused, if there is one to be had. */
  async replace(refused: string): Promise<string | undefined> {
    if (this.file.rejected.has(refused)) return undefined;
    this.file.rejected.add(refused);
    return (await this.file.renew(this.key))?.access;
  }

  /** What to tell the user about a 401 or 403. Scopes that the server asks for are noted for the next sign-in. */
  async refusal({ status, headers }: Response): Promise<Error> {
    const pairs = (headers.get("www-authenticate") ?? "").matchAll(/(\w+) *= *(?:"([^"]*)"|([^\s,]+))/g);
    const challenge: Fields = Object.fromEntries(pairs.map(([, key, quoted, bare]) => [key, quoted ?? bare]));
    const login = `\`pith mcp login ${Bun.$.escape(this.name)}\``;
    if (challenge.error !== "insufficient_scope") {
      const advice = `Run ${login}, or give it a token under "headers" in mcp.json`;
      return new SignInNeeded(`the server refused access (HTTP ${status}). ${advice}`, challenge);
    }
    await this.file.update(({ [this.key]: entry }) => {
      const client = isObject(entry) && entry.client;
      if (isObject(client)) client.scope = joinScopes(String(client.scope ?? ""), challenge.scope);
    });
    return new SignInNeeded(`it needs more access (${challenge.scope}). Run ${login} to grant that`, challenge);
  }
}

export function joinScopes(...scopes: (string | undefined)[]): string {
  return [...new Set(scopes.join(" ").match(/\S+/g))].join(" ");
}
