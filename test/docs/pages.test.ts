// The docs stay whole: links lead somewhere, the manual stays short, and the reference names all that a user can type.

import { expect, test } from "bun:test";
import { existsSync, readFileSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { App } from "../../src/index.ts";
import { root, workspace } from "../support/pith.ts";
import { afterTest, scratch } from "../support/scratch.ts";

const read = (page) => readFileSync(join(root, page), "utf8");
const pagesAt = (pattern) => [...new Bun.Glob(pattern).scanSync(root)];
const withoutCodeBlocks = (page) => read(page).replace(/^```.*?^```/gms, "");
const PAGES = ["*.md", "docs/**/*.md", "labs/**/*.md"].flatMap(pagesAt);

/** As GitHub makes them: "## models.json" becomes "modelsjson". */
function anchorsOf(page) {
  const headings = withoutCodeBlocks(page).match(/(?<=^#+ ).*/gm) ?? [];
  return headings.map((heading) =>
    heading
      .toLowerCase()
      .replace(/[^\w -]/g, "")
      .replaceAll(" ", "-"),
  );
}

function relativeLinksOf(page) {
  const prose = withoutCodeBlocks(page).replace(/`[^`\n]*`/g, "");
  const links = prose.match(/(?<=\]\()[^)]+/g) ?? [];
  return links
    .filter((link) => !/^\w+:/.test(link))
    .map((link) => {
      const [path, anchor] = link.split("#");
      return { link, anchor, target: path ? relative(root, join(root, dirname(page), path)) : page };
    });
}

test.each(PAGES)("every link of %s leads to a file and a heading", (page) => {
  const leadsSomewhere = ({ target, anchor }) =>
    existsSync(join(root, target)) && (!anchor || anchorsOf(target).includes(anchor));
  expect(relativeLinksOf(page).filter((link) => !leadsSomewhere(link))).toEqual([]);
});

test("the README links to every page of the docs", () => {
  const linked = relativeLinksOf("README.md").map(({ target }) => target);
  expect(pagesAt("docs/**/*.md").filter((page) => !linked.includes(page))).toEqual([]);
});

test("the manual has at most 6,000 words", () => {
  const words = pagesAt("docs/*.md").flatMap((page) => read(page).match(/\S+/g));
  expect(words.length).toBeLessThanOrEqual(6000);
});

/** The names that do not start a piece of code on the page. `--mode` is found in "`--mode json`", but not in "`--model`". */
function missingFrom(page, names) {
  expect(names).not.toBeEmpty();
  const text = read(`docs/reference/${page}`);
  return names.filter((name) => !new RegExp(`\`${RegExp.escape(name)}[\` ]`).test(text));
}

test("the reference names every flag and subcommand", async () => {
  const { stdout } = await workspace().run(["--help"]);
  const flags = stdout.match(/(?<=^ +(?:-\w, )?)--?[\w-]+/gm);
  const subcommands = stdout.match(/(?<=^ +)pith \w+/gm);
  expect(missingFrom("cli.md", flags)).toEqual([]);
  expect(missingFrom("cli.md", subcommands)).toEqual([]);
});

test("the reference names every slash command and setting", async () => {
  const env = { HOME: scratch(), PITH_LOCAL_SERVERS: "" };
  const app = new App({ cwd: scratch(), home: scratch(), env, mode: "rpc", noSession: true });
  afterTest(() => app.close());
  // The built-in templates become commands only once the configuration has been read.
  await app.send({ type: "get_commands" });
  const commands = [...app.registered.commands.byName().keys()].map((name) => `/${name}`);
  expect(commands).toContain("/init");
  expect(missingFrom("terminal.md", commands)).toEqual([]);
  expect(missingFrom("configuration.md", [...app.registered.settings.byName().keys()])).toEqual([]);
});
