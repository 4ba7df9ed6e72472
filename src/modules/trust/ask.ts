// Asks about each folder, and keeps the answers in PITH_HOME, out of a project's reach. Trust is not a sandbox.

import { existsSync } from "node:fs";
import { join, relative } from "node:path";
import { canonicalPath, isObject, messageOf, type Pith, readConfig } from "../../core.ts";
import { updateConfig } from "../../shared/json-edit.ts";
import { fingerprint } from "./fingerprint.ts";
import type { ProjectFolder } from "./folders.ts";

const [NOT_NOW, YES, NEVER] = ["Not now", "Trust it", "Never for this project"];
const QUESTION = "Trust this project?";
const WHAT_IT_MEANS =
  "Extensions and MCP servers run with all your rights, so read them first. " +
  "AGENTS.md and CLAUDE.md load either way. Trust is not a sandbox.";

/** Gives the folders that are trusted. Whatever goes wrong, the answer is no. */
export async function decideTrust(pith: Pith, folders: ProjectFolder[]): Promise<string[]> {
  const { ui, options } = pith;
  const fail = (error: unknown): void =>
    ui.notify(`Cannot decide whether to trust this project: ${messageOf(error)}`, "error");
  const trusted: string[] = [];
  for (const one of folders) {
    if (options.approve !== false && (await storedOrAsked(pith, one).catch(fail))) trusted.push(one.folder);
  }
  const skipped = folders
    .filter(({ folder }) => !trusted.includes(folder))
    .map((one) => listPaths(one, pith.place.cwd));
  if (skipped.length === 0) return trusted;
  // A resumed session's prompt may still list skills that were trusted then.
  pith.prefix.renew();
  const wayOut = ui.available && options.approve === undefined ? "Run /trust" : "Pass --approve";
  ui.warn(`This project is not trusted, so pith skipped ${skipped.join(", ")}. ${wayOut} to change that.`);
  return trusted;
}

export async function askAgain(pith: Pith, folders: ProjectFolder[]): Promise<void> {
  if (folders.length === 0) throw new Error("This project has nothing that needs trust.");
  const answers: unknown[] = [];
  for (const one of folders) answers.push(await askAndStore(pith, one));
  if (answers.some((answer) => answer !== undefined)) await pith.reload();
}

async function storedOrAsked(pith: Pith, one: ProjectFolder): Promise<boolean | undefined> {
  const records = readConfig(join(pith.place.home, "trust.json"));
  // The answer for the working folder also covers a folder above it that holds only other agents' skills and prompts.
  const hasOnlySkills = one.executable.length === 0 && !existsSync(join(one.folder, ".pith"));
  const record = records[one.folder] ?? (hasOnlySkills ? records[canonicalPath(pith.place.cwd)] : undefined);
  if (!isObject(record)) return pith.ui.available && (await askAndStore(pith, one));
  if (record.approved !== true) return false;
  if (hasOnlySkills || record.sha256 === fingerprint(one.folder, one.executable)) return true;
  return askAndStore(pith, one, "This project changed since you trusted it. Trust it again?");
}

/** Whether the user trusts the folder. Undefined for "not now", which is not stored. */
async function askAndStore({ ui, place }: Pith, one: ProjectFolder, title = QUESTION): Promise<boolean | undefined> {
  // The hash is taken first, so that a change made while the question is open is not approved too.
  const sha256 = fingerprint(one.folder, one.executable);
  const message = `${one.folder} brings ${listPaths(one, one.folder)}.\n${WHAT_IT_MEANS}`;
  // The safe answer comes first: someone who is already typing a prompt may press Enter.
  const answer = await ui.select(title, [NOT_NOW, YES, NEVER], { message });
  if (answer !== YES && answer !== NEVER) return undefined;
  const record = answer === YES ? { approved: true, sha256 } : { approved: false };
  await updateConfig(join(place.home, "trust.json"), (records) => Object.assign(records, { [one.folder]: record }));
  return record.approved;
}

function listPaths({ executable, textOnly }: ProjectFolder, from: string): string {
  return [...executable, ...textOnly].map((path) => relative(canonicalPath(from), path)).join(", ");
}
