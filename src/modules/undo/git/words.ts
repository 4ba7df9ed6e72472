// Says in git's words what a restore does to a git folder: "back to branch main; 2 commits restored on branch main".

import { plural } from "../../../shared/text.ts";
import type { Item } from "../file-state.ts";
import type { Scope } from "../scope.ts";
import { branchIn, commonFolderOf, packedRefs, shortRef, textAt, textOf } from "./folders.ts";
import { askGit } from "./objects.ts";

const MAX_NAMED_REFS = 10;

const PARTS: [name: RegExp, words: string][] = [
  [/^(logs\/)?refs\/stash$/, "the stash"],
  [/^index$/, "the index"],
  [/^config(\.worktree)?$/, "the config"],
  [/^hooks\/(.+)/, "hook $1"],
  [/^rebase-.*|^REBASE_HEAD$/, "the rebase in progress"],
  [/^MERGE_.*/, "the merge in progress"],
  [/^(CHERRY_PICK_HEAD|REVERT_HEAD|sequencer.*)$/, "the cherry-pick or revert in progress"],
  [/^(lfs\/)?objects\/.*/, "objects"],
  [/^(packed-refs|reftable\/.*)$/, "the list of refs"],
];

/** What a file in a git folder is. Several files may be one thing. */
export function partName(name: string): string {
  const part = PARTS.find(([pattern]) => pattern.test(name));
  return part ? name.replace(...part) : shortRef(name);
}

/** `steps` are those of the files in `folder`, less git's notes. */
export async function describeGit(scope: Scope, folder: string, steps: Item[]): Promise<string> {
  const byName = new Map(steps.map((step) => [step.path.slice(folder.length + 1), step]));
  const head = byName.get("HEAD");
  const what = /\/worktrees\/[^/]+$/.test(folder) ? "work tree" : "repository";
  if (head?.wanted.kind === "none") return `the ${what} is removed`;
  const headText = head && textOf(scope, head.wanted);
  const branch = headText && shortRef(branchIn(headText));
  if (head?.now.kind === "none") return `the ${what} is restored, on ${branch}`;

  const others = [...byName].filter(([name]) => !/^(HEAD$|packed-refs$|refs\/)/.test(name));
  const parts = Map.groupBy(others, ([name]) => partName(name));
  const phrases = [...parts].map(([part, files]) =>
    files.every(([, { wanted }]) => wanted.kind === "none") ? `${part} removed` : `${part} restored`,
  );
  const all = [...(branch ? [`back to ${branch}`] : []), ...(await describeRefs(scope, folder, byName)), ...phrases];
  return all.join("; ") || "refs stored as before";
}

async function describeRefs(scope: Scope, folder: string, steps: Map<string, Item>): Promise<string[]> {
  const textNow = (name: string): string | undefined => textAt(`${folder}/${name}`);
  const textThen = (name: string): string | undefined => {
    const step = steps.get(name);
    return step ? textOf(scope, step.wanted) : textNow(name);
  };
  const [packedNow, packedThen] = [packedRefs(textNow("packed-refs")), packedRefs(textThen("packed-refs"))];
  const packed = steps.has("packed-refs") ? [...packedNow.keys(), ...packedThen.keys()] : [];
  const moves = [...new Set([...steps.keys(), ...packed])]
    .filter((ref) => ref.startsWith("refs/") && ref !== "refs/stash")
    .map((ref) => ({ ref, from: textNow(ref) ?? packedNow.get(ref), to: textThen(ref) ?? packedThen.get(ref) }))
    .filter(({ from, to }) => from !== to);

  const phrases = moves.slice(0, MAX_NAMED_REFS).map(async ({ ref, from, to }) => {
    if (!from || !to) return `${shortRef(ref)} ${to ? "restored" : "deleted"}`;
    const args = ["rev-list", "--left-right", "--count", "--stdin"];
    const counts = await askGit(scope, `${commonFolderOf(folder)}/objects`, args, [`${to}...${from}`]);
    const [restored, dropped] = counts.toString().split("\t").map(Number);
    const words = [
      restored && `${plural(restored, "commit")} restored`,
      dropped && `${plural(dropped, "commit")} taken back`,
    ];
    const known = words.filter(Boolean).join(" and ");
    return known ? `${known} on ${shortRef(ref)}` : `${shortRef(ref)} back at ${shortRef(branchIn(to))}`;
  });
  const rest = moves.length > MAX_NAMED_REFS ? [`${moves.length - MAX_NAMED_REFS} more refs`] : [];
  return [...(await Promise.all(phrases)), ...rest];
}
