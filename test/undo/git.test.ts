// The contract for git's state. It holds whether commands are watched or the files are compared.

import { expect, test } from "bun:test";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { bash } from "../support/calls.ts";
import { scratch } from "../support/scratch.ts";
import { forBothWays, GIT_INIT, gitState, later, PAUSE, sh } from "./support.ts";

/** Three commits on main, a branch that conflicts with them, a tag, a stash, and work that is staged or not. */
const HISTORY = `${GIT_INIT}; git tag v1
git checkout -qb side; echo side > a; git commit -qam side; git checkout -q main
echo 2 > a; git commit -qam second; echo 3 > a; git commit -qam third
echo stashed > b; git stash -q`;
const DIRTY = "echo staged > b; git add b; echo unstaged > b; echo new > untracked";
const FILES = { a: "1\n", b: "1\n", "d/c": "1\n" };
const hasReftable = /ref-format/.test(sh("/", "git init -h 2>&1 || true"));

forBothWays((project, isWatching) => {
  /** Waits until git can trust the index, which is when the comparing way relies on blobs. */
  async function repository(setup = HISTORY, files = FILES) {
    const here = project(files, { setup });
    await later();
    here.sh("git update-index -q --refresh --force-write-index || true");
    return here;
  }

  test.each([
    ["git commit -qam fourth", /git +1 commit taken back on branch main; the index restored\n/],
    ["git reset -q --hard HEAD~2", /git +2 commits restored on branch main/],
    ["git checkout -qf side", /git +back to branch main/],
    ["git checkout -qb new; git commit -qam work", /back to branch main; branch new deleted/],
    ["git checkout -qf --detach v1", /back to branch main/],
    ["git branch -qD side; git tag -d v1", /branch side restored; tag v1 restored/],
    ["git update-index --skip-worktree b", /the index restored/],
    ["git update-index --assume-unchanged b", /the index restored/],
    ["git stash clear", /the stash restored/],
    ["git stash -qu", /the stash restored/],
    [
      "git reset -q --hard; git checkout -q side; git rebase main || true",
      /back to branch main.*the rebase in progress removed/,
    ],
    ["git reset -q --hard; git merge side || true", /the merge in progress removed/],
    ["git remote add origin https://example.com/x", /the config restored/],
    [
      "git branch -qD side; git stash clear; git reflog expire --expire=now --all; git gc -q --prune=now",
      /side restored/,
    ],
    ["git worktree add -q inner side", /the work tree is removed/],
    ["find . -mindepth 1 -delete", /the repository is restored, on branch main/],
    ["find .git -delete; git init -q -b other; git add -A; git commit -qm new", /back to branch main/],
    ["find . -type f ! -name config ! -path '*/hooks/*' -exec sed -i.x s/1/2/g {} +", /objects restored/],
  ])("git reads as before after: %s", async (command, words) => {
    const here = await repository(`${HISTORY}; ${DIRTY}`);
    const before = [here.gitState(), here.picture()];
    await here.play(command);
    const after = here.picture();
    expect(await here.undoAll()).toMatch(words);
    expect([here.gitState(), here.picture()]).toEqual(before);
    await here.undoAll("--redo");
    expect(here.picture()).toEqual(after);
    await here.undoAll();
    expect([here.gitState(), here.picture()]).toEqual(before);
  });

  test.each([
    ["packed", `${HISTORY}; git gc -q`],
    ["with SHA-256", HISTORY.replace("git init", "git init --object-format=sha256")],
    ["with an index of version 4", `${HISTORY}; git update-index --index-version 4; touch n; git add -N n`],
    [
      "with converted line ends",
      `printf '* text=auto eol=crlf\\n' > .gitattributes; ${HISTORY}; rm a; git checkout -q a`,
    ],
    [
      "with a filter",
      `git init -q -b main; git config filter.f.clean 'tr 1 7'; echo 'c filter=f' > .gitattributes; ${HISTORY}`,
    ],
  ])("a repository %s comes back from nothing", async (_what, setup) => {
    const here = await repository(setup);
    const before = [here.gitState(), here.picture()];
    await here.play("find . -mindepth 1 -delete");
    await here.undoAll();
    expect([here.gitState(), here.picture()]).toEqual(before);
  });

  test.skipIf(!hasReftable)(
    "the refs of a reftable come back, unless the user has moved one (needs git 2.45)",
    async () => {
      const here = await repository(HISTORY.replace("git init", "git init --ref-format=reftable"));
      const before = here.gitState();
      await here.play("git checkout -qb new; echo 4 > a; git commit -qam fourth; git branch -qD side");
      await here.undoAll();
      expect(here.gitState()).toBe(before);
      await here.undoAll("--redo");
      const mine = here.sh("git commit -q --allow-empty -m mine; git for-each-ref");
      await here.undo("--force");
      expect(here.sh("git fsck --no-dangling; git for-each-ref")).toBe(mine);
    },
  );

  test.skipIf(!hasReftable).each(["sha1", "sha256"])(
    "a reftable of %s does not come back once git has deleted a commit that it names (needs git 2.45)",
    async (hash) => {
      const init = `git init --ref-format=reftable --object-format=${hash}`;
      const here = await repository(HISTORY.replace("git init", init));
      await here.play("git branch -qD side; git reflog expire --expire=all --all; echo 4 > a");
      const left = here.sh("git prune; git for-each-ref");
      expect((await here.undo()).stdout).toContain("the list of refs (git has deleted a commit in it since)");
      expect(here.sh("git fsck --no-dangling; git for-each-ref")).toBe(left);
    },
  );

  test("a repository comes back after a kill that left it without a valid HEAD", async () => {
    const here = await repository(HISTORY);
    const before = here.gitState();
    const child = here.start(`exec 3> .git/HEAD; ${PAUSE}`);
    await here.paused();
    child.kill("SIGKILL");
    await child.exited;
    await here.undoAll();
    expect(here.gitState()).toBe(before);
  });

  test("nested repositories, submodules and bare ones come back", async () => {
    const setup = `(cd d; ${GIT_INIT}); git clone -q --bare d bare.git; echo bare.git > .gitignore; ${GIT_INIT} 2>/dev/null
      git -c protocol.file.allow=always submodule -q add ./bare.git sub; git commit -qm sub`;
    const here = await repository(setup);
    const state = () => [...[".", "d", "sub"].map(here.gitState), here.sh("git -C bare.git log --all")];
    const before = state();
    await here.play("find d -delete; cd sub; echo 2 > c; git commit -qam two; git push -q origin HEAD:other");
    expect(await here.undoAll()).toMatch(
      /modules\/sub: 1 commit taken back.*bare\.git: branch other deleted.*d\/\.git: the repo/s,
    );
    expect(state()).toEqual(before);
  });

  test("a linked work tree's commits are taken back in the main repository", async () => {
    const cwd = join(scratch(), "tree");
    const here = await repository(`${HISTORY}; git worktree add -q ${cwd} side`);
    const before = gitState(cwd);
    await here.headless([bash("echo x > a; git commit -qam x")], [], { cwd });
    expect((await here.run(["undo", "--yes"], { cwd })).stdout).toContain("1 commit taken back on branch side");
    expect(gitState(cwd)).toBe(before);
  });

  test("a hook that was deleted or overwritten comes back", async () => {
    const here = await repository(`${GIT_INIT}; for h in pre-commit pre-push; do echo mine > .git/hooks/$h; done`);
    await here.play("rm .git/hooks/pre-commit");
    await here.play("echo other > .git/hooks/pre-push", ["--sandbox", "off"]);
    expect(await here.undoAll()).toContain("hook pre-push restored");
    await here.undoAll();
    expect(here.sh("cat .git/hooks/pre-commit .git/hooks/pre-push")).toBe("mine\nmine\n");
  });

  test("undo runs nothing that the repository names", async () => {
    const ran = join(scratch(), "ran");
    const here = await repository();
    for (const key of ["core.fsmonitor", "core.pager", "filter.lfs.clean", "filter.lfs.smudge"])
      here.sh(`git config ${key} 'touch ${ran}'; echo '* filter=lfs' > .gitattributes`);
    await here.play("echo 2 > b; cat .git/refs/heads/side > .git/refs/heads/main");
    expect(await here.undoAll()).toContain("2 commits restored and 1 commit taken back");
    expect([here.read("b"), existsSync(ran)]).toEqual(["1\n", false]);
  });

  test("it works where git is missing", async () => {
    const here = await repository();
    here.env.PATH = scratch();
    sh(here.env.PATH, "for p in bash sh rm; do ln -s $(command -v $p); done");
    const before = here.gitState();
    await here.play("rm -r a .git/refs/heads/side");
    await here.undoAll();
    expect(here.gitState()).toBe(before);
  });

  test("git status between the run and the undo changes nothing", async () => {
    const here = await repository(`${HISTORY}; ${DIRTY}`);
    const before = here.gitState();
    await here.play("git commit -qam fourth");
    here.sh("touch -t 202001010000 a; git status");
    await here.undoAll();
    expect(here.gitState()).toBe(before);
  });

  test("a ref that the user has moved stays, even with --force, and so does what is checked out", async () => {
    const here = await repository();
    await here.play("echo 4 > a; git commit -qam fourth; git branch -qD side; git stash drop -q");
    here.sh("echo mine > b; git commit -qam mine; echo mine > d/c; git stash -q");
    const mine = here.sh("git rev-parse main stash");
    const { leftAlone } = await here.undo("--force");
    expect(leftAlone).toMatchObject({
      ".git: branch main": "you have moved it since",
      ".git: the stash": expect.any(String),
    });
    expect(here.sh("git rev-parse main stash")).toBe(mine);
    expect(here.sh("git status --porcelain; git log -1 --format=%s side")).toBe(" M a\nside\n");
    here.gitState();
  });

  test("the index stays after the user has committed what the run staged", async () => {
    const here = await repository();
    await here.play("echo 4 > a; git add a");
    here.sh("git commit -qm mine");
    await here.undo();
    expect(here.sh("git status --porcelain")).toBe(" M a\n");
  });

  test("packed refs come back one by one, beside those that the user has changed", async () => {
    const here = await repository(`${HISTORY}; git branch mine; git branch again; git gc -q`);
    await here.play("git branch -qD side again");
    here.sh("git branch -qD mine; git branch again v1; git pack-refs --all");
    await here.undo("--force");
    expect(here.sh("git branch --format='%(refname:short) %(subject)'")).toBe("again first\nmain third\nside side\n");
  });

  test("the branch that the user is on survives, also where the run has packed it", async () => {
    const here = await repository();
    await here.play("git branch new; git pack-refs --all");
    here.sh("git checkout -q new");
    const commit = here.sh("git rev-parse HEAD");
    await here.undo("--force");
    expect(here.sh("git rev-parse new")).toBe(commit);
  });

  test("the user's work on top of the run's commit is whole after the run has deleted the repository", async () => {
    const here = await repository();
    function userCommitsFirst() {
      here.sh("git checkout -qb mine; echo mine > b; git commit -qam mine");
      return bash("find .git -delete");
    }
    await here.play(["echo run > a; git commit -qam run", userCommitsFirst]);
    await here.undo("--force");
    expect(here.sh("git fsck --no-dangling 2>&1; git log -3 --format=%s mine")).toBe("mine\nrun\nthird\n");
  });

  test("an index is not restored if git has deleted what was staged in it", async () => {
    const here = await repository(`${HISTORY}; ${DIRTY}`);
    await here.play("git reset -q --hard");
    here.sh("git gc -q --prune=now");
    expect((await here.undo()).leftAlone).toEqual({ ".git: the index": "git has deleted what was staged in it since" });
    expect([here.read("b"), here.gitState()]).toEqual(["unstaged\n", expect.stringContaining(" M b")]);
  });

  test("a ref is not pointed at a commit that git has deleted since", async () => {
    const here = await repository();
    await here.play("git branch -qD side");
    here.sh("git reflog expire --expire=now --all; git gc -q --prune=now");
    expect((await here.undo()).leftAlone).toEqual({ ".git: branch side": "git has deleted its commit since" });
    here.gitState();
  });

  const FORGET = "git reflog expire --expire=now --all; git gc -q --prune=now";
  test.each([
    ["the stash", "", "git stash clear", "git gc -q --prune=now", "find .git -delete; git init -qb main"],
    ["branch side", "", "git branch -qD side", FORGET, "find .git -delete"],
    ["branch side", "git gc -q", "git branch -qD side", FORGET, "find .git -delete"],
    ["branch side", "git pack-refs --all", "git branch -f side main", "rm -r .git/logs; git prune", "rm a"],
    ["HEAD", "git checkout -q side", "git checkout -q main; git branch -qD side", FORGET, "rm a"],
  ])("%s does not come back without its commit: %s; %s; %s; %s", async (part, setup, first, users, second) => {
    const here = await repository(`${HISTORY}\n${setup}`);
    function afterUser() {
      here.sh(users);
      return bash(second);
    }
    await here.play([first, afterUser]);
    expect((await here.undo("--force")).leftAlone[`.git: ${part}`]).toBe("git has deleted its commit since");
    expect(here.sh("git fsck --no-dangling 2>&1; git log --format=%s main")).toBe("third\nsecond\nfirst\n");
  });

  test("a work tree that the run made keeps its branch, and still works, once the user has used it", async () => {
    const here = await repository();
    await here.play("git worktree add -q tree");
    here.sh("cd tree; echo mine > mine; git add mine");
    await here.undo();
    expect(here.sh("cd tree; git log -1 --format='%s %D'; git diff --cached --name-only")).toBe(
      "third HEAD -> tree, main\nmine\n",
    );
  });

  test("a reflog comes back without the entries whose commits git has deleted", async () => {
    const here = await repository(`${HISTORY}; git commit -q --allow-empty -m gone; git reset -q HEAD~`);
    await here.play("rm -r .git/logs .git/ORIG_HEAD");
    here.sh("git prune");
    await here.undoAll();
    expect(here.sh("git fsck --no-dangling 2>&1; git log -g --format=%s main")).toBe("third\nthird\nsecond\nfirst\n");
  });

  test("files are not restored into another branch unasked", async () => {
    const here = await repository();
    await here.play("echo run > b; git branch made");
    here.sh("git checkout -q made");
    const refused = await here.undo();
    expect(refused).toMatchObject({ code: 1, stderr: expect.stringContaining("--force") });
    expect(refused.stdout).toContain("These files come from branch main, and branch made is checked out now.");
    expect(here.read("b")).toBe("run\n");
    await here.undo("--force");
    expect([here.read("b"), here.sh("git status --porcelain --branch")]).toEqual(["1\n", "## made\n"]);
  });

  test("a repository that the run made goes whole, or stays whole once the user has committed to it", async () => {
    const here = project(FILES);
    await here.play(GIT_INIT);
    expect(await here.undoAll()).toContain("the repository is removed");
    expect(here.names()).toEqual(["a", "b", "d"]);
    await here.undoAll("--redo");
    here.sh("echo mine > a; git commit -qam mine");
    const mine = here.gitState();
    expect((await here.undo("--force")).leftAlone).toEqual({
      ".git: the repository": "you have used this repository since",
    });
    expect(here.gitState()).toBe(mine);
  });

  test("nothing is copied that git holds, or that no command touched", async () => {
    const files = Object.fromEntries(Array.from({ length: 50 }, (_, number) => [`f${number}`, `tracked ${number}`]));
    const here = await repository(GIT_INIT, files);
    await here.play("rm f7");
    const isCopied = (content) => here.filesInStore(`objects/${Bun.SHA256.hash(content, "hex")}`).length > 0;
    expect(Object.values(files).filter(isCopied)).toEqual(["tracked 7"]);
    if (isWatching) expect(here.filesInStore("objects/*")).toHaveLength(1);
  });
});
