// One scale of thinking levels, mapped to what each model offers.

import type { Model, ThinkingLevel } from "./types.ts";

export const THINKING_LEVELS: readonly ThinkingLevel[] = ["off", "minimal", "low", "medium", "high", "xhigh", "max"];

/** A level in the terms that a protocol needs. */
export interface Thinking {
  on: boolean;
  /** The vendor's word for it. Few have one for `off`. */
  effort?: string;
  level: ThinkingLevel;
}

/** `xhigh` and `max` are offered only where the model's map names them. */
export function thinkingLevelsOf({ reasoning, thinkingLevelMap = {} }: Model): ThinkingLevel[] {
  if (!reasoning) return ["off"];
  return THINKING_LEVELS.filter((level) => {
    const word = thinkingLevelMap[level];
    return level === "xhigh" || level === "max" ? Boolean(word) : word !== null;
  });
}

/** The level itself, else the next above it that the model has, else its highest. */
export function nearestThinkingLevel(model: Model, wanted: ThinkingLevel): ThinkingLevel {
  const levels = thinkingLevelsOf(model);
  const rank = THINKING_LEVELS.indexOf(wanted);
  return levels.find((level) => THINKING_LEVELS.indexOf(level) >= rank) ?? levels.at(-1) ?? "off";
}

/** Undefined when the request should not mention thinking at all. */
export function thinkingFor(model: Model, wanted: ThinkingLevel): Thinking | undefined {
  const level = nearestThinkingLevel(model, wanted);
  const on = level !== "off";
  if (!model.reasoning || (!on && model.guessed?.includes("reasoning"))) return undefined;
  return { on, effort: model.thinkingLevelMap?.[level] ?? (on ? level : undefined), level };
}
