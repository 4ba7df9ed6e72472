// /login and /logout.

import { defaultModel } from "../../model/choose.ts";
import type { Core } from "../core.ts";
import type { Feature, SlashCommand } from "../feature.ts";

export function signIn(core: Core) {
  async function login(name: string): Promise<void> {
    if (!core.ui.available) throw new Error("/login has questions to ask. Run `pith login` in a terminal.");
    const flows = await import("../../model/auth/sign-in.ts");
    const provider = await flows.signIn(core.models, core.ui, name);
    if (!provider || hasUsableModel(core)) return;
    const model = await defaultModel(core.models, provider);
    if (model) await core.send({ type: "set_model", provider, modelId: model.id });
  }

  async function logout(name: string): Promise<void> {
    const flows = await import("../../model/auth/sign-in.ts");
    await flows.signOut(core.models, core.ui, name);
  }

  const slashCommands: SlashCommand[] = [
    { name: "login", description: "Sign in to a provider, or store its key", run: login },
    { name: "logout", description: "Remove a stored key or sign-in", run: logout },
  ];
  return { commands: {}, slashCommands: () => slashCommands } satisfies Feature;
}

function hasUsableModel({ model, models }: Core): boolean {
  return model !== undefined && !(models.vendor(model.provider) && models.problem(model.provider));
}
