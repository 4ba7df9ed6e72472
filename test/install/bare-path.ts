// A PATH that holds only the named programs, to stand for a machine without Bun or Node.

import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { scratch } from "../support/scratch.ts";

export function barePath(...extra) {
  const folder = scratch();
  for (const name of ["sh", "bash", ...extra]) symlinkSync(Bun.which(name), join(folder, name));
  return folder;
}
