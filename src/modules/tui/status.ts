// What the footer and the lines around the editor show. The costly parts are worked out between frames.

import { join } from "node:path";
import type { Pith } from "../../core/app/app.ts";
import { gitFolderOf, repositoryOf } from "../../core/io/place.ts";
import { readText } from "../../core/io/text-file.ts";
import { statsIn, type Totals } from "../../shared/session-stats.ts";

export class Status {
  /** Undefined until pith has started. */
  session: { name?: string; branch?: string; contextTokens: number } | undefined;
  totals: Readonly<Totals> | undefined;
  queues: { steering: string[]; followUp: string[] } = { steering: [], followUp: [] };
  /** Footer texts and blocks of lines that modules and extensions have set, by key. */
  readonly extras = new Map<string, string>();
  readonly widgets = new Map<string, { lines: string[]; below: boolean }>();

  constructor(
    readonly pith: Pith,
    private readonly onCounted: () => void,
  ) {}

  refresh(): void {
    const { session, place, compaction } = this.pith;
    const stats = statsIn(session);
    this.session = { name: stats.name, branch: branchOf(place.root), contextTokens: compaction.measure().tokens };
    // Counting a huge session takes a while, and only the footer waits for it.
    void stats.count().then((totals) => {
      if (session === this.pith.session) this.totals = totals;
      this.onCounted();
    });
  }
}

/** Read from HEAD, which is quicker than running git and runs nothing that the repository names. */
function branchOf(folder: string): string | undefined {
  const gitFolder = gitFolderOf(repositoryOf(folder) ?? folder);
  const head = gitFolder && readText(join(gitFolder, "HEAD"))?.trim();
  return head?.startsWith("ref: ") ? head.replace(/^ref: (?:refs\/heads\/)?/, "") : head?.slice(0, 7);
}
