// Whether a call runs, is refused, or needs a person's yes. A call may be several actions, and the strictest verdict holds.

import type { Pith } from "../../core/app/app.ts";
import type { Concern, Decision, Hooks, PendingCall } from "../../core/app/hooks.ts";
import type { Place } from "../../core/io/place.ts";
import { seekApproval } from "./ask.ts";
import { type Action, brokenRule, matchingRule, type Permissions, patternOf } from "./rules.ts";

type Judgement =
  | { verdict: "allow"; rule?: string }
  | { verdict: "deny"; rule: string }
  /** `why` is a sentence for both the user and the model. */
  | { verdict: "ask"; why: string; wayOut?: string };

const STRICTNESS = ["allow", "ask", "deny"];

export async function decide(pith: Pith, pending: Hooks["tool_approval"]): Promise<Decision> {
  const { permissions } = pith.settings;
  const broken = brokenRule(permissions);
  if (broken)
    pith.ui.warnOnce(`"${broken}" in permissions is not a rule like bash(git push*), so every call needs approval.`);
  const judgements = actionsOf(pending, pith.settings.sandbox !== "off").map((action) => {
    return { ...judge(action, pending.concerns, permissions, pith.place), action };
  });
  const strictest = judgements.reduce((a, b) =>
    STRICTNESS.indexOf(b.verdict) > STRICTNESS.indexOf(a.verdict) ? b : a,
  );
  if (strictest.verdict === "ask") return seekApproval(pith, pending, strictest);
  const { verdict, rule } = strictest;
  return { decision: verdict === "allow" ? "allowed" : "denied", by: rule ? "rule" : "policy", reason: rule };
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

function judge(action: Action, concerns: Concern[], permissions: Permissions, place: Place): Judgement {
  const [deny, ask, allow] = (["deny", "ask", "allow"] as const).map((list) =>
    matchingRule(permissions, list, action, place),
  );
  if (deny) return { verdict: "deny", rule: deny };
  if (brokenRule(permissions)) return { verdict: "ask", why: "One of the rules in permissions cannot be read." };
  // A blanket rule such as `bash` only saves questions that other rules raise. A concern takes a pattern to lift.
  const isLifted = allow !== undefined && patternOf(allow) !== undefined;
  const open = concerns.filter((concern) => concern.about === "call" || (!isLifted && isAbout(concern, action)));
  if (ask && ask.length >= (allow?.length ?? 0)) open.unshift({ about: "call", why: `The rule "${ask}" asks first.` });
  if (open.length === 0) return { verdict: "allow", rule: allow };
  return {
    verdict: "ask",
    why: open.map(({ why }) => why).join(" "),
    wayOut: open.find(({ wayOut }) => wayOut)?.wayOut,
  };
}

function isAbout({ about, path }: Concern, { name, kind, subject }: Action): boolean {
  return kind === "path" ? about === name && (path ?? subject) === subject : about === kind;
}
