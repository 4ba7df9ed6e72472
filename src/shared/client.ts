// What the terminal and the RPC commands both ask of a running pith.

import type { Agent, AgentMessage, ImageContent, Pith, Session, ThinkingLevel, UserMessage } from "../core.ts";
import * as core from "../core.ts";

/** What the next request holds, with an estimate of each part's tokens. */
export async function nextRequest(pith: Pith) {
  const text = pith.prefix.text();
  const tools = pith.tools.active().map(core.specOf);
  const { messages } = await pith.fire("context", { messages: pith.agent.state.messages });
  return {
    systemPrompt: { text, tokens: core.estimateTokens(text) },
    tools: tools.map((tool) => ({ tool, tokens: core.estimateTokens(JSON.stringify(tool)) })),
    messages: core.convertToLlm(messages).map((message) => ({ message, tokens: core.estimateMessageTokens(message) })),
  };
}

/** The whole active branch, with what compaction replaced. */
export function transcriptOf(session: Session): AgentMessage[] {
  return core.inCallOrder(core.itemsIn(session.branch())).map((item) => item.message);
}

export function lastReply(messages: readonly AgentMessage[]): string | undefined {
  const textIn = (message?: AgentMessage): string =>
    message?.role === "assistant" ? core.textOf(message.content) : "";
  return textIn(messages.findLast(textIn)) || undefined;
}

/** Ends the run, and withdraws what a slash command is asking, which belongs to no run. */
export async function abortAll({ prompts, ui }: Pith): Promise<void> {
  await prompts.abort();
  ui.cancelDialogs();
}

/** Empties both queues, and gives back what the user had typed. */
export function takeQueued(agent: Agent): { steering: string[]; followUp: string[]; images: ImageContent[] } {
  const cleared = agent.clearQueues();
  const prompts = (queue: AgentMessage[]): UserMessage[] => queue.filter((message) => message.role === "user");
  const [steering, followUp] = [prompts(cleared.steering), prompts(cleared.followUps)];
  const images = [...steering, ...followUp].flatMap(({ content }) => core.imagesOf(content));
  return { steering: steering.map(core.typedText), followUp: followUp.map(core.typedText), images };
}

export function describeCommands(pith: Pith) {
  const all = [...pith.prompts.commands()];
  return all.map(([name, { description, source, sourceInfo }]) => ({ name, description, source, sourceInfo }));
}

export async function cycleLevel(pith: Pith): Promise<{ level: ThinkingLevel } | null> {
  const { model, thinkingLevel } = pith.agent.state;
  const level = nextAfter(core.thinkingLevelsOf(model), (one) => one === thinkingLevel);
  if (level) await pith.modelChoice.setLevel(level);
  return level ? { level } : null;
}

/** The next item, going round. Undefined when there is no other. */
export function nextAfter<T>(items: T[], isCurrent: (item: T) => boolean): T | undefined {
  const next = items[(items.findIndex(isCurrent) + 1) % items.length];
  return next === undefined || isCurrent(next) ? undefined : next;
}
