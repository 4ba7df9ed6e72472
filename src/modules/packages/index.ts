// Installs extensions, skills and prompt templates that come as a package. Each package becomes one folder in
// `~/.pith/extensions/`, whose `package.json` lists the files that the user was shown. The extensions module finds
// that folder like any other, so a guard still loads in a build without this module.

import type { Pith } from "../../core.ts";
import type {} from "../../shared/resource-paths.ts";
import { installedIn } from "./installed.ts";

export default function packages(pith: Pith): void {
  const subcommands = () => import("./subcommands.ts");
  pith.registerSubcommand("install", {
    usage: "SOURCE [--yes]",
    description: "install a package: npm:NAME, a git URL, a path, subagent or todo",
    run: async (args) => (await subcommands()).install(pith, args),
  });
  pith.registerSubcommand("remove", {
    usage: "SOURCE",
    description: "remove a package",
    run: async (args) => (await subcommands()).remove(pith, args),
  });
  pith.registerSubcommand("list", {
    description: "list the installed packages",
    run: async (args) => (await subcommands()).list(pith, args),
  });
  pith.on("find_resources", ({ skills, prompts }) => {
    for (const { contents } of installedIn(pith.place.home)) {
      skills.push(...contents.skills);
      prompts.push(...contents.prompts);
    }
  });
}
