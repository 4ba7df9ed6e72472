// Whether a call runs, is refused, or needs a person's yes. A call may be several actions, and the strictest verdict holds.

import type { Pith } from "../../core/app/app.ts";
import type { Concern, Decision, Hooks, PendingCall } from "../../core/app/hooks.ts";
import { type Question, seekApproval } from "./ask.ts";
import { type Action, brokenRule, matchingRule, patternOf } from "./rules.ts";

const LISTS = ["deny", "ask", "allow"] as const;
const BROKEN_RULE = "One of the rules in permissions cannot be read.";
const STRICTNESS = { allowed: 0, ask: 1, denied: 2 };

export async function decide(pith: Pith, pending: Hooks["tool_approval"]): Promise<{ decision: Decision }> {
  const { permissions, sandbox } = pith.settings;
  const broken = brokenRule(permissions);
  if (broken)
    pith.ui.warnOnce(`"${broken}" in permissions is not a rule like bash(git push*), so every call needs approval.`);
  const judgements = actionsOf(pending, sandbox !== "off").map((action) => judge(pith, action, pending.concerns));
  const strictest = judgements.reduce((a, b) => (STRICTNESS[b.decision] > STRICTNESS[a.decision] ? b : a));
  return { decision: strictest.decision === "ask" ? await seekApproval(pith, pending, strictest) : strictest };
}

function actionsOf({ call, effects }: PendingCall, isConfined: boolean): Action[] {
  const { writes = [], reads = [], command, unsandboxed, subject = "" } = effects;
  const actions: Action[] = [
    ...writes.map((path): Action => ({ name: "write", kind: "path", subject: path })),
    ...reads.map((path): Action => ({ name: "read", kind: "path", subject: path })),
  ];
  if (command !== undefined)
    actions.push({ name: unsandboxed && isConfined ? "unsandboxed" : "bash", kind: "command", subject: command });
  // Rules are written with the names of the four tools, so any other tool also answers to its own name.
  const isCovered = actions.length > 0 && ["read", "write", "edit", "bash"].includes(call.name);
  return isCovered ? actions : [...actions, { name: call.name, kind: "other", subject }];
}

function judge(pith: Pith, action: Action, concerns: Concern[]): Decision | Question {
  const [deny, ask, allow] = LISTS.map((list) => matchingRule(pith, list, action));
  if (deny) return { decision: "denied", by: "rule", reason: deny };
  if (brokenRule(pith.settings.permissions)) return { decision: "ask", action, why: BROKEN_RULE };
  // An allow rule lifts a concern only if it has a pattern. A bare `bash` only overrules a shorter ask rule.
  const isLifted = allow !== undefined && patternOf(allow) !== undefined;
  const open = concerns.filter((concern) => concern.about === "call" || (!isLifted && isAbout(concern, action)));
  if (ask && ask.length >= (allow?.length ?? 0)) open.unshift({ about: "call", why: `The rule "${ask}" asks first.` });
  if (open.length === 0) return { decision: "allowed", by: allow ? "rule" : "policy", reason: allow };
  const wayOut = open.find((concern) => concern.wayOut)?.wayOut;
  return { decision: "ask", action, why: open.map(({ why }) => why).join(" "), wayOut };
}

function isAbout({ about, path }: Concern, { name, kind, subject }: Action): boolean {
  return kind === "path" ? about === name && (path ?? subject) === subject : about === kind;
}
