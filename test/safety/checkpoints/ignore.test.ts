import { expect, test } from "bun:test";
import { join } from "node:path";
import fc from "fast-check";
import { takeSnapshot } from "../../../src/modules/undo/scan.ts";
import { stateIn } from "../../../src/modules/undo/snapshot.ts";
import { emptyRepository } from "../../support/git.ts";
import { writeFiles } from "../../support/scratch.ts";
import { folderWith, sh } from "./support.ts";

const NAMES = ["a", "a.log", ".h", "{a,b}", "!a", "a b", "é"];
const PATHS = ["", "d/", "d/e/", "e/", "e/d/"].flatMap((folder) => NAMES.map((name) => folder + name));
const FILES = Object.fromEntries(PATHS.map((path) => [path, ""]));

async function covered({ project, cwd }, paths) {
  const [snapshot] = await project.store.locked(() => takeSnapshot(project));
  return paths.filter((path) => stateIn(project.store, snapshot, join(cwd, path))?.kind === "file").sort();
}

test("a snapshot leaves out what git does", async () => {
  const part = fc.constantFrom(..."a,d,e,*,**,*.log,?,.*,[a-d],[!a],\\!a,a*,é".split(","), "{a,b}", "a b");
  const rule = fc
    .tuple(
      fc.constantFrom("", "", "!", "#"),
      fc.constantFrom("", "/"),
      fc.array(part, { minLength: 1, maxLength: 3 }),
      fc.constantFrom("", "/", " ", "\r"),
    )
    .map(([sign, root, parts, end]) => sign + root + parts.join("/") + end);
  const rules = fc.array(rule, { maxLength: 4 }).map((lines) => `${lines.join("\n")}\n`);
  // To git, `?` and a class stand for one byte.
  const paths = PATHS.filter((path) => !path.endsWith("é"));
  const here = folderWith(FILES);
  sh(here.cwd, "git init -q");
  const property = fc.asyncProperty(rules, rules, async (top, inner) => {
    writeFiles(here.cwd, { ".gitignore": top, "d/.gitignore": inner });
    const byGit = sh(here.cwd, "git ls-files -z -o --exclude-standard").split("\0");
    expect(await covered(here, paths)).toEqual(paths.filter((path) => byGit.includes(path)).sort());
  });
  await fc.assert(property, { seed: 7, numRuns: Number(process.env.RUNS ?? 60) });
});

test("a subfolder obeys its repository's rules, unless they ignore all of it", async () => {
  const files = { ...emptyRepository(), ".git/info/exclude": "b", "app/a": "", "app/b": "", "app/c": "" };
  const ruled = folderWith({ ...files, ".gitignore": "\uFEFF/app/a\r\n" }, { inside: "app" });
  expect(await covered(ruled, ["a", "b", "c"])).toEqual(["c"]);
  const hidden = folderWith({ ...files, ".gitignore": "*" }, { inside: "app" });
  expect(await covered(hidden, ["a", "b", "c"])).toEqual(["a", "b", "c"]);
});

test("installed packages are left out even without a rule", async () => {
  expect(await covered(folderWith({ a: "", "node_modules/b": "" }), ["a", "node_modules/b"])).toEqual(["a"]);
});
