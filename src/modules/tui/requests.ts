// Shows what modules and extensions ask to show, and sends back the answers to their dialogs.

import type { Pith } from "../../core/app/app.ts";
import type { AppEvent, Dialog, Display } from "../../core/app/events.ts";
import type { DialogAnswer } from "../../core/app/ui.ts";
import { oneLine, plainText } from "../../core/io/text.ts";
import type { Chosen, Menu } from "../../shared/picker.ts";
import { visibleText } from "../../shared/text.ts";
import type { Activity } from "./activity.ts";
import type { Host } from "./host.ts";
import type { Status } from "./status.ts";
import type { Transcript } from "./transcript.ts";
import { diffLines, isDiff } from "./views/diff.ts";

type Request = Extract<AppEvent, { type: "extension_ui_request" | "extension_ui_closed" }>;

/** The parts of the client that a request can reach. */
interface Parts {
  pith: Pith;
  host: Host;
  status: Status;
  transcript: Transcript;
  activity: Activity;
  attempt(work: () => unknown): Promise<boolean>;
  alertIfLong(message: string): void;
}

export class UiRequests {
  readonly #open = new Map<string, AbortController>();

  constructor(private readonly client: Parts) {}

  handle(request: Request): void {
    if (request.type === "extension_ui_closed") this.#open.get(request.id)?.abort();
    else if (isDialog(request)) void this.client.attempt(() => this.#answer(request.id, request));
    else this.#show(request);
  }

  #show(display: Display): void {
    const { host, status, transcript, activity } = this.client;
    switch (display.method) {
      case "notify":
        if (display.format === "diff") transcript.say(diffLines(display.message, host.width));
        else if (display.format === "quiet") transcript.remark(plainText(display.message));
        else transcript.note(display.message, display.notifyType);
        break;
      case "setStatus":
        if (display.statusText) status.extras.set(display.statusKey, display.statusText.replaceAll("\n", " "));
        else status.extras.delete(display.statusKey);
        break;
      case "setWidget": {
        const { widgetKey, widgetLines: lines, widgetPlacement } = display;
        if (lines) status.widgets.set(widgetKey, { lines, below: widgetPlacement === "belowEditor" });
        else status.widgets.delete(widgetKey);
        break;
      }
      case "setTitle":
        host.setTitle(display.title);
        break;
      case "setWorkingMessage":
        activity.announce(display.message);
        break;
      case "set_editor_text":
        if (display.keepDraft) host.giveBack(display.text);
        else host.setDraft(display.text);
    }
  }

  async #answer(id: string, dialog: Dialog): Promise<void> {
    const controller = new AbortController();
    this.#open.set(id, controller);
    // The answer may depend on them.
    this.client.transcript.releaseNotes();
    this.client.alertIfLong(dialog.title);
    let answer: DialogAnswer = { cancelled: true };
    try {
      answer = await this.#ask(dialog, controller.signal);
    } finally {
      this.#open.delete(id);
      this.client.pith.ui.answer(id, answer);
    }
  }

  async #ask(dialog: Dialog, signal: AbortSignal): Promise<DialogAnswer & { chosen?: Chosen<unknown> }> {
    const { host } = this.client;
    const title = visibleText(dialog.title);
    if (dialog.method === "select" && dialog.picker) {
      const chosen = await host.choose(dialog.picker as Menu<unknown>, signal);
      return { chosen, cancelled: !chosen };
    }
    if (dialog.method === "input" || dialog.method === "editor") {
      const line = dialog.method === "input" && {
        placeholder: oneLine(dialog.placeholder ?? ""),
        secret: dialog.secret,
      };
      const value = await host.ask({ title, initial: dialog.prefill, singleLine: Boolean(line), ...line }, signal);
      return { value, cancelled: value === undefined };
    }
    // What is approved must be seen whole, so nothing is dropped from it, not even a control character.
    const text = dialog.message ?? "";
    const message = isDiff(text) ? diffLines(text, host.width).join("\n") : visibleText(text);
    const options = dialog.method === "select" ? dialog.options : ["Yes", "No"];
    const items = options.map((value) => ({ value, label: plainText(value).replaceAll("\n", " ") }));
    const chosen = await host.choose({ title, message, items }, signal);
    if (!chosen) return { cancelled: true };
    return dialog.method === "select" ? { value: chosen.value } : { confirmed: chosen.value === "Yes" };
  }
}

function isDialog(request: Dialog | Display): request is Dialog {
  return ["select", "confirm", "input", "editor"].includes(request.method);
}
