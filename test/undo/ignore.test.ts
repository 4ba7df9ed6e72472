import { expect, test } from "bun:test";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { IgnoreRules } from "../../src/shared/ignore.ts";
import { emptyRepository } from "../support/git.ts";
import { scratch, writeFiles } from "../support/scratch.ts";
import { sh } from "./support.ts";

const NAMES = ["a", "a.log", ".h", "{a,b}", "!a", "a b", "é"];
const PATHS = ["", "d/", "d/e/", "e/", "e/d/"].flatMap((folder) => NAMES.map((name) => folder + name));
const FILES = Object.fromEntries(PATHS.map((path) => [path, ""]));

function notIgnored(cwd, paths) {
  function walk(folder, inherited) {
    const entries = readdirSync(folder, { withFileTypes: true });
    const rules = inherited.inside(
      folder,
      entries.map(({ name }) => name),
    );
    return entries.flatMap((entry) => {
      const path = join(folder, entry.name);
      if (entry.name === ".git" || rules.ignores(path)) return [];
      return entry.isDirectory() ? walk(path, rules) : path;
    });
  }
  const found = walk(cwd, IgnoreRules.above(cwd));
  return paths.filter((path) => found.includes(join(cwd, path))).sort();
}

test("the rules ignore what git does", () => {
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
  const cwd = scratch(FILES);
  sh(cwd, "git init -q");
  const property = fc.property(rules, rules, (top, inner) => {
    writeFiles(cwd, { ".gitignore": top, "d/.gitignore": inner });
    const byGit = sh(cwd, "git ls-files -z -o --exclude-standard").split("\0");
    expect(notIgnored(cwd, paths)).toEqual(paths.filter((path) => byGit.includes(path)).sort());
  });
  fc.assert(property, { seed: 7, numRuns: Number(process.env.RUNS ?? 60) });
});

test("a subfolder obeys its repository's rules, unless they ignore all of it", () => {
  const files = { ...emptyRepository(), ".git/info/exclude": "b", "app/a": "", "app/b": "", "app/c": "" };
  const app = (rules) => join(scratch({ ...files, ".gitignore": rules }), "app");
  expect(notIgnored(app("\uFEFF/app/a\r\n"), ["a", "b", "c"])).toEqual(["c"]);
  expect(notIgnored(app("*"), ["a", "b", "c"])).toEqual(["a", "b", "c"]);
});

test("installed packages are ignored even without a rule", () => {
  expect(notIgnored(scratch({ a: "", "node_modules/b": "" }), ["a", "node_modules/b"])).toEqual(["a"]);
});
