// Shows what features and extensions ask to show, and sends back the answers to their dialogs.

import type { AppEvent, Dialog, Display } from "../../app/events.ts";
import type { Answer } from "../../app/ui.ts";
import { oneLine } from "../../text/excerpt.ts";
import { plainText } from "../../text/plain.ts";
import { visibleText } from "../../text/visible.ts";
import type { Client } from "./client.ts";
import { diffLines, isDiff } from "./views/diff.ts";

type Request = Extract<AppEvent, { type: "extension_ui_request" | "extension_ui_closed" }>;

export class Requests {
  readonly #client: Client;
  readonly #open = new Map<string, AbortController>();

  constructor(client: Client) {
    this.#client = client;
  }

  handle(request: Request): void {
    if (request.type === "extension_ui_closed") this.#open.get(request.id)?.abort();
    else if (isDialog(request)) void this.#client.attempt(() => this.#answer(request.id, request));
    else this.#show(request);
  }

  #show(display: Display): void {
    const { host, status, transcript } = this.#client;
    switch (display.method) {
      case "notify":
        if (display.format === "diff") transcript.say(diffLines(display.message, host.width));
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
      case "set_editor_text":
        host.setDraft(display.text);
    }
  }

  async #answer(id: string, dialog: Dialog): Promise<void> {
    const controller = new AbortController();
    this.#open.set(id, controller);
    // The answer may depend on them.
    this.#client.transcript.releaseNotes();
    this.#client.alertIfLong(dialog.title);
    let answer: Answer = { cancelled: true };
    try {
      answer = await this.#ask(dialog, controller.signal);
    } finally {
      this.#open.delete(id);
      await this.#client.app.send({ type: "extension_ui_response", id, ...answer });
    }
  }

  async #ask(dialog: Dialog, signal: AbortSignal): Promise<Answer> {
    const { host } = this.#client;
    const title = visibleText(dialog.title);
    if (dialog.method === "input" || dialog.method === "editor") {
      const question =
        dialog.method === "editor"
          ? { title, initial: dialog.prefill }
          : { title, placeholder: oneLine(dialog.placeholder ?? ""), secret: dialog.secret, singleLine: true };
      const value = await host.ask(question, signal);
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
