// Puts an approval, or any other choice, as a permission request: the one kind of question that every editor can ask.

import { type Dialog, type DialogAnswer, isObject } from "../../core.ts";
import { approvalOf } from "../../shared/approval.ts";
import { asBlock, asText, type Transcript, textContent } from "./transcript.ts";

const YES = "Yes";

/** `isOwnCall`: the question belongs to no tool call, so the editor must be told of a call that stands for it. */
export function permissionRequest(dialog: Dialog & { method: "select" | "confirm" }, transcript: Transcript) {
  const approval = approvalOf(dialog);
  const { toolCallId: callId, text = dialog.message, format } = approval ?? {};
  const diffs = callId && text && format === "diff" ? transcript.diffs(callId, text) : [];
  const question = approval ? [textContent(asText(`${approval.title} ${approval.why}`))] : [];
  const content = [...question, ...(diffs.length > 0 || !text ? diffs : [textContent(asBlock(text))])];
  const call = callId ? transcript.call(callId) : { toolCallId: crypto.randomUUID(), title: dialog.title };
  const choices = approval?.choices.map(({ label, detail, kind }) => ({
    optionId: label,
    name: detail ? `${label}: ${detail}` : label,
    kind,
  }));
  return { toolCall: { ...call, content }, options: choices ?? plainOptions(dialog), isOwnCall: !callId };
}

export function dialogAnswer(response: unknown): DialogAnswer {
  const { outcome, optionId } = isObject(response) && isObject(response.outcome) ? response.outcome : {};
  return outcome === "selected" && typeof optionId === "string" ? { value: optionId, confirmed: optionId === YES } : {};
}

/** A list does not say which of its options agree. So all count as allowing, and one more stands for Esc. */
function plainOptions(dialog: Dialog) {
  const [labels, refusal] = dialog.method === "select" ? [dialog.options, "Cancel"] : [[YES], "No"];
  const options = labels.map((name) => ({ optionId: name, name, kind: "allow_once" }));
  return [...options, { optionId: "pith-cancel", name: refusal, kind: "reject_once" }];
}
