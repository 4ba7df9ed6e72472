// PATH often names a folder of the project, such as `.venv/bin` or `node_modules/.bin`. A confined command can put a
// `git` of its own there, and pith must not run that outside the sandbox.

import { isAbsolute } from "node:path";
import { canonicalPath, type Env, isTooWide, isWithin, orUndefined, type Pith } from "../core.ts";

/** The variables for a program that pith runs for itself. Their PATH has no folder that belongs to the user's work. */
export function trustedEnv({ options, place }: Pith): Env {
  const work = [place.root, ...(options.addedFolders ?? [])].map((folder) => canonicalPath(folder));
  const writable = work.filter((folder) => !isTooWide(folder, place.userHome));
  const isTrusted = (folder: string): boolean => {
    // A link in the project can be made to lead anywhere.
    const spellings = [folder, orUndefined(() => canonicalPath(folder)) ?? folder];
    return isAbsolute(folder) && !spellings.some((path) => writable.some((one) => isWithin(path, one)));
  };
  return { ...options.env, PATH: options.env.PATH?.split(":").filter(isTrusted).join(":") || "/usr/bin:/bin" };
}
