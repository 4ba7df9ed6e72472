// Undo's only use of git. It reads the index, and is kept from starting any program that the repository names.

import { dirname, join } from "node:path";

/** The paths that git tracks although an ignore rule matches them, and the folders that lead to them. */
export async function trackedDespiteRules(repository: string, PATH = ""): Promise<Set<string>> {
  const paths = new Set<string>();
  const git = Bun.which("git", { PATH });
  if (!git) return paths;
  const patterns = ["--exclude-standard", "--exclude=node_modules/", "--exclude=__pycache__/"];
  const listing = Bun.spawn([git, "-c", "core.fsmonitor=false", "ls-files", "-z", "-c", "-i", ...patterns], {
    cwd: repository,
    env: { GIT_ALLOW_PROTOCOL: "" },
    stderr: "ignore",
    timeout: 10_000,
  });
  for (const name of (await new Response(listing.stdout).text()).split("\0")) {
    for (let path = join(repository, name); path.length > repository.length; path = dirname(path)) paths.add(path);
  }
  return paths;
}
