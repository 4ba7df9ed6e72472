// `ctx.ui`, on the orchestrator's UI. Extensions are not type-checked when they load, so all is made text here.

import { lacking, namingWhatLacks } from "../../../extensions/lacking.ts";
import type { DialogOptions, ExtensionUI } from "../../../extensions/types.ts";
import type { Core } from "../../core.ts";

const plain = (text: string): string => text;
const uncoloured = (_colour: string, text: string): string => text;
const THEME = { fg: uncoloured, bg: uncoloured, bold: plain, italic: plain, underline: plain, strikethrough: plain };

export class UiBridge {
  readonly api: ExtensionUI;
  openDialogs = 0;
  #core: Core;
  #keys = { statuses: new Set<string>(), widgets: new Set<string>() };

  constructor(core: Core) {
    const { ui } = core;
    this.#core = core;
    this.api = namingWhatLacks<ExtensionUI>("ctx.ui", {
      select: (title, options, more) => this.#ask(more, (all) => ui.select(String(title), options.map(String), all)),
      confirm: (title, message, more) => this.#ask(more, (all) => ui.confirm(String(title), text(message) ?? "", all)),
      input: (title, placeholder, more) => this.#ask(more, (all) => ui.input(String(title), text(placeholder), all)),
      editor: (title, prefill, more) => this.#ask(more, (all) => ui.editor(String(title), text(prefill), all)),
      notify: (message, type) => ui.notify(String(message), type === "warning" || type === "error" ? type : "info"),
      setStatus: (statusKey, status) => {
        this.#keys.statuses.add(statusKey);
        ui.show({ method: "setStatus", statusKey, statusText: text(status) });
      },
      setWidget: (widgetKey, lines, options) => {
        if (typeof lines === "function") throw lacking("ctx.ui.setWidget with a component");
        this.#keys.widgets.add(widgetKey);
        const widgetLines = lines ? [lines].flat().map(String) : undefined;
        ui.show({ method: "setWidget", widgetKey, widgetLines, widgetPlacement: options?.placement });
      },
      setTitle: (title) => ui.show({ method: "setTitle", title: String(title) }),
      setEditorText: (draft) => ui.show({ method: "set_editor_text", text: String(draft) }),
      theme: namingWhatLacks("ctx.ui.theme", THEME),
    });
  }

  /** Removes every status and widget that an extension set. */
  clear(): void {
    for (const key of this.#keys.statuses) this.api.setStatus(key, undefined);
    for (const key of this.#keys.widgets) this.api.setWidget(key, undefined);
  }

  /** A dialog that opens during a run closes when the run is aborted. */
  async #ask<T>(more: DialogOptions | undefined, open: (options: DialogOptions) => Promise<T>): Promise<T> {
    const signal = AbortSignal.any([more?.signal, this.#core.signal].filter((one) => one !== undefined));
    this.openDialogs++;
    try {
      return await open({ timeout: more?.timeout, signal });
    } finally {
      this.openDialogs--;
    }
  }
}

function text(value: unknown): string | undefined {
  return value === undefined || value === null ? undefined : String(value);
}
