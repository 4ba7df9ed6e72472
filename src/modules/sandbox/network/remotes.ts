// The git remotes that the user set up. A command can add a remote too, which must not open its host, now or later.
// So each remote that appears while pith runs is noted in PITH_HOME/added-remotes.json, and never counts.

import { join } from "node:path";
import { type JsonObject, orUndefined, type Place, readConfig, readText } from "../../../core.ts";
import { gitFolders } from "../../../shared/git.ts";
import { updateConfig } from "../../../shared/json-edit.ts";

export class Remotes {
  readonly #file: string;
  /** As they were before the first tool call. */
  readonly #atStart: string[];
  readonly #seen: Set<string>;

  constructor(private readonly place: Place) {
    this.#file = join(place.home, "added-remotes.json");
    this.#atStart = this.now();
    this.#seen = new Set(this.#atStart);
  }

  now(): string[] {
    const folder = gitFolders(this.place.root).at(-1);
    const text = (folder && orUndefined(() => readText(join(folder, "config"), { lenient: true }))) ?? "";
    const sections = text.split(/^\s*\[/m).filter((section) => /^remote\s/i.test(section));
    return sections.flatMap((section) => section.match(/(?<=^\s*(push)?url\s*=\s*"?)[^\s"]+/gim) ?? []);
  }

  usersOwn(): string[] {
    const added = orUndefined(() => addedIn(readConfig(this.#file)));
    return added ? this.#atStart.filter((url) => !added.includes(fingerprint(url))) : [];
  }

  async noteAdded(): Promise<void> {
    const fresh = this.now().filter((url) => !this.#seen.has(url));
    if (fresh.length === 0) return;
    for (const url of fresh) this.#seen.add(url);
    await updateConfig(this.#file, (config) => {
      config.added = [...addedIn(config), ...fresh.map(fingerprint)];
    });
  }
}

function addedIn(config: JsonObject): unknown[] {
  return Array.isArray(config.added) ? config.added : [];
}

/** A remote's address may hold a password, so it is not stored. */
function fingerprint(url: string): string {
  return Bun.SHA256.hash(url, "hex");
}
