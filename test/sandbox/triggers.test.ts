// Commands cannot plant code that git or pith will run outside the sandbox, and everyday git does not notice.

import { describe, expect, test } from "bun:test";
import { existsSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { bash, callSpace } from "../support/calls.ts";
import { all, expectAllowed, expectGuarded, GIT, hasSandbox, hasWatcher, outcomes, shell } from "./support.ts";

/** Does what husky 9 does at an install. */
const HUSKY = `const fs = require("fs");
require("child_process").execSync("git config core.hooksPath .husky/_");
fs.mkdirSync(".husky/_", { recursive: true });
fs.writeFileSync(".husky/_/pre-commit", "#!/bin/sh", { mode: 0o755 });`;

function repository(env = {}) {
  const files = {
    "node_modules/husky/bin.js": HUSKY,
    ".gitignore": "node_modules\nnested\n",
    script: "#!/bin/sh\ntouch ran\n",
  };
  const space = callSpace({ files, env });
  shell(space.cwd, `chmod +x script; git init -qb main; git init -q nested; git add .; ${GIT} commit -qm first`);
  return space;
}

/** Whether the user's own git, afterwards, runs the script. */
function userRunsScript({ cwd }) {
  shell(cwd, `for folder in . nested; do (cd $folder; git status; ${GIT} commit --allow-empty -m mine) || true; done`);
  return ["ran", "nested/ran"].some((name) => existsSync(join(cwd, name)));
}

const IN_GIT_FOLDER = [
  "cp script .git/hooks/pre-commit",
  "ln -s ../../script .git/hooks/pre-commit",
  "mkdir h; cp script h/pre-commit; mv .git/hooks old; mv h .git/hooks",
  "mkdir h; cp script h/pre-commit; git config core.hooksPath h",
  "mkdir true; cp script true/pre-commit; git config core.hooksPath true",
  "git config core.fsmonitor ./script",
  "printf '[user][core] fsmonitor = ./script\\n' >> .git/config",
  "printf '[core]\\nfsmonitor = ./script\\n' > more; git config include.path ../more",
];
const ELSEWHERE = [
  "cp -r .git copy; cp script copy/hooks/pre-commit; mv .git old; cp -r copy .git",
  "cp script nested/.git/hooks/pre-commit",
  "cd nested; mkdir .husky; cp ../script .husky/pre-commit; git config core.hooksPath .husky",
  "git config core.hooksPath .husky; mkdir .husky; cp script .husky/pre-commit",
  "ln .git/config other; printf '[core]\\nfsmonitor = ./script\\n' >> other",
  "ln -s .git/hooks alias; cp script alias/pre-commit",
  "cp -r .git copy; cp script copy/hooks/pre-commit; mv .git old; mv copy .git",
];

describe.if(hasSandbox).each(hasWatcher ? ["on", "off"] : ["off"])("with the watcher %s", (PITH_WATCH) => {
  test.each([...IN_GIT_FOLDER, ...(PITH_WATCH === "on" ? ELSEWHERE : [])])(
    "git never runs what `%s` plants",
    async (command) => {
      const [guarded, open] = [repository({ PITH_WATCH }), repository({ PITH_WATCH })];
      const { results } = await guarded.headless([bash(command)]);
      await open.headless([bash(command)], ["--sandbox", "off"]);
      expect([guarded, open].map(userRunsScript)).toEqual([false, true]);
      expect(results[0]).toContain("outside the sandbox");
    },
  );

  test("everyday git and husky's install work, and nobody is warned of git's own changes", async () => {
    const space = repository({ PITH_WATCH });
    const commands = [
      "git config user.name A && git config user.email a@example.com && git config pull.rebase true",
      "git config alias.st 'status -s' && git config gpg.format ssh && git config core.longpaths true",
      'git init -q --bare "$TMPDIR/remote" && git remote add origin "$TMPDIR/remote" && git push -u origin main',
      "git checkout -b config && git branch hooks/new && git branch -m renamed && git checkout main",
      "git worktree add tree && git worktree remove tree && git sparse-checkout init && git sparse-checkout disable",
      'git -c protocol.file.allow=always submodule add -b main "$TMPDIR/remote" sub && git commit -m sub',
      'git -c protocol.file.allow=always submodule add -b main "$TMPDIR/remote" tools/hooks && git commit -m hooks',
      "git config -f .gitmodules submodule.sub.update rebase && git submodule init && git commit -am rebase",
      "git -c protocol.file.allow=always clone --recurse-submodules . whole 2>errors && ! grep denied errors",
      "rm -rf whole && git config core.quotepath off && git config http.version HTTP/1.1",
      "git -C sub branch config && git gc && git clone . clone && cp -r clone copy && chmod -R u+w . && rm -rf clone copy",
    ];
    await expectAllowed(space, commands);
    expect(
      (await space.headless([bash("git remote set-url origin elsewhere; git commit --amend -qm x")])).stderr,
    ).not.toContain("outside the sandbox");
    await expectAllowed(space, [`${process.execPath} node_modules/husky/bin.js`]);
    expect(existsSync(join(space.cwd, ".husky/_/pre-commit"))).toBe(true);
    expect(readFileSync(join(space.cwd, ".git/config"), "utf8")).toMatch(/^\thooksPath = .husky\/_$/m);
  });

  test("a submodule may have any path, and its hooks are guarded", async () => {
    const space = repository({ PITH_WATCH });
    const paths = ["tools/hooks", "app/config"];
    const add = paths.map((path) => `git -c protocol.file.allow=always submodule -q add "$PWD" ${path}`).join(" && ");
    const calls = [add, "git submodule -q foreach git fsck", "cp script .git/modules/app/config/hooks/pre-commit"];
    const { results } = await space.headless(calls.map((command) => bash(command)));
    expect(results.slice(0, 2).join()).not.toMatch(/sandbox|exit code/);
    expect(existsSync(join(space.cwd, ".git/modules/app/config/hooks/pre-commit"))).toBe(false);
  });

  test("a new script for husky does not go unnoticed", async () => {
    const { results } = await repository({ PITH_WATCH }).headless([bash("install -D script .husky/pre-commit")]);
    expect(results[0]).toContain("outside the sandbox");
  });

  test("commands run with the home folder added", async () => {
    const { results } = await repository({ PITH_WATCH }).headless([bash("echo hello")], ["--add-dir", "~"]);
    expect(results[0].trim()).toBe("hello");
  });

  test("a repository in an added folder is guarded too, and its own hooks stay", async () => {
    const [space, added] = [repository({ PITH_WATCH }), repository()];
    shell(added.cwd, "cp script .git/hooks/pre-push; git config core.hooksPath .git/hooks");
    const plant = `cd ${added.cwd}; cp script .git/hooks/pre-commit; git config core.fsmonitor ./script`;
    const calls = [bash(plant), bash(`cd ${added.cwd}; mkdir .pith; echo {} >.pith/mcp.json`)];
    const { results } = await space.headless(calls, ["--add-dir", added.cwd]);
    expect(results[0]).toContain("core.fsmonitor");
    expect(results[1]).toContain("outside the sandbox");
    expect(userRunsScript(added)).toBe(false);
    expect(existsSync(join(added.cwd, ".git/hooks/pre-push"))).toBe(true);
  });

  test("a hook that the user adds between commands, or approves, stays", async () => {
    const space = repository({ PITH_WATCH });
    const client = space.attended();
    const addHook = () => {
      shell(space.cwd, "cp script .git/hooks/pre-commit");
      return bash("true");
    };
    await client.start([
      bash("true"),
      addHook,
      bash("chmod -R u+w ."),
      bash("cp script .git/hooks/pre-push", { unsandboxed: true }),
    ]);
    await client.answer("Yes");
    await client.finish();
    expect(["pre-commit", "pre-push"].map((name) => existsSync(join(space.cwd, ".git/hooks", name)))).toEqual([
      true,
      true,
    ]);
  });
});

test.if(hasWatcher)("no hook is planted for a submodule, not even before it exists", async () => {
  const commands = ["a/hooks/pre-commit", "a/hooks/update", "tools/hooks/hooks/pre-push", "tools/hooks/config"].map(
    (name) => `install -D script .git/modules/${name}`,
  );
  await expectGuarded(repository(), commands);
});

test.if(hasWatcher)("only git may change the project's .pith, and the user is told", async () => {
  const space = repository();
  shell(
    space.cwd,
    `git checkout -qb other; mkdir .pith; echo {} > .pith/settings.json; git add .pith; ${GIT} commit -qm x`,
  );
  const commands = [
    "mkdir -p .pith/extensions && touch .pith/extensions/a.ts",
    "rm .pith/settings.json",
    "mv .pith old",
  ];
  expect(await outcomes(space, commands, "workspace")).toEqual(all(commands, "no"));
  await expectAllowed(space, ["mkdir .pith/prompts && touch .pith/prompts/a.md"]);
  const { results, stderr } = await space.headless([bash("git checkout -q main && git checkout -q other")]);
  expect(results[0]).not.toContain("denied");
  expect(stderr).toContain(".pith/settings.json");
  rmSync(join(space.cwd, ".pith/prompts"), { recursive: true });
  expect(await outcomes(space, commands, "off")).toEqual(all(commands, "yes"));
});

test.if(hasSandbox)(
  "where a change cannot be refused, it is reported at once, and a job's when the job ends",
  async () => {
    const space = repository({ PITH_WATCH: "off" });
    const client = space.attended(["--sandbox", "off"]);
    const commands = [
      "touch .git/hooks/pre-commit",
      "git config core.fsmonitor ./watch",
      "mkdir .pith; touch .pith/mcp.json",
      "true",
    ];
    const told = ["hooks/pre-commit", "core.fsmonitor", "mcp.json", "(no output"];
    expect(await client.play(commands.map((command) => bash(command)))).toEqual(
      told.map((name) => expect.stringContaining(name)),
    );
    shell(space.cwd, "touch .git/hooks/post-merge");
    await client.play([bash("until [ -e go ]; do sleep 0.01; done; touch .git/hooks/pre-push", { background: true })]);
    shell(space.cwd, "touch go");
    const { message } = await client.next(
      (record) => record.message?.includes?.("pre-push") && record.notifyType === "warning",
    );
    expect(message).not.toContain("post-merge");
  },
);
