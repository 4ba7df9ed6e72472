// The actions of Pi's API, each in terms of pith's own.

import type { AgentMessage, Pith, Prompt, QueueName } from "../../core.ts";
import { imagesOf, messageOf, specOf, textOf } from "../../core.ts";
import { describeCommands } from "../../shared/client.ts";
import type { ExtensionActions } from "../../shared/extension-api.ts";
import { runProgram } from "../../shared/run-program.ts";
import { renameSession, setLabel, statsIn } from "../../shared/session-stats.ts";
import { asStored, checkedContent, customMessage } from "./checks.ts";
import type { Clock } from "./clock.ts";

export function createActions(pith: Pith, clock: Clock): ExtensionActions {
  /** Messages that go along with the user's next prompt. */
  const forNextPrompt: AgentMessage[] = [];
  /** Settles when the last message from `sendUserMessage` is in its queue. */
  let queued: Promise<void> | undefined;
  let held: (() => Promise<void>)[] | undefined;

  pith.on("before_agent_start", ({ messages }) => void messages.push(...forNextPrompt.splice(0)), "early");
  // The loop looks at its queues right after these two.
  pith.on("turn_end", () => queued, "late");
  pith.on("agent_end", () => queued, "late");
  // A prompt that is sent from `agent_settled` waits for the other handlers, so a `/reload` cannot take them away.
  const hold = (): void => {
    held = [];
  };
  const release = async (): Promise<void> => {
    const sends = held ?? [];
    held = undefined;
    await Promise.all(sends.map((send) => send()));
  };
  pith.on("agent_settled", hold, "early");
  pith.on("agent_settled", release, "late");

  return {
    sendMessage(given, { triggerTurn, deliverAs } = {}) {
      const message = customMessage(given);
      if (deliverAs === "nextTurn") forNextPrompt.push(message);
      else if (triggerTurn ?? (deliverAs && pith.busy)) pith.deliver([message], queueFor(deliverAs ?? "steer"));
      else void pith.tell(message);
    },
    sendUserMessage(given, { deliverAs, expandPromptTemplates } = {}) {
      const content = checkedContent(given);
      const how = { streamingBehavior: queueFor(deliverAs), literal: !expandPromptTemplates };
      const prompt: Prompt = { message: textOf(content), images: imagesOf(content), source: "extension", ...how };
      const send = (): Promise<void> => showingFailure(pith, "sendUserMessage", pith.prompts.send(prompt));
      if (held) held.push(send);
      else if (how.literal) queued = send();
      else void send();
    },
    appendEntry(customType, data) {
      const id = pith.session.append({ type: "custom", customType: String(customType), data: asStored(data) });
      void pith.emit({ type: "entry_appended", entry: pith.session.requireEntry(id) });
    },
    setLabel: (entryId, label) => setLabel(pith.session, entryId, label),
    getSessionName: () => statsIn(pith.session).name,
    setSessionName: (name) => void showingFailure(pith, "setSessionName", renameSession(pith, name)),
    getAllTools: () => pith.tools.all().map(specOf),
    getActiveTools: () => pith.tools.active().map(({ name }) => name),
    setActiveTools: (names) => pith.tools.setActive(names),
    getCommands: () =>
      describeCommands(pith).flatMap(({ source, sourceInfo, ...rest }) =>
        source && sourceInfo ? { ...rest, source, sourceInfo } : [],
      ),
    getFlag: (name) => pith.options.flags?.[name] ?? pith.registered.flags.byName().get(name)?.default,
    setModel({ provider, id }) {
      const switching = pith.models.exact(provider, id).then((model) => pith.modelChoice.switchTo({ model }));
      return switching.then(Boolean, () => false);
    },
    getThinkingLevel: () => pith.agent.state.thinkingLevel,
    setThinkingLevel: (level) => void showingFailure(pith, "setThinkingLevel", pith.modelChoice.setLevel(level)),
    getSettings: () => ({ ...structuredClone(pith.settings) }),
    exec(program, args = [], { cwd = pith.place.cwd, timeout, signal } = {}) {
      const running = runProgram([program, ...args], { cwd, env: pith.options.env, timeout, signal }).then(
        (finished) => ({ ...finished, stdout: String(finished.stdout), stderr: String(finished.stderr) }),
        (error) => ({ stdout: "", stderr: messageOf(error), code: 127, killed: false }),
      );
      return timeout ? clock.pausedDuring(running) : running;
    },
  };
}

/** The caller has moved on, so a failure can only be shown. */
export async function showingFailure(pith: Pith, action: string, work: Promise<unknown>): Promise<void> {
  await work.catch((error) => pith.ui.notify(`An extension's ${action} failed: ${messageOf(error)}`, "error"));
}

function queueFor(deliverAs: string | undefined): QueueName {
  return deliverAs === "steer" ? "steer" : "followUp";
}
