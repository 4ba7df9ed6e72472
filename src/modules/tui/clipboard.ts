// The system's clipboard, through the programs that each desktop has for it.

import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { type Env, type Pith, spawn, within } from "../../core.ts";
import { looksLikeImage } from "../../shared/image.ts";
import { runProgram } from "../../shared/run-program.ts";
import { trustedEnv } from "../../shared/trusted-env.ts";

const TIME_LIMIT_MS = 3000;

/** For terminals that ignore OSC 52. False when no program took the text. */
export async function copyWithProgram(text: string, env: Env): Promise<boolean> {
  const [command] = installed(env, [
    ["pbcopy"],
    env.WAYLAND_DISPLAY && ["wl-copy"],
    env.DISPLAY && ["xclip", "-selection", "clipboard"],
    env.TMUX && ["tmux", "load-buffer", "-w", "-"],
  ]);
  if (!command) return false;
  // These programs leave a process behind to serve the clipboard.
  const child = spawn(command, { env, stdio: [new Blob([text]), "ignore", "ignore"], kind: "free" });
  return (await within(TIME_LIMIT_MS, child.exited)) === 0;
}

/** Gives the path of a file that holds the clipboard's image until pith exits. */
export async function saveClipboardImage(pith: Pith): Promise<string> {
  const image = await clipboardImage(trustedEnv(pith));
  const folder = mkdtempSync(join(tmpdir(), "pith-"));
  pith.on("close", () => rmSync(folder, { recursive: true, force: true }));
  const path = join(folder, "clipboard-image");
  writeFileSync(path, image);
  return path;
}

/** Throws the reason when there is no image to be had. */
async function clipboardImage(env: Env): Promise<Uint8Array> {
  const native = Bun.Image.fromClipboard();
  if (native) return native.png().bytes();
  const readers = installed(env, [
    env.WAYLAND_DISPLAY && ["wl-paste", "--no-newline", "--type"],
    env.DISPLAY && ["xclip", "-selection", "clipboard", "-out", "-target"],
  ]);
  if (readers.length === 0 && process.platform !== "darwin")
    throw new Error("Reading the clipboard needs a desktop with wl-paste or xclip. Attach the image with @path.");
  for (const reader of readers) {
    for (const type of ["image/png", "image/jpeg", "image/webp", "image/bmp"]) {
      const { stdout, killed } = await runProgram([...reader, type], { env, timeout: TIME_LIMIT_MS });
      if (killed) throw new Error(`${reader[0]} did not hand the clipboard over. Attach the image with @path.`);
      if (looksLikeImage(stdout)) return stdout;
    }
  }
  throw new Error("There is no image on the clipboard. For text, use your terminal's own paste.");
}

function installed(env: Env, commands: (string[] | "" | undefined)[]): string[][] {
  return commands.flatMap((argv) => (argv && Bun.which(argv[0] ?? "", { PATH: env.PATH ?? "" }) ? [argv] : []));
}
