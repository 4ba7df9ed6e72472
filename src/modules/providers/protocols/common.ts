// What several protocols do alike.

import { badStop, cutOff, type Reply } from "../../../core.ts";

/** By thinking level, for models that take a number of tokens. */
export const BUDGETS = { off: 0, minimal: 1024, low: 4096, medium: 10_240, high: 20_480, xhigh: 24_576, max: 24_576 };

/** Where roles must alternate: joins the parts of neighbouring turns that have one role. */
export function mergeTurns<Part>(turns: [role: string, parts: Part[]][]): [role: string, parts: Part[]][] {
  const merged: [string, Part[]][] = [];
  for (const [role, parts] of turns) {
    const last = merged.at(-1);
    if (last?.[0] === role) last[1].push(...parts);
    else merged.push([role, [...parts]]);
  }
  return merged;
}

/** Ends the reply by the vendor's stop reason. A reason that is in neither list is a failure. */
export function finishReply(reply: Reply, reasons: { stop: string[]; length: string[] }, explanation?: string): void {
  const reason = reply.message.rawStopReason;
  if (!reason) throw cutOff(reply.model);
  if (reasons.stop.includes(reason)) reply.finish("stop");
  else if (reasons.length.includes(reason)) reply.finish("length");
  else throw badStop(reply.model, reason, explanation);
}
