// How a module tells the mask about secrets that it holds. Without the secrets module nothing hears this.

/** A file that shows which secrets to set and holds none, such as `.env.example`. */
export const TEMPLATE =
  /(\.|env[_-])(example|sample|template|dist|defaults)(\.(?!local$)\w+)?$|(example|sample)\.env$/i;

export interface FoundSecrets {
  /** Variables, headers or fields. Those count that have a secret's name or shape, so `NODE_ENV` may be among them. */
  values: Record<string, string | undefined>;
}

declare module "../core/app/hooks.ts" {
  interface Hooks {
    secrets_found: FoundSecrets;
  }
}
