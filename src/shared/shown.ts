// A result or a notice is written for the model. Its `details` can hold what a person should see in its place.

import { isObject } from "../core.ts";

export interface ShownDetails {
  /** Plain text that displays use in place of the content. Empty shows nothing. */
  shown?: string;
}

export function shownText(details: unknown): string | undefined {
  return isObject(details) && typeof details.shown === "string" ? details.shown : undefined;
}
