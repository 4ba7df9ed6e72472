// What the UI knows of the app between events, so that drawing never has to ask for it.

import { statSync } from "node:fs";
import { join, resolve } from "node:path";
import type { Result } from "../../app/features/index.ts";
import { readText } from "../../io/config-file.ts";
import { repositoryOf } from "../../io/ignore.ts";
import type { Client } from "./client.ts";
import { shortPath } from "./views/format.ts";

export class Status {
  readonly #client: Client;
  readonly folder: string;
  branch: string | undefined;
  state: Result<{ type: "get_state" }> | undefined;
  stats: Result<{ type: "get_session_stats" }> | undefined;
  settings: Result<{ type: "get_settings" }>["settings"] | undefined;
  queues: { steering: string[]; followUp: string[] } = { steering: [], followUp: [] };
  /** Footer texts and blocks of lines that features and extensions have set, by key. */
  readonly extras = new Map<string, string>();
  readonly widgets = new Map<string, { lines: string[]; below: boolean }>();

  constructor(client: Client) {
    const { cwd, env } = client.app.options;
    this.#client = client;
    this.folder = shortPath(cwd, env.HOME);
  }

  async refresh(): Promise<void> {
    const { app } = this.#client;
    this.branch = branchOf(app.options.cwd);
    this.state = await app.send({ type: "get_state" });
    if (this.stats?.sessionId !== this.state.sessionId) this.stats = undefined;
    // Counting a huge session takes a while, and only the footer waits for it.
    void this.#client.attempt(async () => {
      const stats = await app.send({ type: "get_session_stats" });
      if (stats.sessionId === this.state?.sessionId) this.stats = stats;
    });
  }
}

/** Read from HEAD, which is quicker than running git and runs nothing that the repository names. */
function branchOf(folder: string): string | undefined {
  const repository = repositoryOf(folder);
  if (!repository) return undefined;
  try {
    const dotGit = join(repository, ".git");
    // In a worktree, `.git` is a file that names the real folder.
    const gitFolder = statSync(dotGit).isFile() ? readText(dotGit)?.replace("gitdir:", "").trim() : dotGit;
    const path = resolve(repository, gitFolder ?? "", "HEAD");
    const head = statSync(path).isFile() ? readText(path)?.trim() : undefined;
    return head?.startsWith("ref: ") ? head.replace(/^ref: (?:refs\/heads\/)?/, "") : head?.slice(0, 7);
  } catch {
    return undefined;
  }
}
