// The prompt templates that come with pith. One of the user's or the project's with the same name replaces it.

export const BUILT_IN_TEMPLATES = [
  {
    name: "init",
    description: "[wishes] Write an AGENTS.md for this project",
    body: `Write an AGENTS.md at the root of this project, for a coding agent that has never seen it.
First read the README, the build and CI files, and a few source files and tests. If an AGENTS.md or CLAUDE.md exists, improve that file instead, and keep what still holds.
Say what the project is, the exact commands to build, to lint, and to run all tests and one test, where things live, and the conventions that the code does not make obvious.
Name only commands that you found in the project. Leave out general advice, and stay under 60 lines.`,
  },
  {
    name: "review",
    description: "[branch, commit or focus] Review the changes, and change nothing",
    body: `Review the changes in this repository, and change no file.
Unless I name something else below, those are the uncommitted changes, untracked files included, or if there are none, the commits of this branch that the main branch lacks.
Read the code around each change, and its callers. Look for wrong results, lost data, security holes and missing tests. Skip matters of taste.
List what you find, the worst first. For each, give the file and line, a case that goes wrong, and a fix. If you find nothing, say so.`,
  },
];
