// How pith starts one of its own small programs in a second process.

/** Defined by build.ts, and so absent where pith runs from source or as a library. */
declare const IS_PITH_EXECUTABLE: true | undefined;

/**
 * pith's executable has the program compiled in, and runs it for `flag`. Any other host is Bun, or BUN_BE_BUN turns it
 * back into Bun, and that is given the `source` and loads nothing from the folder that it starts in.
 */
export function ownProgram(flag: string, source: string): { argv: string[]; env: Record<string, string> } {
  if (typeof IS_PITH_EXECUTABLE !== "undefined") return { argv: [process.execPath, flag], env: {} };
  return { argv: [process.execPath, "--no-env-file", "--config=/dev/null", "-e", source], env: { BUN_BE_BUN: "1" } };
}
