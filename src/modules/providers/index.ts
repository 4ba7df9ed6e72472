// The vendors and their protocols, local servers, stored keys and signing in.

import type { Pith } from "../../core.ts";
import { trustedEnv } from "../../shared/trusted-env.ts";
import { watchWindow } from "./local/window.ts";
import { AllModels } from "./models.ts";

export default function providers(pith: Pith): void {
  const models = new AllModels(pith.options);
  pith.registerModels("providers", models);
  watchWindow(pith, models);
  pith.on("model_select", ({ model }) => {
    const warning = models.servers.get(model.provider)?.warning;
    if (warning) pith.ui.warn(warning);
  });
  // A refresh token may work only once, so a renewal that is under way must be saved.
  pith.on("close", () => models.keys.file.idle());

  async function login(name: string): Promise<void> {
    if (!pith.ui.available) throw new Error("/login has questions to ask. Run `pith login` in a terminal.");
    const provider = await (await import("./auth/sign-in.ts")).signIn(models, pith.ui, trustedEnv(pith), name);
    const current = pith.model?.provider;
    const hasUsableModel = current !== undefined && !(models.config(current) && models.problem(current));
    const model = provider && !hasUsableModel && (await models.defaultModel(provider));
    if (model) await pith.modelChoice.switchTo({ model });
  }
  pith.registerCommand("login", { description: "Sign in to a provider, or store its key", handler: login });
  pith.registerCommand("logout", {
    description: "Remove a stored key or sign-in",
    handler: async (name) => (await import("./auth/sign-in.ts")).signOut(models, pith.ui, name),
  });
  pith.registerSubcommand("login", {
    usage: "[PROVIDER]",
    description: "store a key or sign in (--key, --browser or --device)",
    run: async (args) => (await import("./auth/subcommands.ts")).login(args, models, trustedEnv(pith)),
  });
  pith.registerSubcommand("logout", {
    usage: "[PROVIDER]",
    description: "forget a stored key or sign-in",
    run: async (args) => (await import("./auth/subcommands.ts")).logout(args, models),
  });
  pith.registerFlag("list-models", {
    type: "boolean",
    value: "[WORDS]",
    description: "list the models that you can use",
    run: async (words) => (await import("./list-models.ts")).listModels(words, models),
  });
  pith.on("doctor", async ({ findings }) => (await import("./doctor.ts")).checkSetUp(pith, models, findings), "late");
}
