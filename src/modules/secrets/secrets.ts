// All that one pith knows of secrets.

import { type Env, type Pith, statsOf } from "../../core.ts";
import { ANY_MASK, Masker } from "./masker.ts";
import { Places } from "./places.ts";
import { isDistinct } from "./values.ts";

export class Secrets {
  readonly masker: Masker;
  readonly places: Places;
  /** The secrets in the user's prompts. The user gave them to be used, so their masks work in any file and command. */
  readonly typed = new Map<string, string>();
  /** By path, what this turn's edits look for. */
  readonly oldTexts = new Map<string, string[]>();
  /** By mask, the source files in which the model has met it. */
  readonly #sourcesOfMask = new Map<string, Set<string>>();
  #providerKeys: string[] = [];
  #isStale = true;
  #hasLookedBelow = false;
  #sentCount = 0;
  /** The variables that hold a provider's key. */
  #withheld: string[] = [];

  constructor(private readonly pith: Pith) {
    const home = statsOf(pith.place.userHome);
    this.masker = new Masker(`${home?.ino} ${home?.birthtimeMs}`);
    this.places = new Places(this.masker.known, pith.place);
  }

  markStale(): void {
    this.#isStale = true;
    this.#hasLookedBelow = false;
  }

  /** Looks at the files and variables once a run, and again when a key command or a renewal has brought a new key. */
  refresh(): this {
    const { models, options } = this.pith;
    const sentCount = models.keys.sent.length;
    if (!this.#isStale && sentCount === this.#sentCount) return this;
    [this.#isStale, this.#sentCount] = [false, sentCount];
    const holders = models.keyHolders();
    const [names, keys] = [models.keys.variables(holders), models.keys.secrets(holders).filter(isDistinct)];
    const holdsKey = (name: string): boolean =>
      names.includes(name) || keys.some((key) => options.env[name]?.includes(key));
    this.#withheld = Object.keys(options.env).filter(holdsKey);
    this.#providerKeys = keys;
    for (const key of keys) this.places.learnValue(key);
    this.places.learnVariables(options.env);
    this.places.learnUsualFiles();
    return this;
  }

  /** A command can print any file, so more places are read than for the other tools. */
  beforeCommand(command: string): void {
    if (!this.#hasLookedBelow) this.places.learnEnvFilesBelow();
    this.#hasLookedBelow = true;
    this.places.learnFilesNamedIn(command);
  }

  noteMasks(path: string, masked: string): void {
    if (!this.places.isSource(path)) return;
    for (const mask of masked.match(ANY_MASK) ?? []) this.#sourcesOfMask.getOrInsert(mask, new Set()).add(path);
  }

  wasSeenIn(path: string, mask: string): boolean {
    return this.#sourcesOfMask.get(mask)?.has(path) ?? false;
  }

  /** A value from a place for secrets may be copied only if the source has it anyway, as a test has that of `.env.test`. */
  mayCopy(mask: string, value: string): boolean {
    if (this.#providerKeys.some((key) => key.includes(value) || value.includes(key))) return false;
    return this.#sourcesOfMask.has(mask) || !this.places.holds(value);
  }

  /** A provider's key is pith's own, and no command needs it. Every other secret stays. Undefined means the usual. */
  withoutProviderKeys(env: Env | undefined): Env | undefined {
    if (this.#withheld.length === 0) return env;
    const safe = { ...(env ?? this.pith.options.env) };
    for (const name of this.#withheld) delete safe[name];
    return safe;
  }
}
