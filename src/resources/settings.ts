// Every setting, with its default and the values that it takes.

export interface Settings {
  defaultProvider?: string;
  defaultModel?: string;
  defaultThinkingLevel?: (typeof THINKING_LEVELS)[number];
  steeringMode: (typeof QUEUE_MODES)[number];
  followUpMode: (typeof QUEUE_MODES)[number];
  compaction: { enabled: boolean };
  /** Without a timeout, the provider picks one that suits a local or a hosted model. */
  retry: { enabled: boolean; maxRetries: number; firstTokenTimeoutMs?: number; stallTimeoutMs?: number };
  shellPath?: string;
  bashTimeoutSeconds: number;
  sandbox: (typeof SANDBOX_MODES)[number];
  writablePaths: string[];
  permissions: { allow: string[]; ask: string[]; deny: string[] };
  undo: { enabled: boolean; maxMegabytes: number };
  hideThinkingBlock: boolean;
  /** 0 turns the notification off. */
  notifyAfterSeconds: number;
  extensionTimeoutSeconds: number;
}

export const DEFAULT_SETTINGS: Settings = {
  steeringMode: "one-at-a-time",
  followUpMode: "one-at-a-time",
  compaction: { enabled: true },
  retry: { enabled: true, maxRetries: 5 },
  bashTimeoutSeconds: 120,
  sandbox: "workspace",
  writablePaths: [],
  permissions: { allow: [], ask: [], deny: [] },
  undo: { enabled: true, maxMegabytes: 1024 },
  hideThinkingBlock: false,
  notifyAfterSeconds: 30,
  extensionTimeoutSeconds: 10,
};

const THINKING_LEVELS = ["off", "minimal", "low", "medium", "high", "xhigh", "max"] as const;
const QUEUE_MODES = ["one-at-a-time", "all"] as const;
/** From the loosest to the strictest. */
export const SANDBOX_MODES = ["off", "workspace", "offline", "read-only"] as const;

export interface ValueRule {
  /** Completes "must be ...". */
  expected: string;
  choices?: readonly unknown[];
  accepts(value: unknown): boolean;
}

const flag: ValueRule = { ...oneOf([true, false]), expected: "true or false" };
const text: ValueRule = { expected: "text in quotes", accepts: (value) => typeof value === "string" && value !== "" };
const texts: ValueRule = {
  expected: 'a list of texts, such as ["a", "b"]',
  accepts: (value) => Array.isArray(value) && value.every(text.accepts),
};

function oneOf(choices: readonly unknown[]): ValueRule {
  const expected = `one of ${choices.map((choice) => `"${choice}"`).join(", ")}`;
  return { expected, choices, accepts: (value) => choices.includes(value) };
}

function between(least: number, most: number): ValueRule {
  const accepts = (value: unknown): boolean => typeof value === "number" && value >= least && value <= most;
  return { expected: `a number from ${least} to ${most}`, accepts };
}

// A timer cannot be set much further ahead than this.
const MAX_SECONDS = 2_000_000;

/** By dotted key. */
export const VALUE_RULES: ReadonlyMap<string, ValueRule> = new Map(
  Object.entries({
    defaultProvider: text,
    defaultModel: text,
    defaultThinkingLevel: oneOf(THINKING_LEVELS),
    steeringMode: oneOf(QUEUE_MODES),
    followUpMode: oneOf(QUEUE_MODES),
    "compaction.enabled": flag,
    "retry.enabled": flag,
    "retry.maxRetries": between(0, 1000),
    "retry.firstTokenTimeoutMs": between(1, MAX_SECONDS * 1000),
    "retry.stallTimeoutMs": between(1, MAX_SECONDS * 1000),
    shellPath: text,
    bashTimeoutSeconds: between(0.01, MAX_SECONDS),
    sandbox: oneOf(SANDBOX_MODES),
    writablePaths: texts,
    "permissions.allow": texts,
    "permissions.ask": texts,
    "permissions.deny": texts,
    "undo.enabled": flag,
    "undo.maxMegabytes": between(0, 1_000_000),
    hideThinkingBlock: flag,
    notifyAfterSeconds: between(0, MAX_SECONDS),
    extensionTimeoutSeconds: between(0.01, MAX_SECONDS),
  }),
);
