// `ctx`, which an extension's handlers get: a view of pith under the names of Pi's API.

import type { Pith } from "../../core.ts";
import type { PausedDuring } from "../../shared/dialect.ts";
import type * as api from "../../shared/extension-api.ts";
import { refuseOptions } from "../../shared/extension-checks.ts";
import { showingFailure } from "../../shared/handler-prompts.ts";
import { sendCommand } from "../../shared/rpc.ts";
import { contextUsage, labelsOf, statsIn } from "../../shared/session-stats.ts";

export function createContexts(pith: Pith, pausedDuring: PausedDuring, ui: api.ExtensionUI, actions: object) {
  /** The changes of session belong to the history module, so they are sent as its commands. */
  async function change(command: object, { withSession, ...more }: api.SessionChangeOptions = {}) {
    refuseOptions("a change of session", more, ["setup", "position", "replaceInstructions"]);
    const result = (await sendCommand(pith, { ...more, ...command })) as { cancelled: boolean };
    if (!result.cancelled) await withSession?.(Object.assign(Object.create(commandContext), actions));
    return result;
  }
  const commandContext: api.ExtensionCommandContext = Object.assign(createContext(pith, pausedDuring, ui), {
    waitForIdle: () => pith.prompts.waitForIdle(),
    reload: () => pith.reload(),
    newSession: (more?: object) => change({ type: "new_session" }, more),
    switchSession: (sessionPath: string, more?: object) => change({ type: "switch_session", sessionPath }, more),
    fork: (entryId: string, more?: object) => change({ type: "fork", entryId }, more),
    navigateTree: (entryId: string, more?: object) => change({ type: "navigate_tree", entryId }, more),
  });
  return { context: createContext(pith, pausedDuring, ui), commandContext };
}

function createContext(pith: Pith, pausedDuring: PausedDuring, ui: api.ExtensionUI): api.ExtensionContext {
  return {
    cwd: pith.place.cwd,
    mode: pith.options.mode,
    ui,
    sessionManager: {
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
    },
    modelRegistry: {
      find: (provider, id) => pith.models.find(provider, id),
      getAll: () => pith.models.providerNames().flatMap((name) => pith.models.modelsOf(name)),
      getAvailable: () => pith.models.available(),
      hasConfiguredAuth: ({ provider }) => pith.models.problem(provider) === undefined,
      complete(model, { systemPrompt = "", messages, tools = [] }, { maxTokens, signal } = {}) {
        const request = { model, systemPrompt, messages, tools, maxTokens, signal };
        return pausedDuring(pith.requests.complete({ ...request, thinkingLevel: "off" }));
      },
    },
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
