// Tells the model what it would otherwise spend a turn on: who is there, the git branch, what the folder holds, and
// whether rg exists. What is said of the folder stays as it was at the session's start.

import { readdirSync } from "node:fs";
import { orUndefined, type Pith } from "../../core.ts";
import { branchOf } from "../../shared/git.ts";

const MAX_NAMES_BYTES = 160;
const AUDIENCE = {
  present: "The user is here and can answer.",
  absent: "Nobody can answer or approve: decide alone.",
};

export default function facts(pith: Pith): void {
  // Empty until there is a session, so that a start reads no folder.
  let known: string | undefined = "";
  pith.on("session_start", () => {
    known = undefined;
  });
  pith.registerSection("audience", () => (pith.ui.available ? AUDIENCE.present : AUDIENCE.absent));
  function folder(): string {
    known ??= pith.session.prefix?.sections.folder ?? pith.mask(describeFolder(pith));
    return known;
  }
  // It changes most often between sessions, and a server's cache is good up to the first change.
  pith.registerSection("folder", folder, "late");
}

function describeFolder({ place: { cwd }, options }: Pith): string {
  const branch = orUndefined(() => branchOf(cwd));
  const git = branch ? `Git branch: ${quoted(branch.slice(0, 60))}.` : "No git repository.";
  const rg = Bun.which("rg", { PATH: options.env.PATH ?? "" }) ? "Search with rg." : "No rg; use grep.";
  return `${git} ${rg} Top level: ${topLevel(cwd)}`;
}

/** When not all fit, folders come first and hidden names last. */
function topLevel(folder: string): string {
  const entries = orUndefined(() => readdirSync(folder, { withFileTypes: true })) ?? [];
  const names = entries.filter(({ name }) => name !== ".git").map((one) => one.name + (one.isDirectory() ? "/" : ""));
  const rank = (name: string): number => (name.startsWith(".") ? 2 : name.endsWith("/") ? 0 : 1);
  const shown: string[] = [];
  for (const name of names.sort().sort((a, b) => rank(a) - rank(b))) {
    if (Buffer.byteLength(shown.join(" ") + quoted(name)) > MAX_NAMES_BYTES) break;
    shown.push(quoted(name));
  }
  if (shown.length < names.length) shown.push(`(${names.length - shown.length} more)`);
  return shown.join(" ") || "(empty)";
}

/** A name comes from the project, and must not read as a sentence of the prompt. */
function quoted(name: string): string {
  return /^[\p{L}\p{N}_./@+-]+$/u.test(name) ? name : JSON.stringify(name);
}
