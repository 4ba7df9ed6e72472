// The departures from a protocol that the providers module honours, and that the refusals module can learn.

export type { Quirks } from "../core.ts";

declare module "../core/model/types.ts" {
  interface Quirks {
    /** A user's message may not come straight after a result. */
    requiresAssistantAfterToolResult?: boolean;
    /** The user and the model must take turns. Calls and their results do not count. */
    alternatingRoles?: boolean;
    /** A reply in the history may hold only one call. */
    singleToolCalls?: boolean;
    /** The system prompt opens the user's first message, because the template would drop it after a result. */
    systemPromptAsUser?: boolean;
    /** Chat Completions: every reply in the history must have the field, even an empty one. */
    requiresReasoningContentOnAssistantMessages?: boolean;
    /** A header that takes the session id, to reach the machine that holds the cache. */
    sessionHeader?: string;
    /** Chat Completions: whose fields turn thinking on. */
    thinkingFormat?: "openai" | "openrouter" | "together" | "deepseek" | "zai" | "qwen" | "qwen-chat-template";
    /** Chat Completions and Ollama: whether thinking takes a level, or is only on or off. */
    supportsReasoningEffort?: boolean;
    /** Chat Completions: the prompt is cached only up to a `cache_control` mark. */
    cacheControlFormat?: "anthropic";
    /** Chat Completions: the cache is found by `prompt_cache_key`. */
    supportsPromptCacheKey?: boolean;
    /** Anthropic: reasoning goes back even without a signature, as other vendors' models have none. */
    allowEmptySignature?: boolean;
    /** Anthropic: thinking takes an effort, not a token budget. */
    forceAdaptiveThinking?: boolean;
    /** Anthropic: reasoning is tied to all that came before it. */
    bindsThinking?: boolean;
    /** Anthropic: tool arguments can stream unbuffered. */
    supportsEagerToolInputStreaming?: boolean;
    /** Gemini: 2.5 takes a budget. Later models take a level, call ids and images inside results. */
    thinkingConfig?: "budget" | "level";
    /** Responses: false where `max_output_tokens` is rejected. */
    supportsReplyLimit?: boolean;
    /** Responses: false for an organisation that may not see summaries of the reasoning. */
    supportsReasoningSummary?: boolean;
    /** Responses: the tools must be grouped under this name. */
    toolNamespace?: string;
  }
}
