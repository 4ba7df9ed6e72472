// Puts one question before the user: a call with its exact command or diff, or a host that a command wants to reach.

import type { Decision, Hooks, PendingCall, Pith, ToolCall } from "../../core.ts";
import { parseExactly } from "../../core.ts";
import type { Approval, ApprovalAnswer, ApprovalChoice } from "../../shared/approval.ts";
import type { Action } from "../../shared/rules.ts";
import { maskTyped } from "../../shared/secrets.ts";
import { visibleText } from "../../shared/text.ts";
import {
  exactOffer,
  hostOffers,
  type Offer,
  openRememberedFolders,
  remember,
  rememberedEntries,
  shownPath,
} from "./remembered.ts";

const ONCE = "Yes, once";
const NO = "No";
/** For a client that can only pick from a list. The terminal takes the reason in the dialog itself. */
const NO_WITH_REASON = "No, and say why";

export interface Question {
  decision: "ask";
  action: Action;
  /** Sentences for both the user and the model. */
  why: string;
  wayOut?: string;
  /** The ask rule that fits the call. */
  asking?: string;
  /** A folder or a prefix that would cover this call. */
  wider?: Offer;
}

export async function seekApproval(pith: Pith, { call, signal }: PendingCall, question: Question): Promise<Decision> {
  const { action, why, wayOut, wider } = question;
  const exact = exactOffer(pith.place, action, call.name);
  const isRemembered = rememberedEntries(pith, action.kind).includes(exact.entry);
  if (isRemembered) return { decision: "allowed", by: "remembered", reason: why };
  if (!pith.ui.available)
    return { decision: "denied", by: "headless", reason: `${why} ${wayOut ?? ruleFor(question)}` };

  const subject = action.kind === "path" ? shownPath(pith.place, action.subject) : action.subject;
  const title = action.kind === "command" ? "Run this command" : `Allow ${call.name} ${subject}`.trim();
  const request = { title: `${title}?`, why, toolCallId: call.id, ...(await exactText(pith, call, action)) };
  return ask(pith, request, wider ? [exact, wider] : [exact], signal);
}

export function askAboutHost(pith: Pith, { host, why, command, toolCallId, signal }: Hooks["host_approval"]) {
  const title = `Let ${command ? "this command" : "a background job"} connect to ${host}?`;
  return ask(pith, { title, why, text: command, format: "command", toolCallId }, hostOffers(pith.place, host), signal);
}

async function ask(
  pith: Pith,
  request: Omit<Approval, "choices">,
  offers: Offer[],
  signal: AbortSignal,
): Promise<Decision> {
  const always = offers.map(({ label, detail }): ApprovalChoice => {
    return { label: visibleText(label), detail: visibleText(detail), kind: "allow_always" };
  });
  const choices: ApprovalChoice[] = [
    { label: ONCE, kind: "allow_once" },
    ...always,
    { label: NO, kind: "reject_once" },
  ];
  const [title, why, text] = [visibleText(request.title), visibleText(request.why), visibleText(request.text ?? "")];
  const approval: Approval = { ...request, title, why, text, choices };
  const options = [...choices.map(({ label }) => label), NO_WITH_REASON];
  const dialog = { method: "select", title: `${title} ${why}`, options, message: text, picker: { approval } } as const;
  const answer: ApprovalAnswer = await pith.ui.ask(dialog, { signal });

  const offer = offers[always.findIndex(({ label }) => label === answer.value)];
  if (offer) await remember(pith, offer).then(() => openRememberedFolders(pith));
  if (offer || answer.value === ONCE) return { decision: "allowed", by: "user", reason: request.why };
  const wantsToSayWhy = answer.value === NO_WITH_REASON;
  const reason = wantsToSayWhy
    ? await pith.ui.input("What should the model know?", undefined, { signal })
    : answer.reason;
  return { decision: "denied", by: "user", reason: reason ? await maskTyped(pith, reason) : undefined };
}

async function exactText(
  pith: Pith,
  call: ToolCall,
  { kind, name, subject }: Action,
): Promise<Pick<Approval, "text" | "format">> {
  const tool = pith.agent.state.tools.find((one) => one.name === call.name);
  // The error of an edit that does not apply may quote the file, which the model must not see before the user agrees.
  const diff = await tool?.preview?.(call.arguments).catch(() => undefined);
  if (diff) return { text: `--- ${subject}\n+++ ${subject}\n${diff}`, format: "diff" };
  if (kind === "command") return { text: subject, format: "command" };
  if (name === "read" && !tool?.preview) return { text: subject };
  // YAML is as exact as JSON and easier to read. An integer too long for a number is shown as its digits.
  return { text: Bun.YAML.stringify(parseExactly(JSON.stringify(call.arguments), String), null, 2) };
}

function ruleFor({ action: { name, subject }, asking = "" }: Question): string {
  const rule = subject && subject.length < 200 ? `${name}(${subject})` : `${name}(*)`;
  // Only a longer allow rule wins.
  if (rule.length <= asking.length) return "To allow it, take that rule out of permissions.ask in settings.json.";
  return `To allow it, add ${JSON.stringify(rule)} to permissions.allow in settings.json.`;
}
