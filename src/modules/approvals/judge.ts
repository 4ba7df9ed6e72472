// Whether a call runs, is refused, or needs a person's yes. A call may be several actions, and one refusal stops it.

import type { Concern, Decision, Hooks, PendingCall, Pith } from "../../core.ts";
import { type Action, brokenRule, idleRules, matchingRule, patternOf } from "../../shared/rules.ts";
import { type Question, seekApproval } from "./ask.ts";
import { rememberedRules, widerOffer } from "./remembered.ts";

const LISTS = ["deny", "ask", "allow"] as const;
const BROKEN_RULE = "One of the rules in permissions cannot be read.";
const HOW_TO_WRITE = "Give each rule one pattern, without quotes around it, as in bash(git push*).";

export async function decide(pith: Pith, pending: Hooks["tool_approval"]): Promise<{ decision?: Decision }> {
  const { sandbox } = pith.settings;
  for (const mistake of mistakesInRules(pith)) pith.ui.warnOnce(mistake);
  const actions = actionsOf(pending, sandbox !== "off");
  // A concern that fits none of the actions must not get lost, so it counts for the whole call.
  const concerns = pending.concerns.map((concern): Concern => {
    return actions.some((action) => isAbout(concern, action)) ? concern : { ...concern, about: "call" };
  });
  const judgements = actions.map((action) => judge(pith, action, concerns));
  const decisions = judgements.filter((judgement) => judgement.decision !== "ask");
  const questions = judgements.filter((judgement) => judgement.decision === "ask");
  // An earlier handler's yes spares the questions, but never passes a `deny` rule.
  const settled = decisions.find((one) => one.decision === "denied") ?? pending.decision;
  if (settled) return { decision: settled };
  let [decision] = decisions;
  // Each path and each command needs its own yes. An edit, which writes and reads one path, needs only one.
  for (const [first, ...rest] of Map.groupBy(questions, ({ action }) => `${action.kind} ${action.subject}`).values()) {
    if (first && decision?.decision !== "denied")
      decision = await seekApproval(pith, pending, rest.reduce(merged, first));
  }
  return { decision };
}

export function mistakesInRules(pith: Pith): string[] {
  const broken = brokenRule(pith);
  if (broken) return [`"${broken}" in permissions is not a rule, so every call needs approval. ${HOW_TO_WRITE}`];
  return idleRules(pith).map((rule) => `"${rule}" in permissions guards nothing, because no tool has that name.`);
}

function merged(first: Question, other: Question): Question {
  const why = first.why.includes(other.why) ? first.why : `${first.why} ${other.why}`;
  return { ...first, why, wider: other.wider && first.wider };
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
  if (brokenRule(pith)) return { decision: "ask", action, why: BROKEN_RULE, wayOut: "Correct that rule." };
  // An allow rule lifts a concern only if it has a pattern. A bare `bash` only overrules a shorter ask rule.
  const isLifted = allow !== undefined && patternOf(allow) !== undefined;
  const open = concerns.filter((concern) => concern.about === "call" || (!isLifted && isAbout(concern, action)));
  const asking = ask && ask.length >= (allow?.length ?? 0) ? ask : undefined;
  if (open.length === 0 && !asking) return { decision: "allowed", by: allow ? "rule" : "policy", reason: allow };
  const reasons = open.map((concern) => concern.why);
  const why = (asking ? [`The rule "${asking}" asks first.`, ...reasons] : reasons).join(" ");

  // A yes to a folder or a prefix covers what is routine there: not a forced push, a hook or a more specific ask rule.
  function isCoveredBy(rule: string): boolean {
    const isMoreSpecific = (patternOf(rule) ?? "").length > (patternOf(asking ?? "") ?? "").length;
    // Whoever may change a file must see it.
    const rules = action.name === "read" ? [rule, rule.replace(/^write/, "read")] : [rule];
    return isMoreSpecific && open.every(({ isOutside }) => isOutside) && !!matchingRule(pith, "allow", action, rules);
  }
  if (rememberedRules(pith, action.kind).some(isCoveredBy))
    return { decision: "allowed", by: "remembered", reason: why };
  const wider = widerOffer(pith.place, action);
  const wayOut = open.find((concern) => concern.wayOut)?.wayOut;
  return { decision: "ask", action, why, wayOut, asking, wider: wider && isCoveredBy(wider.entry) ? wider : undefined };
}

function isAbout({ about, path }: Concern, { name, kind, subject }: Action): boolean {
  return kind === "path" ? about === name && (path ?? subject) === subject : about === kind;
}
