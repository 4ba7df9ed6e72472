// The vendors that work from a key alone. All that sets one apart from another is data, here and in catalog.txt.

import type { Env, ProviderConfig } from "../../core.ts";
import type { Quirks } from "../../shared/quirks.ts";

declare module "../../core/model/config.ts" {
  interface ProviderConfig {
    /** The first that is set holds the key. */
    keyVariables?: string[];
    /** Quirks of the models whose id matches, listed or not. */
    families?: [RegExp, Quirks][];
    oauth?: OAuthConfig;
  }
}

export interface OAuthConfig {
  clientId?: string;
  clientSecret?: string;
  scope?: string;
  /** For sign-in with a browser. */
  authorizationUrl?: string;
  /** A loopback address, for servers that want the exact one registered. */
  redirectUri?: string;
  /** For sign-in with a code on another device. */
  deviceAuthorizationUrl?: string;
  tokenUrl: string;
  /** The API that the token is for (RFC 8707). */
  resource?: string;
  /** OpenRouter has no clients, and trades the code for a plain key. ChatGPT registers the client during sign-in. */
  style?: "openrouter" | "chatgpt";
}

const KEEPS_REASONING = { requiresReasoningContentOnAssistantMessages: true };

/** This tells Google's SDK that GOOGLE_API_KEY is for Vertex. */
const usesVertex = (env: Env): boolean =>
  /^(true|1)$/i.test(env.GOOGLE_GENAI_USE_ENTERPRISE ?? env.GOOGLE_GENAI_USE_VERTEXAI ?? "");

/** In the order in which a default model is looked for. */
export const VENDORS: Record<string, ProviderConfig> = {
  anthropic: {
    api: "anthropic-messages",
    baseUrl: "https://api.anthropic.com",
    keyVariables: ["ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"],
    bearerVariable: "ANTHROPIC_AUTH_TOKEN",
    fromEnv: (env) => (env.ANTHROPIC_AUTH_TOKEN?.trim() ? { keyVariables: ["ANTHROPIC_AUTH_TOKEN"] } : undefined),
    urlVariable: "ANTHROPIC_BASE_URL",
    compat: { forceAdaptiveThinking: true, supportsEagerToolInputStreaming: true },
    families: [
      [/-4-5/, { forceAdaptiveThinking: false }],
      [/fable-5-\d|-5-[5-9]/, { bindsThinking: true }],
    ],
  },
  openai: {
    api: "openai-responses",
    baseUrl: "https://api.openai.com/v1",
    keyVariables: ["OPENAI_API_KEY"],
    urlVariable: "OPENAI_BASE_URL",
    headerVariables: { "openai-organization": "OPENAI_ORG_ID", "openai-project": "OPENAI_PROJECT_ID" },
    compat: { maxTokensField: "max_completion_tokens" },
  },
  // A plan's token must not follow OPENAI_BASE_URL.
  chatgpt: {
    api: "openai-responses",
    baseUrl: "https://api.openai.com/v1",
    keyVariables: [],
    oauth: {
      style: "chatgpt",
      authorizationUrl: "https://auth.openai.com/api/accounts/authorize",
      tokenUrl: "https://auth.openai.com/api/accounts/oauth/token",
      resource: "https://api.openai.com/v1",
      scope: "openid profile email offline_access resource.invoke chatgpt.tokens.use.direct",
    },
    compat: { supportsReplyLimit: false, toolNamespace: "pith" },
  },
  google: {
    api: "google-generative-ai",
    baseUrl: "https://generativelanguage.googleapis.com/v1beta",
    keyVariables: ["GEMINI_API_KEY", "GOOGLE_API_KEY"],
    urlVariable: "GOOGLE_GEMINI_BASE_URL",
    urlPath: "/v1beta",
    fromEnv: (env) => (usesVertex(env) ? { keyVariables: ["GEMINI_API_KEY"] } : undefined),
  },
  openrouter: {
    baseUrl: "https://openrouter.ai/api/v1",
    keyVariables: ["OPENROUTER_API_KEY"],
    urlVariable: "OPENROUTER_BASE_URL",
    oauth: {
      style: "openrouter",
      authorizationUrl: "https://openrouter.ai/auth",
      tokenUrl: "https://openrouter.ai/api/v1/auth/keys",
    },
    compat: { thinkingFormat: "openrouter", sessionHeader: "x-session-id" },
    families: [
      [/^~?anthropic\//, { cacheControlFormat: "anthropic" }],
      [/^~?(deepseek|moonshotai)\//, KEEPS_REASONING],
    ],
  },
  deepseek: {
    baseUrl: "https://api.deepseek.com",
    keyVariables: ["DEEPSEEK_API_KEY"],
    compat: { thinkingFormat: "deepseek", ...KEEPS_REASONING },
  },
  xai: { api: "openai-responses", baseUrl: "https://api.x.ai/v1", keyVariables: ["XAI_API_KEY"] },
  moonshotai: {
    baseUrl: "https://api.moonshot.ai/v1",
    keyVariables: ["MOONSHOT_API_KEY"],
    compat: KEEPS_REASONING,
    families: [[/^kimi-k2/, { thinkingFormat: "deepseek", supportsReasoningEffort: false }]],
  },
  zai: {
    baseUrl: "https://api.z.ai/api/paas/v4",
    keyVariables: ["ZAI_API_KEY"],
    urlVariable: "ZAI_BASE_URL",
    compat: { thinkingFormat: "zai" },
    samplingParams: { tool_stream: true },
  },
  qwen: {
    baseUrl: "https://dashscope-intl.aliyuncs.com/compatible-mode/v1",
    keyVariables: ["DASHSCOPE_API_KEY"],
    compat: { thinkingFormat: "qwen" },
    families: [[/^qwen3\.[67]/, { supportsReasoningEffort: false }]],
  },
  mistral: {
    baseUrl: "https://api.mistral.ai/v1",
    keyVariables: ["MISTRAL_API_KEY"],
    // It reports usage unasked.
    compat: {
      shortToolCallIds: true,
      requiresAssistantAfterToolResult: true,
      supportsUsageInStreaming: false,
      supportsPromptCacheKey: true,
      sessionHeader: "x-affinity",
    },
  },
  groq: {
    baseUrl: "https://api.groq.com/openai/v1",
    keyVariables: ["GROQ_API_KEY"],
    urlVariable: "GROQ_BASE_URL",
    urlPath: "/openai/v1",
    compat: { maxTokensField: "max_completion_tokens" },
  },
  azure: {
    api: "openai-responses",
    keyVariables: ["AZURE_OPENAI_API_KEY"],
    urlVariable: "AZURE_OPENAI_ENDPOINT",
    urlPath: "/openai/v1",
    compat: { maxTokensField: "max_completion_tokens" },
  },
  "amazon-bedrock": {
    api: "anthropic-messages",
    keyVariables: ["AWS_BEARER_TOKEN_BEDROCK"],
    authHeader: true,
    urlVariable: "ANTHROPIC_BEDROCK_MANTLE_BASE_URL",
    fromEnv: (env) => ({
      baseUrl: `https://bedrock-mantle.${env.AWS_REGION || env.AWS_DEFAULT_REGION || "us-east-1"}.api.aws/anthropic`,
    }),
  },
  "google-vertex": {
    api: "google-generative-ai",
    baseUrl: "https://aiplatform.googleapis.com/v1beta1/publishers/google",
    keyVariables: ["GOOGLE_CLOUD_API_KEY"],
    urlVariable: "GOOGLE_VERTEX_BASE_URL",
    urlPath: "/v1beta1/publishers/google",
    fromEnv: (env) => (usesVertex(env) ? { keyVariables: ["GOOGLE_CLOUD_API_KEY", "GOOGLE_API_KEY"] } : undefined),
  },
  "vercel-ai-gateway": {
    api: "anthropic-messages",
    baseUrl: "https://ai-gateway.vercel.sh",
    keyVariables: ["AI_GATEWAY_API_KEY"],
    compat: { allowEmptySignature: true },
  },
  cerebras: {
    baseUrl: "https://api.cerebras.ai/v1",
    keyVariables: ["CEREBRAS_API_KEY"],
    urlVariable: "CEREBRAS_BASE_URL",
    urlPath: "/v1",
    compat: { maxTokensField: "max_completion_tokens" },
  },
  together: {
    baseUrl: "https://api.together.ai/v1",
    keyVariables: ["TOGETHER_API_KEY"],
    urlVariable: "TOGETHER_BASE_URL",
    compat: { thinkingFormat: "together" },
  },
  fireworks: {
    baseUrl: "https://api.fireworks.ai/inference/v1",
    keyVariables: ["FIREWORKS_API_KEY"],
    urlVariable: "FIREWORKS_BASE_URL",
    urlPath: "/v1",
    compat: { sessionHeader: "x-session-affinity" },
    families: [[/kimi|deepseek/, KEEPS_REASONING]],
  },
};

/**
 * Users have providers of their own under these names, with other protocols and keys. So here a `baseUrl` in
 * models.json replaces the row above, where for the other vendors it changes one field.
 */
// biome-ignore format: a list of names
export const REPLACEABLE = ["chatgpt", "azure", "amazon-bedrock", "google-vertex", "vercel-ai-gateway", "cerebras", "together", "fireworks"];

/** What pith asks Ollama for: enough for real work, and small enough for a laptop's memory. */
export const WANTED_WINDOW = 32_768;

/** Where local servers listen unless told otherwise. */
export const LOCAL_PORTS: Record<string, number[]> = {
  ollama: [11434],
  "llama.cpp": [9931, 8080],
  lmstudio: [1234],
  vllm: [8000],
};

/** Whether a search for local servers is what gives a provider this name. */
export function isLocalName(provider: string): boolean {
  const program = provider.replace(/-\d+$/, "");
  return program === "local" || Object.hasOwn(LOCAL_PORTS, program);
}

export function notRunning(provider: string): string {
  return `No ${provider} server answers on this machine. Start it first.`;
}
