// Who may import whom, and how large the parts may grow.

import { expect, test } from "bun:test";
import { readFileSync } from "node:fs";
import { dirname, join, relative } from "node:path";

const src = join(import.meta.dir, "../src");
const files = [...new Bun.Glob("**/*.ts").scanSync(src)];
const textOf = (file) => readFileSync(join(src, file), "utf8");

/** What each folder of the core may import besides itself and `io`. */
const CORE = {
  io: [],
  renderer: [],
  model: [],
  agent: ["model"],
  session: ["agent", "model"],
  tools: ["agent", "model"],
  app: ["agent", "model", "session", "tools"],
};

/** Late imports and imports of types count. A file that is embedded as text does not. */
function importsOf(file) {
  const found = textOf(file).matchAll(/(?:\bfrom |\bimport\(|^import )"(\.[^"]+\.ts)"(?! with)/gm);
  return [...found].map(([, path]) => relative(src, join(src, dirname(file), path)));
}

function mayImport(file, path) {
  const [tree, folder] = file.split("/");
  if (file === "core.ts") return path.startsWith("core/");
  if (tree === "core") return [folder, "io", ...CORE[folder]].some((name) => path.startsWith(`core/${name}/`));
  if (file === "modules/index.ts") return path.endsWith("/index.ts");
  const starts = ["core/", "core.ts", "shared/"];
  if (tree === "modules") starts.push(`modules/${folder}/`);
  else if (tree === "cli") starts.push("cli/");
  else if (tree !== "shared") starts.push("cli/", "modules/index.ts");
  return starts.some((start) => path.startsWith(start));
}

test("the core imports no module, no module imports another, and the core's folders import one way", () => {
  expect(importsOf("core/agent/loop.ts")).toContain("core/model/types.ts");
  const wrong = files.flatMap((file) =>
    importsOf(file).flatMap((path) => (mayImport(file, path) ? [] : `${file} imports ${path}`)),
  );
  expect(wrong).toEqual([]);
});

test("no file imports itself by way of others", () => {
  const cycles = [];
  const finished = new Set();
  function visit(file, trail) {
    if (trail.includes(file)) cycles.push([...trail.slice(trail.indexOf(file)), file].join(" -> "));
    else if (!finished.has(file)) {
      for (const path of new Set(importsOf(file))) visit(path, [...trail, file]);
      finished.add(file);
    }
  }
  for (const file of files) visit(file, []);
  expect(cycles).toEqual([]);
});

test.each([
  ["starts a child", /\bBun\.spawn\(|child_process|\bBun\.\$/, "core/io/spawn.ts"],
  ["fetches", /(?<![.#\w])fetch\((?!request: )/, "core/io/fetch.ts"],
  ["locks", /\bflock\(/, "core/io/lock.ts"],
  ["makes a diff", /\b(structuredPatch|createPatch|diffLines)\b.* from "diff"/, "core/tools/files/diff.ts"],
  ["validates", /\b(Check|Errors)\(/, "core/io/schema.ts"],
])("only one file %s", (_, pattern, only) => {
  // The relay is a program of its own, which can import nothing.
  const others = files.filter((file) => file !== "shared/shell/relay-entry.ts");
  expect(others.filter((file) => pattern.test(textOf(file)))).toEqual([only]);
});

test("the core has at most 8,000 lines", () => {
  const core = files.filter((file) => file.startsWith("core/"));
  expect(core.map(textOf).join("").split("\n").length - 1).toBeLessThanOrEqual(8000);
});
