// How many tokens the next request will take.

import { convertToLlm } from "../../agent/messages.ts";
import type { AgentMessage } from "../../agent/types.ts";
import { estimateMessageTokens, estimateTokens } from "../../model/budget.ts";
import { startsNewPrefix } from "../context.ts";
import { type Entry, messageIn } from "../entries.ts";
import type { Prefix } from "../prefix.ts";
import type { Session } from "../session.ts";

/** The inverse of `estimateTokens`, for clipping to a budget. */
export const BYTES_PER_TOKEN = 4;

export interface ContextSize {
  /** The provider's count where one still applies, plus an estimate of what came after it. */
  tokens: number;
  /** By the estimate alone: the system prompt with the tools, and the messages. */
  prefixTokens: number;
  messageTokens: number;
}

export function measureContext(session: Session, messages: readonly AgentMessage[]): ContextSize {
  const prefixTokens = session.prefix ? tokensInPrefix(session.prefix) : 0;
  const messageTokens = tokensIn(messages);
  const estimate = prefixTokens + messageTokens;
  const reported = reportedTokens(session.recent);
  // A count far below what was sent comes from a server that does not count, or that cut the prompt.
  return { tokens: reported > estimate / 2 ? reported : estimate, prefixTokens, messageTokens };
}

export function tokensIn(messages: readonly AgentMessage[]): number {
  return convertToLlm(messages).reduce((sum, message) => sum + estimateMessageTokens(message), 0);
}

/** Zero when no reply since the last new prefix or model has a count. */
function reportedTokens(recent: readonly Entry[]): number {
  const later: AgentMessage[] = [];
  for (const entry of recent.toReversed()) {
    if (startsNewPrefix(entry) || entry.type === "model_change") break;
    const message = messageIn(entry);
    if (message?.role === "assistant" && message.stopReason !== "error" && message.stopReason !== "aborted") {
      const { input, cacheRead, cacheWrite, output } = message.usage;
      const sent = input + cacheRead + cacheWrite;
      if (sent > 0) return sent + output + tokensIn(later);
    }
    if (message) later.push(message);
  }
  return 0;
}

const prefixSizes = new WeakMap<Prefix, number>();

function tokensInPrefix(prefix: Prefix): number {
  const text = (): string => Object.values(prefix.sections).join("\n\n") + JSON.stringify(prefix.tools);
  return prefixSizes.getOrInsertComputed(prefix, () => estimateTokens(text()));
}
