// Loads extensions one after another, and takes them away again.

import { type Dispose, type Hooks, type Pith, Registry, type SourceInfo } from "../../core.ts";
import { Clock } from "./clock.ts";
import { type Common, Extension } from "./extension.ts";
import { extensionFiles, withFreshModules } from "./imports.ts";
import { listWhatDoesNothing } from "./stand-ins.ts";
import { catchStrayErrors } from "./stray-errors.ts";

export class Loader {
  readonly #common: Common;
  readonly #restoreListeners: Dispose[];
  readonly #reported = new Set<string>();
  #extensions: Extension[] = [];

  constructor(private readonly pith: Pith) {
    const report: Common["report"] = (...args) => this.#report(...args);
    this.#common = { pith, clock: new Clock(pith), loadHandlers: new Registry(), report };
    const paths = (): string[] => this.#extensions.map(({ source }) => source.path);
    this.#restoreListeners = catchStrayErrors(paths, (path, error) => this.#report(path, "background", error));
    pith.on(
      "doctor",
      ({ findings }) => void findings.push(...listWhatDoesNothing(extensionFiles, this.#common.dialect)),
    );
  }

  /** Replaces the extensions that are loaded. Gives the paths of those that failed. */
  async load(sources: SourceInfo[], reason: Hooks["load"]["reason"]): Promise<string[]> {
    this.#unload();
    this.#reported.clear();
    const { pausedDuring } = this.#common.clock;
    this.#common.dialect ??= (await this.pith.fire("find_dialect", { pausedDuring })).dialect;
    this.pith.tools.setActive(this.pith.tools.all().map(({ name }) => name));
    this.#extensions = sources.map((source) => new Extension(source, this.#common));
    const failed: string[] = [];
    await withFreshModules(async () => {
      for (const extension of this.#extensions) if (!(await extension.load())) failed.push(extension.source.path);
    });
    await this.#common.loadHandlers.fire("load", { reason });
    return failed;
  }

  close(): void {
    this.#unload();
    for (const restore of this.#restoreListeners) restore();
  }

  #unload(): void {
    for (const extension of this.#extensions) extension.unload();
  }

  /** Each error is told once, because a broken `message_update` handler fails for every delta. */
  #report(extensionPath: string, event: string, error: string): void {
    const key = [extensionPath, event, error].join("\n");
    if (this.#reported.has(key) && !event.startsWith("/")) return;
    this.#reported.add(key);
    void this.pith.emit({ type: "extension_error", extensionPath, event, error });
  }
}
