// How a module tells the mask about secrets that it holds. Without the secrets module nothing hears this.

import type { Pith } from "../core.ts";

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
    words_typed: { text: string };
  }
}

/** For what the user tells the model outside a prompt. As in a prompt, a secret becomes a mask that the model can use. */
export async function maskTyped(pith: Pith, text: string): Promise<string> {
  return (await pith.fire("words_typed", { text })).text;
}
