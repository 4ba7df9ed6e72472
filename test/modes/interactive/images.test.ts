import { expect, test } from "bun:test";
import { chmodSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { scratch } from "../../support/scratch.ts";
import { ctrl, inTerminal, KEYS, paste } from "../../support/terminal.ts";

const DOT = Buffer.from(
  "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==",
  "base64",
);
const SEES = { model: { input: ["text", "image"] }, script: ["a dot"] };
const onLinux = test.skipIf(process.platform !== "linux");

/** A stand-in for the desktop's program, which has an image only when it is asked with these arguments. */
function clipboard(program, args) {
  const script = `#!/bin/sh\n[ "$*" = "${args}" ] && cat "$(dirname "$0")/dot.png"\n`;
  const folder = scratch({ [program]: script, "dot.png": DOT });
  chmodSync(join(folder, program), 0o755);
  return `${folder}:${process.env.PATH}`;
}

onLinux.each([
  ["wl-paste", "--no-newline --type image/png", { WAYLAND_DISPLAY: "stand-in" }],
  ["xclip", "-selection clipboard -out -target image/png", { DISPLAY: "stand-in" }],
])("Ctrl+V attaches the image that %s has, and leaves no file behind", async (program, args, env) => {
  const ui = inTerminal({ ...SEES, env: { ...env, PATH: clipboard(program, args) } });
  await ui.ready();
  ui.type(`what is${ctrl("v")}`);
  await ui.draftIs("what is [image]");
  ui.type(KEYS.enter);
  await ui.shows("a dot");
  expect(JSON.stringify(ui.requests[0])).toContain("data:image/png;base64,");
  ui.send("/quit");
  await ui.child.exited;
  expect(readdirSync(ui.env.TMPDIR, { recursive: true }).join()).not.toContain("clipboard");
});

onLinux("Ctrl+V says why there is no image", async () => {
  const empty = inTerminal({ env: { DISPLAY: "stand-in", PATH: clipboard("xclip", "never") } });
  const remote = inTerminal();
  for (const ui of [empty, remote]) await ui.ready().then(() => ui.type(ctrl("v")));
  await empty.shows("There is no image on the clipboard");
  await remote.shows("needs a desktop with wl-paste or xclip");
});

test("a dropped image is attached however the terminal spells it, and another file only behind an @", async () => {
  const ui = inTerminal({ ...SEES, columns: 300, files: { "my dot.png": DOT, "my notes.txt": "" } });
  const [image, notes] = [join(ui.cwd, "my dot.png"), join(ui.cwd, "my notes.txt")];
  await ui.ready();
  for (const [typed, dropped, draft] of [
    ["a", image, `a @"${image}"`],
    ["b ", `'${image}' `, `b @"${image}"`],
    ["c ", image.replace(" ", "\\ "), `c @"${image}"`],
    ["d ", `${Bun.pathToFileURL(image)}\r\n`, `d @"${image}"`],
    ["e ", `'${notes}'`, `e '${notes}'`],
    ["f @", `'${notes}'`, `f @"${notes}"`],
    ["!file ", `'${image}'`, `!file '${image}'`],
  ]) {
    ui.type(ctrl("u") + typed + paste(dropped));
    await ui.draftIs(draft);
  }
});

test.each(["@my\\ no", "@'my no"])("%s completes", async (typed) => {
  const ui = inTerminal({ files: { "my notes.txt": "" } });
  await ui.ready();
  ui.type(typed);
  await ui.shows("❯ my notes.txt");
  ui.type("\t");
  await ui.draftIs('@"my notes.txt"');
});
