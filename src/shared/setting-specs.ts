// The two kinds of list that a guard's settings come in.

import type { SettingSpec } from "../core.ts";

const LIST = {
  type: "array",
  items: { type: "string", minLength: 1 },
  description: 'a list of texts, such as ["a", "b"]',
  default: [],
};

/** Each entry loosens a guard, so a project can add none. */
export const USERS_OWN_LIST: SettingSpec = {
  ...LIST,
  tighten: (own, added: string[]) => (added.length ? undefined : own),
};

/** Each entry tightens a guard, so a project's are added to the user's. */
export const GROWING_LIST: SettingSpec = { ...LIST, tighten: (own: string[], added: string[]) => [...own, ...added] };
