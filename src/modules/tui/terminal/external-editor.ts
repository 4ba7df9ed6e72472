// Editing text in the user's own editor. The caller lends it the terminal.

import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { type Env, readText, spawn } from "../../../core.ts";
import { takeOverInterrupt } from "./interrupt.ts";

export async function editExternally(text: string, env: Env): Promise<string> {
  const command = env.VISUAL || env.EDITOR || "vi";
  const folder = mkdtempSync(join(tmpdir(), "pith-draft-"));
  const path = join(folder, "prompt.md");
  // Ctrl+C is meant for the editor.
  const restoreInterrupt = takeOverInterrupt(() => {});
  try {
    writeFileSync(path, text);
    // Through a shell, as git does, since the variable may hold arguments: `code --wait`.
    const argv = ["/bin/sh", "-c", `${command} "$1"`, "sh", path];
    const code = await spawn(argv, { env, stdio: ["inherit", "inherit", "inherit"], kind: "terminal" }).exited;
    if (code !== 0) throw new Error(`${command} ended with status ${code}, so the draft is unchanged. Check $EDITOR.`);
    return (readText(path) ?? text).replace(/\r?\n$/, "");
  } finally {
    restoreInterrupt();
    rmSync(folder, { recursive: true, force: true });
  }
}
