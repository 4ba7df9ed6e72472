// Keeps a self-hosted model's context window accurate. Such servers often load a smaller window than the model has, and
// some then silently drop what does not fit.

import type { AssistantMessage, Message, Model, Pith } from "../../../core.ts";
import * as core from "../../../core.ts";
import type { AllModels } from "../models.ts";
import { isLocalName, LOCAL_PORTS } from "../vendors.ts";

/** No server's window is smaller, so a prompt below it never waits for a check. */
const ALWAYS_FITS = 2048;
const MAX_CHECKS = 3;

export function watchWindow(pith: Pith, models: AllModels): void {
  const { state } = pith.agent;
  /** How often each model's server was asked. A server may not know the window until it has loaded the model. */
  const checks = new WeakMap<Model, number>();
  const warned = new Set<string>();
  /** How many messages of each context are counted, and their tokens. A context only grows until it is replaced. */
  const counted = new WeakMap<object, { length: number; tokens: number }>();

  function isWatched({ baseUrl }: Model): boolean {
    return !pith.options.provider && baseUrl !== "" && core.isSelfHosted(baseUrl);
  }

  /** Leaves out replies, since templates drop their reasoning, and images, which may cost nothing. */
  function minTokensSent(): number {
    const isCertain = (message: Message): boolean =>
      message.role !== "assistant" && !core.imagesOf(message.content).length;
    const { length, tokens } = counted.get(state.messages) ?? { length: 0, tokens: 0 };
    const added = core.convertToLlm(state.messages.slice(length)).filter(isCertain);
    const total = added.reduce((sum, message) => sum + core.estimateMessageTokens(message), tokens);
    counted.set(state.messages, { length: state.messages.length, tokens: total });
    return total + core.estimatePromptTokens({ ...state, messages: [] });
  }

  async function checkWindow(model: Model): Promise<undefined> {
    // With this API pith sets the window, so a window that the user chose is the real one.
    if (model.api === "ollama-chat" && !model.guessed?.includes("contextWindow")) return;
    checks.set(model, (checks.get(model) ?? 0) + 1);
    const served = await (await import("./discovery.ts")).withServedWindow(models, model);
    if (!served || state.model !== model) return;
    checks.set(served, MAX_CHECKS);
    await pith.modelChoice.adopt({ model: served });
  }

  function afterReply(reply: AssistantMessage): Promise<void> | undefined {
    const { model } = state;
    if (!isWatched(model)) return;
    if (reply.failure?.kind === "overflow") return checkWindow(model);
    const read = reply.usage.totalTokens - reply.usage.output;
    if (read === 0 || warned.has(core.nameOf(model))) return;
    const sent = minTokensSent();
    if (sent < ALWAYS_FITS || read > sent / 2) return;
    warned.add(core.nameOf(model));
    const what = `${core.nameOf(model)} read only ${read} of some ${sent} tokens, so the server is dropping context.`;
    pith.ui.notify(`${what} Load the model with a larger window, or set its contextWindow in models.json.`, "warning");
    return checkWindow(model);
  }

  pith.on("message_end", ({ message }) => (message.role === "assistant" ? afterReply(message) : undefined));
  pith.on("before_request", () => {
    const { model } = state;
    if (!isWatched(model) || !isUncertain(models, model) || (checks.get(model) ?? 0) >= MAX_CHECKS) return;
    // Ollama also drops context while it writes, so not even a short prompt is safe there.
    if (model.provider === "ollama" || LOCAL_PORTS.ollama?.includes(portOf(model))) return checkWindow(model);
    const messages = core.convertToLlm(state.messages);
    return core.estimatePromptTokens({ ...state, messages }) > ALWAYS_FITS ? checkWindow(model) : undefined;
  });
}

/** A window in models.json is believed, unless the server is of a kind that is known to load a smaller window. */
function isUncertain(models: AllModels, model: Model): boolean {
  const { guessed, provider } = model;
  if (guessed?.includes("contextWindow")) return true;
  const onUsualPort = Object.values(LOCAL_PORTS).flat().includes(portOf(model));
  return !models.servers.has(provider) && (isLocalName(provider) || onUsualPort);
}

function portOf({ baseUrl }: Model): number {
  return Number(URL.parse(baseUrl)?.port);
}
