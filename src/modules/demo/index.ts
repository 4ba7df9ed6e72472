// `pith --demo`: a scripted model fixes a bug in a temporary project.

import type { Pith } from "../../core/app/app.ts";

export default function demo(pith: Pith): void {
  pith.registerFlag(
    "demo",
    {
      type: "boolean",
      description: "watch a scripted bug fix; needs no key",
      toOptions: async (_, options) => (await import("./demo.ts")).demoOptions(options),
    },
    "late",
  );
}
