// What the terminal and the RPC commands both ask of a running pith.

import type { Agent } from "../core/agent/agent.ts";
import { convertToLlm } from "../core/agent/messages.ts";
import type { AgentMessage } from "../core/agent/types.ts";
import type { Pith } from "../core/app/app.ts";
import { estimateMessageTokens, estimateTokens } from "../core/model/budget.ts";
import { imagesOf, specOf, textOf, typedText } from "../core/model/messages.ts";
import { thinkingLevelsOf } from "../core/model/thinking.ts";
import type { ImageContent, ThinkingLevel, UserMessage } from "../core/model/types.ts";
import { inCallOrder, itemsIn } from "../core/session/context.ts";
import type { Session } from "../core/session/session.ts";

/** What the next request holds, with an estimate of each part's tokens. */
export async function nextRequest(pith: Pith) {
  const text = pith.prefix.text();
  const tools = pith.tools.active().map(specOf);
  const { messages } = await pith.fire("context", { messages: pith.agent.state.messages });
  return {
    systemPrompt: { text, tokens: estimateTokens(text) },
    tools: tools.map((tool) => ({ tool, tokens: estimateTokens(JSON.stringify(tool)) })),
    messages: convertToLlm(messages).map((message) => ({ message, tokens: estimateMessageTokens(message) })),
  };
}

/** The whole active branch, with what compaction replaced. */
export function transcriptOf(session: Session): AgentMessage[] {
  return inCallOrder(itemsIn(session.branch())).map((item) => item.message);
}

export function lastReply({ agent }: Pith): string | undefined {
  const textIn = (message?: AgentMessage): string => (message?.role === "assistant" ? textOf(message.content) : "");
  return textIn(agent.state.messages.findLast(textIn)) || undefined;
}

/** Empties both queues, and gives back what the user had typed. */
export function takeQueued(agent: Agent): { steering: string[]; followUp: string[]; images: ImageContent[] } {
  const cleared = agent.clearQueues();
  const prompts = (queue: AgentMessage[]): UserMessage[] => queue.filter((message) => message.role === "user");
  const [steering, followUp] = [prompts(cleared.steering), prompts(cleared.followUps)];
  const images = [...steering, ...followUp].flatMap(({ content }) => imagesOf(content));
  return { steering: steering.map(typedText), followUp: followUp.map(typedText), images };
}

export function describeCommands(pith: Pith) {
  const all = [...pith.prompts.commands()];
  return all.map(([name, { description, source, sourceInfo }]) => ({ name, description, source, sourceInfo }));
}

export async function cycleLevel(pith: Pith): Promise<{ level: ThinkingLevel } | null> {
  const { model, thinkingLevel } = pith.agent.state;
  const level = nextAfter(thinkingLevelsOf(model), (one) => one === thinkingLevel);
  if (level) await pith.modelChoice.setLevel(level);
  return level ? { level } : null;
}

/** The next item, going round. Undefined when there is no other. */
export function nextAfter<T>(items: T[], isCurrent: (item: T) => boolean): T | undefined {
  const next = items[(items.findIndex(isCurrent) + 1) % items.length];
  return next === undefined || isCurrent(next) ? undefined : next;
}
