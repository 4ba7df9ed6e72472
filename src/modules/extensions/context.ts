// `ctx`, which an extension's handlers get: a view of pith under the names of Pi's API.

import type { DialogOptions, Pith } from "../../core.ts";
import type * as api from "../../shared/extension-api.ts";
import { sendCommand } from "../../shared/rpc.ts";
import { contextUsage, labelsOf, statsIn } from "../../shared/session-stats.ts";
import { showingFailure } from "./actions.ts";
import type { Clock } from "./clock.ts";
import { lacking, namingWhatLacks, refuseOptions } from "./lacking.ts";

const plain = (text: string): string => text;
const uncoloured = (_colour: string, text: string): string => text;
const THEME = { fg: uncoloured, bg: uncoloured, bold: plain, italic: plain, underline: plain, strikethrough: plain };

export function createContexts(pith: Pith, clock: Clock) {
  const shown = { statuses: new Set<string>(), widgets: new Set<string>() };
  const ui = namingWhatLacks("ctx.ui", createUi(pith, clock, shown));
  return {
    context: namingWhatLacks("ctx", createContext(pith, ui)),
    commandContext: namingWhatLacks("ctx", Object.assign(createContext(pith, ui), sessionControls(pith))),
    /** Removes every status and widget that an extension set. */
    clearScreenParts(): void {
      for (const key of shown.statuses) ui.setStatus(key, undefined);
      for (const key of shown.widgets) ui.setWidget(key, undefined);
    },
  };
}

function createContext(pith: Pith, ui: api.ExtensionUI): api.ExtensionContext {
  return {
    cwd: pith.place.cwd,
    mode: pith.options.mode,
    ui,
    sessionManager: namingWhatLacks("ctx.sessionManager", sessionReader(pith)),
    modelRegistry: namingWhatLacks("ctx.modelRegistry", {
      find: (provider, id) => pith.models.find(provider, id),
      getAvailable: () => pith.models.available(),
    }),
    get hasUI() {
      return pith.ui.available;
    },
    get model() {
      return pith.model;
    },
    get thinkingLevel() {
      return pith.agent.state.thinkingLevel;
    },
    get signal() {
      return pith.signal;
    },
    isIdle: () => !pith.busy,
    isProjectTrusted: () => pith.trustedFolders.length > 0,
    hasPendingMessages: () => pith.agent.hasQueued,
    getSystemPrompt: () => pith.prefix.text(),
    getContextUsage: () => contextUsage(pith),
    abort: () => void pith.stop(),
    shutdown: () => void pith.idle().then(() => pith.emit({ type: "shutdown_requested" })),
    compact({ customInstructions, onComplete, onError } = {}) {
      const compacting = pith.idle().then(() => pith.compaction.compact(customInstructions));
      void showingFailure(pith, "compact", compacting.then(onComplete, onError));
    },
  };
}

/** Extensions are not type-checked when they load, so all is made text here. */
function createUi(pith: Pith, clock: Clock, shown: Record<"statuses" | "widgets", Set<string>>): api.ExtensionUI {
  const { ui } = pith;
  const text = (value: unknown): string | undefined =>
    value === undefined || value === null ? undefined : String(value);
  /** A dialog that opens during a run closes when the run is aborted. */
  function ask<T>(more: DialogOptions | undefined, open: (options: DialogOptions) => Promise<T>): Promise<T> {
    const signal = AbortSignal.any([more?.signal, pith.signal].filter((one) => one !== undefined));
    return clock.pausedDuring(open({ timeout: more?.timeout, signal }));
  }
  return {
    select: (title, options, more) => ask(more, (all) => ui.select(String(title), options.map(String), all)),
    confirm: (title, message, more) => ask(more, (all) => ui.confirm(String(title), text(message) ?? "", all)),
    input: (title, placeholder, more) => ask(more, (all) => ui.input(String(title), text(placeholder), all)),
    editor: async (title, prefill, more) =>
      (await ask(more, (all) => ui.ask({ method: "editor", title: String(title), prefill: text(prefill) }, all))).value,
    notify: (message, type) => ui.notify(String(message), type === "warning" || type === "error" ? type : "info"),
    setStatus(statusKey, status) {
      shown.statuses.add(statusKey);
      ui.show({ method: "setStatus", statusKey, statusText: text(status) });
    },
    setWidget(widgetKey, lines, options) {
      if (typeof lines === "function") throw lacking("ctx.ui.setWidget with a component");
      shown.widgets.add(widgetKey);
      const widgetLines = lines ? [lines].flat().map(String) : undefined;
      ui.show({ method: "setWidget", widgetKey, widgetLines, widgetPlacement: options?.placement });
    },
    setTitle: (title) => ui.show({ method: "setTitle", title: String(title) }),
    setEditorText: (draft) => ui.show({ method: "set_editor_text", text: String(draft) }),
    theme: namingWhatLacks("ctx.ui.theme", THEME),
  };
}

/** The changes of session belong to the history module, so they are sent as its commands. */
function sessionControls(pith: Pith): Omit<api.ExtensionCommandContext, keyof api.ExtensionContext> {
  function change(command: object, more?: object): Promise<{ cancelled: boolean }> {
    refuseOptions("a change of session", more, ["setup", "withSession", "position", "replaceInstructions"]);
    return sendCommand(pith, { ...more, ...command }) as Promise<{ cancelled: boolean }>;
  }
  return {
    waitForIdle: () => pith.prompts.waitForIdle(),
    reload: () => pith.reload(),
    newSession: (more?: object) => change({ type: "new_session" }, more),
    switchSession: (sessionPath, more?: object) => change({ type: "switch_session", sessionPath }, more),
    fork: (entryId, more?: object) => change({ type: "fork", entryId }, more),
    navigateTree: (entryId, more) => change({ type: "navigate_tree", entryId }, more),
  };
}

function sessionReader(pith: Pith): api.SessionReader {
  return {
    getBranch: (from?: string) => pith.session.branch(from),
    getEntries: () => pith.session.entries(),
    getEntry: (id) => pith.session.entry(id),
    getLeafEntry: () => (pith.session.leafId ? pith.session.entry(pith.session.leafId) : undefined),
    getLeafId: () => pith.session.leafId,
    getLabel: (id) => labelsOf(pith.session).get(id),
    getHeader: () => pith.session.header,
    getCwd: () => pith.place.cwd,
    getSessionId: () => pith.session.header.id,
    getSessionFile: () => pith.session.file,
    getSessionName: () => statsIn(pith.session).name,
  };
}
