import { expect, test } from "bun:test";
import { scratch } from "../support/scratch.ts";
import { forBothWays, GIT_INIT } from "./support.ts";

forBothWays((project) => {
  function withRemote() {
    const remote = scratch();
    const setup = `${GIT_INIT}; git init -q --bare ${remote}; git remote add origin ${remote}; git push -qu origin main`;
    const here = project({ a: "1\n" }, { setup, settings: { writablePaths: [remote] } });
    return { here, remote };
  }

  test("undo does not claim to take back a push, and git still knows what the remote holds", async () => {
    const { here } = withRemote();
    await here.play("echo 2 > a; git commit -qam second; git push -q");

    const { stdout } = await here.undo();
    expect(stdout).toContain("1 commit taken back on branch main");
    expect(stdout).not.toContain("taken back on origin/main");
    expect(stdout).toContain("origin/main (the run pushed to it, and undo cannot take back a push)");
    expect(here.sh("git status -sb")).toBe("## main...origin/main [behind 1]\n");

    await here.undo("--redo");
    expect(here.sh("git status -sb")).toBe("## main...origin/main\n");
  });

  test("a fetch that follows the user's own push is taken back", async () => {
    const { here, remote } = withRemote();
    here.sh(`git push -q ${remote} $(git commit-tree -p HEAD -m theirs 'HEAD^{tree}'):refs/heads/main`);
    const before = here.gitState();
    await here.play("git pull -q --ff-only");

    expect((await here.undo()).stdout).not.toContain("pushed");
    expect(here.gitState()).toBe(before);
  });
});
