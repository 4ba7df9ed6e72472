// A repository may keep its refs in a stack of binary tables. Git reads them for undo, from copies in a repository of
// the store's own, so that it sees no configuration that a command could have written.

import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import type { Scope } from "../scope.ts";
import { runGit } from "./objects.ts";

/** A table begins with `REFT` and its version. Git writes version 2 only for SHA-256. */
const VERSION_OFFSET = 4;

/** The objects that the refs in these tables name. The oldest table comes first. */
export async function targetsInTables(scope: Scope, tables: Buffer[]): Promise<string[]> {
  mkdirSync(scope.store.pathOf("git"), { recursive: true, mode: 0o700 });
  const folder = mkdtempSync(scope.store.pathOf("git", "tables-"));
  try {
    for (const name of ["objects", "refs", "reftable"]) mkdirSync(`${folder}/${name}`);
    const format = tables[0]?.[VERSION_OFFSET] === 2 ? "sha256" : "sha1";
    const extensions = `[extensions]\nrefstorage = reftable\nobjectformat = ${format}\n`;
    writeFileSync(`${folder}/config`, `[core]\nrepositoryformatversion = 1\n${extensions}`);
    writeFileSync(`${folder}/HEAD`, "ref: refs/heads/.invalid\n");
    for (const [index, table] of tables.entries()) writeFileSync(`${folder}/reftable/${index}.ref`, table);
    writeFileSync(`${folder}/reftable/tables.list`, tables.map((_, index) => `${index}.ref\n`).join(""));
    const args = ["for-each-ref", "--include-root-refs", "--format=%(objectname)"];
    return (await runGit(scope, args, { GIT_DIR: folder })).toString().match(/.+/g) ?? [];
  } finally {
    rmSync(folder, { recursive: true });
  }
}
