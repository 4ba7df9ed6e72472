// The project is the repository that git names, and every `.pith` from its root down to the working folder applies.

import { describe, expect, test } from "bun:test";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { fake } from "../mcp/support.ts";
import { bash, callSpace } from "../support/calls.ts";
import { call } from "../support/chat-server.ts";
import { emptyRepository } from "../support/git.ts";
import { allTextOf, lastTextOf } from "../support/requests.ts";
import { rpcClient } from "../support/rpc.ts";
import { writeFiles } from "../support/scratch.ts";

const write = (path) => call("write", { path, content: "x" });
const skill = (description) => `---\ndescription: ${description}\n---\n`;
const FORBIDDEN = expect.stringContaining("forbids it");

/** An extension in each of these folders that says when it loads. */
function marks(...folders) {
  const source = (folder) => `export default () => console.error("loaded <${folder}>");`;
  return Object.fromEntries(folders.map((folder) => [`${folder}/.pith/extensions/mark.ts`, source(folder)]));
}

const loadedIn = ({ stderr }) => [...stderr.matchAll(/loaded <(.*)>/g)].map((match) => match[1]);

/** The files are beneath the user's home, where only the project can be written to without approval. */
function tree(files) {
  const space = callSpace();
  const top = writeFiles(join(space.userHome, "top"), files);
  const at = (folder) => join(top, folder);
  const start = (folder, calls = [], args = ["--approve"]) => space.headless(calls, args, { cwd: at(folder) });
  const attend = (folder, args) =>
    rpcClient({ spawn: (argv, options) => space.spawn(argv, { ...options, cwd: at(folder) }) }, args);

  /** Says yes to every question, and returns them. */
  async function trust(folder) {
    const client = attend(folder);
    client.write({ type: "get_state" });
    const questions = [];
    for (;;) {
      const record = await client.next(({ type, method }) => type === "response" || method === "select");
      if (record.type === "response") return questions;
      questions.push(record);
      client.write({ type: "extension_ui_response", id: record.id, value: "Trust it" });
    }
  }
  return { ...space, top, at, start, attend, trust };
}

const repository = (files) => tree({ ...emptyRepository(), "web/app/a": "", ...files });

describe("started in a subfolder", () => {
  test.each([
    ["write(migrations/)", "migrations/1.sql"],
    ["write(db/migrations/)", "db/migrations/1.sql"],
  ])("the root's rule %s holds", async (rule, path) => {
    const space = repository({ ".pith/settings.json": { permissions: { deny: [rule] } } });
    expect((await space.start("web", [write(`../${path}`)])).results).toEqual([FORBIDDEN]);
    expect(existsSync(space.at(path))).toBe(false);
  });

  test("the rules of every folder on the way add up, and those of a sibling do not", async () => {
    const denying = (word) => ({ permissions: { deny: [`bash(echo ${word})`] } });
    const space = repository({
      ".pith/settings.json": denying("root"),
      "web/.pith/settings.json": denying("web"),
      "web/app/.pith/settings.json": denying("app"),
      "other/.pith/settings.json": denying("other"),
    });
    const calls = ["root", "web", "app", "other"].map((word) => bash(`echo ${word}`));
    expect((await space.start("web/app", calls)).results).toEqual([FORBIDDEN, FORBIDDEN, FORBIDDEN, "other"]);
  });

  test("the nearer value wins, but cannot loosen the root's sandbox", async () => {
    const space = repository({
      ".pith/settings.json": { sandbox: "read-only", steeringMode: "all", bashTimeoutSeconds: 1 },
      "web/.pith/settings.json": { sandbox: "workspace", bashTimeoutSeconds: 2 },
    });
    const { data } = await space.attend("web", ["--approve"]).send({ type: "get_settings" });
    expect(data.settings).toMatchObject({ sandbox: "read-only", steeringMode: "all", bashTimeoutSeconds: 2 });
  });

  test("the root's skills, templates and MCP servers load, and a nearer template wins", async () => {
    const space = repository({
      ".pith/skills/one/SKILL.md": skill("The root's skill"),
      ".pith/prompts/far.md": "Only at the root",
      ".pith/prompts/both.md": "From the root",
      "web/.pith/prompts/both.md": "From web",
      ".pith/mcp.json": { mcpServers: { s: fake({ count: 1 }).entry } },
    });
    for (const name of ["/far", "/both"]) await space.run(["-p", "--approve", name], { cwd: space.at("web") });
    expect(space.requests.map(lastTextOf)).toEqual(["Only at the root", "From web"]);
    expect(allTextOf(space.requests[0])).toContain("The root's skill");
    expect((await space.start("web", [call("mcp", { tool: "s/tool_0" })])).results).toEqual(["tool_0 ran"]);
  });

  test("a mistake in the root's settings makes calls ask", async () => {
    const { results } = await repository({ ".pith/settings.json": "{ broken" }).start("web", [write("made")]);
    expect(results).toEqual([expect.stringContaining("needs approval")]);
  });
});

describe("each .pith is trusted by its own record", () => {
  const records = ({ home }) => Object.keys(JSON.parse(readFileSync(join(home, "trust.json"), "utf8"))).sort();

  test("an untrusted root is skipped from a subfolder, with a notice", async () => {
    const outcome = await repository(marks(".")).start("web", [], []);
    expect(loadedIn(outcome)).toEqual([]);
    expect(outcome.stderr).toContain("not trusted");
  });

  test("trust that was given at the root holds in a subfolder, until the root changes or --no-approve", async () => {
    const space = repository(marks("."));
    await space.trust(".");
    expect(loadedIn(await space.start("web", [], []))).toEqual(["."]);
    expect(await space.trust("web")).toEqual([]);
    expect(loadedIn(await space.start("web", [], ["--no-approve"]))).toEqual([]);
    writeFiles(space.top, { ".pith/settings.json": {} });
    expect(loadedIn(await space.start("web", [], []))).toEqual([]);
  });

  test("trust in the root does not cover a subfolder's own .pith", async () => {
    const space = repository(marks(".", "web"));
    await space.trust(".");
    expect(loadedIn(await space.start("web", [], []))).toEqual(["."]);
  });

  test("trust in a subfolder does not cover a .pith that appears at the root", async () => {
    const space = repository(marks("web"));
    await space.trust("web");
    writeFiles(space.top, marks("."));
    const outcome = await space.start("web", [], []);
    expect(loadedIn(outcome)).toEqual(["web"]);
    expect(outcome.stderr).toContain("not trusted");
  });

  test("answers given in a subfolder are stored under the folders that they are about", async () => {
    const space = repository(marks(".", "web"));
    await space.trust("web/app");
    expect(loadedIn(await space.start("web/app", [], []))).toEqual([".", "web"]);
    expect(records(space)).toEqual([space.top, space.at("web")]);
  });
});

describe("a repository is what git says it is", () => {
  const REPOSITORY = "git init -q && git commit -q --allow-empty -m first";
  const FOLDERS = [".", "a", "a/b"];

  // pith starts in a/b. Without a repository, that is the project.
  test.each([
    ["no .git", "true", undefined],
    ["a repository", REPOSITORY, "."],
    ["a repository in a repository", "git init -q && git init -q a", "a"],
    ["an empty .git folder", "mkdir .git", undefined],
    ["a .git folder with only a HEAD", "mkdir .git && echo 'ref: refs/heads/main' > .git/HEAD", undefined],
    ["a .git folder whose HEAD is garbage", "git init -q && echo garbage > .git/HEAD", undefined],
    ["a .git file of garbage", "echo garbage > .git", undefined],
    ["a .git file that names nothing", "echo 'gitdir: gone' > .git", undefined],
    ["an empty .git folder in a repository", "git init -q && mkdir -p a/.git", "."],
    ["a .git file of garbage in a repository", "git init -q && mkdir a && echo garbage > a/.git", undefined],
    ["a linked work tree", `${REPOSITORY} && git worktree add -q a`, "a"],
    ["a git folder that is kept elsewhere", "git init -q --separate-git-dir ../elsewhere", "."],
    [
      "a submodule",
      `(mkdir ../lib && cd ../lib && ${REPOSITORY}) && git init -q && git -c protocol.file.allow=always submodule -q add "$HOME/lib" a`,
      "a",
    ],
  ])("with %s", async (_what, setUp, root) => {
    const space = tree({ keep: "" });
    const who = { GIT_AUTHOR_NAME: "t", GIT_AUTHOR_EMAIL: "t@t", GIT_COMMITTER_NAME: "t", GIT_COMMITTER_EMAIL: "t@t" };
    const env = { ...space.env, ...who, GIT_CONFIG_NOSYSTEM: "1" };
    const sh = (folder, command) => Bun.spawnSync(["sh", "-c", command], { cwd: space.at(folder), env });
    expect(sh(".", setUp).exitCode).toBe(0);
    const skills = FOLDERS.map((folder, at) => [`${folder}/.agents/skills/s${at}/SKILL.md`, skill(`In <${folder}>`)]);
    writeFiles(space.top, { ...marks(...FOLDERS), ...Object.fromEntries(skills) });
    expect(String(sh("a/b", "git rev-parse --show-toplevel").stdout).trim()).toBe(root ? space.at(root) : "");

    const calls = FOLDERS.flatMap((folder) => [
      write(space.at(`${folder}/written`)),
      bash(`touch ${space.at(`${folder}/touched`)}`),
    ]);
    const outcome = await space.start("a/b", calls);
    const holding = (name) => FOLDERS.filter((folder) => existsSync(space.at(`${folder}/${name}`)));
    const inside = FOLDERS.slice(FOLDERS.indexOf(root ?? "a/b"));
    expect({
      extensions: loadedIn(outcome),
      skills: FOLDERS.filter((folder) => allTextOf(space.requests[0]).match(`In (<|&lt;)${RegExp.escape(folder)}[>&]`)),
      written: holding("written"),
      touched: holding("touched"),
    }).toEqual({ extensions: inside, skills: inside, written: inside, touched: inside });

    // Undo has the same idea of the project, so it finds the run from the root.
    await space.run(["undo", "--yes"], { cwd: space.at(inside[0]) });
    expect([holding("written"), holding("touched")]).toEqual([[], []]);
  });

  test("two folders beneath an empty .git do not share an undo history", async () => {
    const space = tree({ ".git/stray": "", "one/a": "", "two/a": "" });
    await space.start("one", [write("made")]);
    expect((await space.run(["undo", "--yes"], { cwd: space.at("two") })).stdout).toContain("Nothing to undo");
    expect(existsSync(space.at("one/made"))).toBe(true);
  });
});
