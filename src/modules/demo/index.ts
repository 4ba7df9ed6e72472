// `pith --demo`: a scripted model fixes a bug in a temporary project.

import type { Flag, Pith } from "../../core.ts";

export default function demo(pith: Pith): void {
  const flag: Flag = {
    type: "boolean",
    description: "watch a scripted bug fix; needs no key",
    toOptions: async (_, options) => (await import("./demo.ts")).demoOptions(options),
  };
  // Late, so that the demo's options replace those of every other flag.
  pith.registerFlag("demo", flag, "late");
}
