// A dialect lets the extensions of another agent run in pith. The loader gives every extension pith's own API, with
// time limits and checks. A module that answers `find_dialect` adds that agent's names and packages on top.

import type { Dispose, Pith } from "../core.ts";

declare module "../core/app/hooks.ts" {
  interface Hooks {
    /** Comes once, before the first extension loads. */
    find_dialect: { pausedDuring: PausedDuring; dialect?: Dialect };
  }
}

/** Keeps the time limits of handlers from running out while they wait for `work`. */
export type PausedDuring = <T>(work: Promise<T>) => Promise<T>;

export interface LoadingExtension {
  /** pith as the extension has it. What is registered here goes away with the extension. */
  api: Pith;
  /** Calls `dispose` when the extension is unloaded. */
  keep(dispose: Dispose): Dispose;
  /** Runs the extension's code, and reports what it throws. */
  guard(what: string, action: () => unknown): Promise<unknown>;
  report(what: string, error: unknown): void;
}

export interface Dialect {
  /** The last argument of a handler of an event, a tool or a shortcut, and that of a command. */
  context: object;
  commandContext: object;
  /** What this extension's API has besides, or in place of, pith's own members. */
  membersFor(extension: LoadingExtension): object;
  /** The packages that need not be installed, and what each of them exports. */
  packages: RegExp;
  exports: object;
  /** Matches a missing import, written `NAME from PACKAGE`, that would only draw something. */
  cosmeticImport: RegExp;
  /** The members and events that are there, but do nothing. */
  cosmeticNames: string[];
}
