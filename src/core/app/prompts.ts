// What the user says: slash commands, prompts and the two queues.

import { userMessage } from "../model/messages.ts";
import { unlessEmpty } from "../model/protocol.ts";
import type { ImageContent, UserMessage } from "../model/types.ts";
import type { QueueName } from "./hooks.ts";
import type { ModelChoice } from "./model-choice.ts";
import type { SlashCommand } from "./registry.ts";
import type { Runtime } from "./runtime.ts";

export interface Prompt {
  message: string;
  images?: ImageContent[];
  /** Files to attach. One that cannot be read fails the prompt. */
  files?: string[];
  /** Also attach each `@path` of the message that exists. */
  attach?: boolean;
  /** Never take the message for a slash command. */
  literal?: boolean;
  source?: "interactive" | "rpc" | "extension";
  /** Which queue it joins if pith is busy. */
  streamingBehavior?: QueueName;
}

export interface Accepted {
  disposition: "started" | "queued" | "handled";
}

/** Of two commands with one name, the one whose source comes later here wins. */
const SOURCES = ["prompt", "skill", "extension", undefined];

export class Prompts {
  /** Settles when every prompt so far has started or is in its queue. */
  #admitted: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly pith: Runtime,
    private readonly modelChoice: ModelChoice,
  ) {}

  /** The slash commands of this mode, one for each name. */
  commands(): Map<string, SlashCommand> {
    const commands = new Map<string, SlashCommand>();
    for (const { name, item } of this.pith.registered.commands.entries) {
      const isOutranked =
        commands.has(name) && SOURCES.indexOf(commands.get(name)?.source) > SOURCES.indexOf(item.source);
      if (!isOutranked && (!item.terminalOnly || this.pith.options.mode === "tui")) commands.set(name, item);
    }
    return commands;
  }

  /** Runs a slash command, starts a run, or queues the prompt when pith is busy. */
  async send(prompt: Prompt): Promise<Accepted> {
    const { command, args } = this.#parse(prompt);
    if (command?.handler) {
      await command.handler(args);
      return { disposition: "handled" };
    }
    return this.#admit(prompt, (message) => {
      const { busy } = this.pith;
      if (busy && !prompt.streamingBehavior) {
        throw new Error('The agent is busy. Set streamingBehavior to "steer" or "followUp" to queue the message.');
      }
      this.pith.deliver([message], prompt.streamingBehavior);
      return busy ? "queued" : "started";
    });
  }

  /** Queues the prompt also when pith is idle. The next run then takes it. */
  async enqueue(prompt: Prompt, queue: QueueName): Promise<Accepted> {
    const { command, name } = this.#parse(prompt);
    if (command?.handler) throw new Error(`/${name} cannot be queued. Send it as a prompt.`);
    return this.#admit({ ...prompt, streamingBehavior: queue }, (message) => {
      if (this.pith.busy) this.pith.deliver([message], queue);
      else this.pith.agent[queue](message);
      return "queued";
    });
  }

  /** A run's last listener may send the next prompt, so this looks again until nothing is new. */
  async waitForIdle(): Promise<void> {
    for (let seen: unknown; seen !== this.#admitted || this.pith.busy; await this.pith.idle()) {
      seen = this.#admitted;
      await seen;
    }
  }

  async abort(): Promise<void> {
    await this.pith.stop();
    // A prompt that was sent just before may only now be starting.
    await this.#admitted;
    await this.pith.stop();
  }

  /** Reading attachments takes time, so prompts wait in line to keep their order. */
  #admit(prompt: Prompt, place: (message: UserMessage) => Accepted["disposition"]): Promise<Accepted> {
    const composed = this.#admitted.then(() => this.#compose(prompt));
    const accepted = composed.then((message): Accepted => ({ disposition: message ? place(message) : "handled" }));
    this.#admitted = accepted.catch(() => {});
    return accepted;
  }

  /** Undefined when a hook dealt with the input itself. */
  async #compose(prompt: Prompt): Promise<UserMessage | undefined> {
    const { pith } = this;
    const { images = [], files = [] } = prompt;
    const source = prompt.source ?? (pith.options.mode === "rpc" ? "rpc" : "interactive");
    const streamingBehavior = pith.busy ? prompt.streamingBehavior : undefined;
    // What a hook took out of the text, such as a password, must not be stored either.
    const input = await pith.fire("input", { text: prompt.message, images, source, streamingBehavior });
    if (input.action === "handled") return undefined;
    await this.modelChoice.require();
    const { command, args } = this.#parse({ ...prompt, message: input.text });
    const text = pith.mask(await command?.expand?.(args)) ?? input.text;
    const mentions = prompt.attach ? input.text : undefined;
    const attached = await pith.fire("attach", { files, images: input.images, mentions });
    if (!attached.content && files.length + input.images.length > 0)
      throw new Error("This build of pith cannot attach files.");
    if (!text.trim() && !attached.content?.length) throw new Error("The message is empty.");
    const message = userMessage([{ type: "text", text }, ...(attached.content ?? [])]);
    return { ...message, typed: input.text === text ? undefined : input.text, files: unlessEmpty(attached.files) };
  }

  #parse({ message, literal }: Prompt): { name: string; command?: SlashCommand; args: string } {
    const [head = "", name = ""] = (!literal && /^\/(\S+)/.exec(message)) || [];
    return { name, command: head ? this.commands().get(name) : undefined, args: message.slice(head.length).trim() };
  }
}
