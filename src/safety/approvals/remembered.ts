// The answers "always for this project". They live in PITH_HOME, where neither the project nor a command can add one.

import { join } from "node:path";
import { readConfig, updateConfig } from "../../io/config-file.ts";
import type { Action } from "./rules.ts";

const FILE = "approvals.json";

export function isRemembered(home: string, project: string, action: Action): boolean {
  return listIn(readConfig(join(home, FILE))[project]).includes(entryFor(action));
}

export function remember(home: string, project: string, action: Action): Promise<void> {
  return updateConfig(join(home, FILE), (projects) => {
    projects[project] = [...new Set([...listIn(projects[project]), entryFor(action)])];
  });
}

/** Compared exactly: a `*` in an approved command is no wildcard. */
function entryFor({ name, subject }: Action): string {
  return `${name} ${subject}`.trim();
}

function listIn(value: unknown): unknown[] {
  return Array.isArray(value) ? value : [];
}
