// The four tools in a scratch folder, called directly.

import { readFileSync } from "node:fs";
import { join } from "node:path";
import { createTools, localOperations, textOf } from "../../src/index.ts";
import { afterTest, scratch } from "../support/scratch.ts";

export function callable(tools) {
  const entries = tools.map((tool) => [
    tool.name,
    async (args, signal = new AbortController().signal, onUpdate = () => {}) => {
      const result = await tool.execute("call", args, signal, onUpdate);
      return { ...result, text: textOf(result.content) };
    },
  ]);
  return Object.fromEntries(entries);
}

export function toolbox(files = {}, options = {}) {
  const cwd = scratch(files);
  const logFolder = join(scratch(), "logs");
  const operations = localOperations(cwd, { PATH: process.env.PATH, HOME: scratch() });
  afterTest(() => operations.close());
  const path = (name) => join(cwd, name);
  const definitions = createTools({ operations, logFolder, ...options });
  const tools = callable(definitions);
  return {
    ...tools,
    definitions,
    cwd,
    logFolder,
    operations,
    path,
    bytes: (name) => readFileSync(path(name)),
    text: (name) => readFileSync(path(name), "utf8"),
    replace: (name, oldText, newText) => tools.edit({ path: name, edits: [{ oldText, newText }] }),
  };
}

/** Runs `code` in a Bun of its own with `tools` in scope. `limits` is a line for the shell, such as `ulimit -f 8`. */
export function inOwnProcess(cwd, code, limits = ":") {
  const script = `
    import { createTools, localOperations } from ${JSON.stringify(join(import.meta.dir, "../../src/index.ts"))};
    const operations = localOperations(process.cwd(), process.env);
    const tools = Object.fromEntries(createTools({ operations, logFolder: "logs" }).map((tool) => [
      tool.name,
      (args) => tool.execute("call", args, new AbortController().signal, () => {}).then((result) => result.content[0].text, String),
    ]));
    const value = await (async () => { ${code} })();
    await operations.close();
    // On Linux, maxRSS starts at the size of the parent.
    const status = process.platform === "linux" && (await Bun.file("/proc/self/status").text());
    const peakKb = status ? status.split("VmHWM:")[1].split("kB")[0] : process.resourceUsage().maxRSS;
    console.log(JSON.stringify({ value, peakMb: peakKb / 1024 }));`;
  const env = { PATH: process.env.PATH, HOME: scratch(), TMPDIR: scratch() };
  const child = Bun.spawnSync(["sh", "-c", `${limits}; exec "$0" -e "$1"`, process.execPath, script], { cwd, env });
  if (!child.success) throw new Error(String(child.stderr));
  return JSON.parse(String(child.stdout));
}
