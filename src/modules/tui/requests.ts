// Turns a dialog that a module or an extension asks for into a question of the host, and its result into the answer.

import { type Dialog, plainText } from "../../core.ts";
import { type Approval, type ApprovalAnswer, approvalOf } from "../../shared/approval.ts";
import type { Chosen, Menu } from "../../shared/picker.ts";
import { cyan } from "../../shared/style.ts";
import { hang, wrap } from "../../shared/terminal/layout.ts";
import { oneLine, visibleText } from "../../shared/text.ts";
import type { Host } from "./host.ts";
import type { ApprovalView, Choice } from "./terminal/approval-dialog.ts";
import { diffLines, isDiff } from "./views/diff.ts";

type Answer = ApprovalAnswer & { chosen?: Chosen<unknown> };
type Asked = Omit<Approval, "choices"> & { choices: Choice[] };

const [YES, NO] = [/^\W*(?:yes|allow)\b/i, /^\W*(?:no|not|deny|block)\b/i];
/** Each choice of an approval has a digit. */
const MAX_CHOICES = 9;

export function isDialog(request: { method: string }): request is Dialog {
  return ["select", "confirm", "input", "editor"].includes(request.method);
}

export async function askDialog(host: Host, dialog: Dialog, signal: AbortSignal): Promise<Answer> {
  const title = visibleText(dialog.title);
  if (dialog.method === "editor") return { value: await host.ask({ title, initial: dialog.prefill }, signal) };
  if (dialog.method === "input") {
    const field = { singleLine: true, placeholder: oneLine(dialog.placeholder ?? ""), secret: dialog.secret };
    return { value: await host.ask({ title, initial: dialog.prefill, ...field }, signal) };
  }
  const approval = approvalOf(dialog);
  if (approval) return approve(host, approval, signal, true);
  if (dialog.method === "select" && dialog.picker)
    return { chosen: await host.choose(dialog.picker as Menu<unknown>, signal) };
  const { message: text = "" } = dialog;
  const options = dialog.method === "select" ? dialog.options : ["Yes", "No"];
  // A short list that explains itself or offers a yes asks for consent, which a search must not be able to give.
  if (options.length <= MAX_CHOICES && (text || options.some((option) => YES.test(option)))) {
    const format = isDiff(text) ? "diff" : undefined;
    const { value } = await approve(host, { title, why: "", text, format, choices: options.map(choiceOf) }, signal);
    return dialog.method === "select" ? { value } : { confirmed: value === "Yes" };
  }
  const items = options.map((value) => ({ value, label: plainText(value).replaceAll("\n", " ") }));
  return { value: (await host.choose({ title, message: visibleText(text), items }, signal))?.value };
}

function choiceOf(label: string): Choice {
  return { label, kind: YES.test(label) ? "allow_once" : NO.test(label) ? "reject_once" : undefined };
}

/** What is approved must be seen whole, so nothing is dropped from it, not even a control character. */
async function approve(host: Host, asked: Asked, signal: AbortSignal, takesReason = false): Promise<Answer> {
  const { title, why, text = "", format } = asked;
  const body: ApprovalView["body"] = (width) => {
    if (format === "diff") return diffLines(text, width);
    if (format === "command") return hang(cyan("$ "), visibleText(text), width);
    return text ? wrap(visibleText(text), width) : [];
  };
  const choices = asked.choices.map(({ label, detail = "", kind }) => {
    return { label: visibleText(Bun.stripANSI(label)), detail: visibleText(detail), kind };
  });
  const approval = { title: visibleText(title), why: visibleText(why), body, choices, takesReason };
  const { choice, reason } = (await host.approve(approval, signal)) ?? {};
  return { value: asked.choices.find((_, index) => choices[index] === choice)?.label, reason };
}
