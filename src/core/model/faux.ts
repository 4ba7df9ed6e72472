// A scripted model, for the demo, the labs and tests. It streams, counts and fails as a real one does.

import { estimateMessageTokens, estimatePromptTokens } from "./budget.ts";
import { type Part, Reply, type TokenCounts } from "./reply.ts";
import type { AssistantMessage, Failure, Model, ModelRequest, Provider, StreamSink } from "./types.ts";

export interface FauxReply {
  text?: string;
  thinking?: string;
  /** `args` as a string is sent as it is, so it can be broken JSON. */
  calls?: { name: string; args?: Record<string, unknown> | string; id?: string }[];
  stopReason?: "stop" | "toolUse" | "length" | "error" | "aborted";
  /** The reply fails this way, after its content has streamed. */
  failure?: Failure;
  errorMessage?: string;
  /** Estimated when left out. */
  usage?: TokenCounts;
}

type Answerer = (request: ModelRequest) => string | FauxReply | Promise<string | FauxReply>;
export type FauxStep = string | FauxReply | Answerer;

export interface Faux {
  provider: Provider;
  model: Model;
  /** Each request so far, with its messages as they were then. */
  requests: ModelRequest[];
}

export interface FauxOptions {
  model?: Partial<Model>;
  /** A pause before each delta, for people who watch. */
  delayMs?: number;
}

export const FAUX_MODEL: Model = {
  id: "scripted",
  name: "Scripted model",
  provider: "faux",
  api: "faux",
  baseUrl: "",
  reasoning: true,
  input: ["text", "image"],
  contextWindow: 128_000,
  maxTokens: 16_384,
  cost: { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 },
};
const ENDED: FauxReply = { failure: { kind: "refused" }, errorMessage: "The scripted model has no replies left." };
const DELTA = /.{1,16}/gsu;

/** A list gives one step to each request. A lone function answers them all. */
export function fauxProvider(script: FauxStep[] | Answerer, options: FauxOptions = {}): Faux {
  const requests: ModelRequest[] = [];

  async function provider(request: ModelRequest, sink: StreamSink): Promise<AssistantMessage> {
    const step = Array.isArray(script) ? (script[requests.length] ?? ENDED) : script;
    requests.push({ ...request, messages: [...request.messages] });
    const reply = new Reply(request.model);
    try {
      const scripted = typeof step === "function" ? await step(request) : step;
      await play(typeof scripted === "string" ? { text: scripted } : scripted, reply, { ...request, ...options, sink });
    } catch (error) {
      if (request.signal?.aborted) reply.abort();
      else reply.fail({ kind: "refused" }, `The script failed: ${error}`);
    }
    return reply.message;
  }

  return { provider, model: { ...FAUX_MODEL, ...options.model }, requests };
}

type Playback = Omit<ModelRequest, "model"> & { sink: StreamSink; delayMs?: number };

async function play(script: FauxReply, reply: Reply, { sink, delayMs, ...request }: Playback): Promise<void> {
  async function write(part: Part, content: string): Promise<void> {
    for (const [delta] of content.matchAll(DELTA)) {
      if (delayMs) await Bun.sleep(delayMs);
      request.signal?.throwIfAborted();
      reply.add(part, delta);
      await reply.deliver(sink);
    }
    reply.end(part);
  }

  request.signal?.throwIfAborted();
  if (script.thinking) await write(reply.startThinking(), script.thinking);
  if (script.text) await write(reply.startText(), script.text);
  for (const { id, name, args = {} } of script.calls ?? []) {
    await write(reply.startCall(id, name), typeof args === "string" ? args : JSON.stringify(args));
  }
  reply.count(script.usage ?? { input: estimatePromptTokens(request), output: estimateMessageTokens(reply.message) });
  await reply.deliver(sink);
  request.signal?.throwIfAborted();

  if (script.failure || script.stopReason === "error") {
    const failure = script.failure ?? { kind: "refused" };
    reply.fail(failure, script.errorMessage ?? `The scripted model failed (${failure.kind}).`);
  } else if (script.stopReason === "aborted") reply.abort();
  else reply.finish(script.stopReason === "length" ? "length" : "stop");
}
