// Turns a dialog that a module or an extension asks for into a question of the host, and its result into the answer.

import { type Dialog, type DialogAnswer, plainText } from "../../core.ts";
import type { Chosen, Menu } from "../../shared/picker.ts";
import { oneLine, visibleText } from "../../shared/text.ts";
import type { Host } from "./host.ts";
import { diffLines, isDiff } from "./views/diff.ts";

type Answer = DialogAnswer & { chosen?: Chosen<unknown> };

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
  if (dialog.method === "select" && dialog.picker)
    return { chosen: await host.choose(dialog.picker as Menu<unknown>, signal) };
  // What is approved must be seen whole, so nothing is dropped from it, not even a control character.
  const text = dialog.message ?? "";
  const message = isDiff(text) ? diffLines(text, host.output.width).join("\n") : visibleText(text);
  const options = dialog.method === "select" ? dialog.options : ["Yes", "No"];
  const items = options.map((value) => ({ value, label: plainText(value).replaceAll("\n", " ") }));
  const { value } = (await host.choose({ title, message, items }, signal)) ?? {};
  return dialog.method === "select" ? { value } : { confirmed: value === "Yes" };
}
