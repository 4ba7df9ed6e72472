import { expect, test } from "bun:test";
import { readFileSync } from "node:fs";
import { dirname, join, relative } from "node:path";

const src = join(import.meta.dir, "../src");

const LOW = ["io/", "text/"];
const MODEL_TYPES = ["model/types.ts", "model/messages.ts", "model/budget.ts"];
const AGENT_TYPES = [...MODEL_TYPES, "agent/types.ts", "agent/messages.ts"];
const BELOW_APP = ["model/", "agent/", "session/", "tools/", "safety/", "resources/", "extensions/", "mcp/"];

/** What each folder may import, besides itself and the low folders. `types` are for `import type` only. */
const RULES = {
  io: {},
  text: {},
  model: {},
  resources: {},
  terminal: {},
  agent: { code: MODEL_TYPES },
  session: { code: AGENT_TYPES },
  tools: { code: AGENT_TYPES },
  safety: { code: AGENT_TYPES, types: ["tools/"] },
  mcp: { code: AGENT_TYPES },
  extensions: { code: AGENT_TYPES, types: BELOW_APP },
  app: { code: BELOW_APP },
  modes: { code: ["app/", "terminal/", ...AGENT_TYPES], types: BELOW_APP },
  cli: { code: ["app/", "modes/", "terminal/", ...BELOW_APP] },
};

function importsOf(file) {
  const text = readFileSync(join(src, file), "utf8");
  const found = text.matchAll(/(?:^(?:import|export)( type)?\s[^;]*?from |\bimport\()"(\.[^"]+)"/gm);
  return [...found].map(([, type, path]) => ({
    typeOnly: !!type,
    path: relative(src, join(src, dirname(file), path)),
  }));
}

test("imports run one way", () => {
  const files = [...new Bun.Glob("*/**/*.ts").scanSync(src)];
  const wrong = files.flatMap((file) => {
    const [folder] = file.split("/");
    const { code = [], types = [] } = RULES[folder];
    return importsOf(file)
      .filter(({ path, typeOnly }) => {
        const allowed = [`${folder}/`, ...LOW, ...code, ...(typeOnly ? types : [])];
        return !path.startsWith("..") && !allowed.some((start) => path.startsWith(start));
      })
      .map(({ path }) => `${file} imports ${path}`);
  });
  expect(importsOf("agent/loop.ts").map(({ path }) => path)).toContain("model/types.ts");
  expect(wrong).toEqual([]);
});
