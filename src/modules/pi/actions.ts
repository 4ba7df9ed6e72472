// The actions of Pi's API, each in terms of pith's own.

import type { AgentMessage, Pith, QueueName } from "../../core.ts";
import { imagesOf, messageOf, specOf, textOf } from "../../core.ts";
import { describeCommands } from "../../shared/client.ts";
import type { PausedDuring } from "../../shared/dialect.ts";
import type { ExtensionActions, SlashCommandInfo } from "../../shared/extension-api.ts";
import { asStored, checkedContent, customMessage } from "../../shared/extension-checks.ts";
import { promptSender, showingFailure } from "../../shared/handler-prompts.ts";
import { runProgram } from "../../shared/run-program.ts";
import { renameSession, setLabel, statsIn } from "../../shared/session-stats.ts";

const queueFor = (deliverAs: string | undefined): QueueName => (deliverAs === "steer" ? "steer" : "followUp");

export function createActions(pith: Pith, pausedDuring: PausedDuring): ExtensionActions {
  /** Messages that go along with the user's next prompt. */
  const forNextPrompt: AgentMessage[] = [];
  pith.on("before_agent_start", ({ messages }) => void messages.push(...forNextPrompt.splice(0)), "early");
  const send = promptSender(pith);

  return {
    sendMessage(given, { triggerTurn, deliverAs } = {}) {
      const message = pith.mask(customMessage(given));
      if (deliverAs === "nextTurn") forNextPrompt.push(message);
      else if (triggerTurn ?? (deliverAs && pith.busy)) pith.deliver([message], queueFor(deliverAs ?? "steer"));
      else void pith.tell(message);
    },
    sendUserMessage(given, { deliverAs, expandPromptTemplates } = {}) {
      const content = checkedContent(given);
      const how = { streamingBehavior: queueFor(deliverAs), literal: !expandPromptTemplates };
      send({ message: textOf(content), images: imagesOf(content), source: "extension", ...how });
    },
    appendEntry(customType, data) {
      const id = pith.session.append({ type: "custom", customType: String(customType), data: asStored(data) });
      void pith.emit({ type: "entry_appended", entry: pith.session.requireEntry(id) });
    },
    setLabel: (entryId, label) => setLabel(pith.session, entryId, pith.mask(label)),
    getSessionName: () => statsIn(pith.session).name,
    setSessionName: (name) => void showingFailure(pith, "setSessionName", renameSession(pith, name)),
    getAllTools: () => pith.tools.all().map(specOf),
    getActiveTools: () => pith.tools.active().map(({ name }) => name),
    setActiveTools: (names) => pith.tools.setActive(names),
    getCommands: () => describeCommands(pith).filter(({ sourceInfo }) => sourceInfo) as SlashCommandInfo[],
    getFlag: (name) => pith.options.flags?.[name] ?? pith.registered.flags.byName().get(name)?.default,
    setModel({ provider, id }) {
      const switching = pith.models.exact(provider, id).then((model) => pith.modelChoice.switchTo({ model }));
      return switching.then(Boolean, () => false);
    },
    getThinkingLevel: () => pith.agent.state.thinkingLevel,
    setThinkingLevel: (level) => void showingFailure(pith, "setThinkingLevel", pith.modelChoice.setLevel(level)),
    getSettings: () => ({ ...structuredClone(pith.settings) }),
    exec(program, args = [], { cwd = pith.place.cwd, timeout, signal, onStdout } = {}) {
      const running = runProgram([program, ...args], { cwd, env: pith.options.env, timeout, signal, onStdout }).then(
        (finished) => ({ ...finished, stdout: String(finished.stdout), stderr: String(finished.stderr) }),
        (error) => ({ stdout: "", stderr: messageOf(error), code: 127, killed: false }),
      );
      return timeout ? pausedDuring(running) : running;
    },
  };
}
