// Reading values that come without a type: thrown errors and parsed JSON.

export type JsonObject = Record<string, unknown>;
export type Env = Record<string, string | undefined>;
/** Receives a sentence for the user about something that went wrong. The work goes on without it. */
export type Warn = (message: string) => void;

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** The system's name for an error, such as `ENOENT`. */
export function codeOf(error: unknown): string | undefined {
  return error instanceof Error && "code" in error ? String(error.code) : undefined;
}

export function isObject(value: unknown): value is JsonObject {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** The result of `work`, or undefined if it throws. For files and processes that may be gone, whatever the reason. */
export function orUndefined<T>(work: () => T): T | undefined {
  try {
    return work();
  } catch {
    return undefined;
  }
}

/** Undefined for text that is not JSON. */
export function parseJson(text: string): unknown {
  return orUndefined(() => JSON.parse(text));
}

/** Undefined for text that is not a JSON object, such as a line that a crash cut short. */
export function parseObject(text: string): JsonObject | undefined {
  const value = parseJson(text.trim());
  return isObject(value) ? value : undefined;
}
