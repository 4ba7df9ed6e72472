// Loads the user's extensions. They get the API that modules get, but nothing that they return is taken on trust:
// extension.ts wraps each handler in a time limit, a copy of its event and a check of its result.

import { MAX_SECONDS, type Pith, readText, type SourceInfo } from "../../core.ts";
import type {} from "../../shared/flags.ts";
import { findSources } from "./discover.ts";
import type { Loader } from "./loader.ts";

declare module "../../core/app/options.ts" {
  interface AppOptions {
    noExtensions?: boolean;
  }
}

declare module "../../core/app/settings.ts" {
  interface Settings {
    extensionTimeoutSeconds: number;
  }
}

export default function extensions(pith: Pith): void {
  let loader: Loader | undefined;

  pith.registerSetting("extensionTimeoutSeconds", {
    help: "How long an extension may take to load or to answer",
    type: "number",
    minimum: 0.01,
    maximum: MAX_SECONDS,
    default: 10,
  });
  pith.registerFlag("extension", {
    type: "string",
    short: "e",
    multiple: true,
    value: "PATH",
    description: "load this extension; may be repeated",
    toOptions: (paths: string[]) => ({ extensions: paths }),
  });
  pith.registerFlag("no-extensions", { type: "boolean", description: "do not look for extensions; -e still loads" });
  pith.registerSubcommand("guide", {
    description: "print how to write an extension",
    run: async (args) => (await import("./guide.ts")).guide(args),
  });

  pith.on("load", async ({ reason }) => {
    const { askingFor } = pith.options;
    const isWanted = ({ path }: SourceInfo): boolean =>
      askingFor?.test(readText(path, { lenient: true }) ?? "") ?? true;
    const sources = findSources(pith, reason === "startup").filter(isWanted);
    if (!loader && sources.length === 0) return;
    if (!loader) await pith.fire("before_extensions_load", {});
    loader ??= new (await import("./loader.ts")).Loader(pith);
    const failed = await loader.load(sources, reason);
    // Any extension may be a guard, and nobody watches a script.
    if (failed.length === 0 || pith.ui.available || reason !== "startup") return;
    const wayOut = "Fix it or remove it. To skip all but those of -e, pass --no-extensions.";
    throw new Error(`Nothing was run, because ${failed.join(" and ")} did not load. ${wayOut}`);
  });
  pith.on("close", () => loader?.close(), "late");
}
