// What the user says: slash commands, prompts, the two queues, and abort.

import { type Static, Type } from "@sinclair/typebox";
import type { AgentMessage } from "../../agent/types.ts";
import { userMessage } from "../../model/messages.ts";
import type { Content, ImageContent } from "../../model/types.ts";
import type { Core } from "../core.ts";
import { command, type Feature, type Input, type SlashCommand } from "../feature.ts";

const Said = Type.Object({
  message: Type.String(),
  images: Type.Optional(
    Type.Array(Type.Object({ type: Type.Literal("image"), data: Type.String(), mimeType: Type.String() })),
  ),
  /** Files to attach. One that cannot be read fails the command. */
  files: Type.Optional(Type.Array(Type.String())),
  /** Also attach each `@path` of the message that exists. */
  attach: Type.Optional(Type.Boolean()),
  /** Never take the message for a slash command. */
  literal: Type.Optional(Type.Boolean()),
  source: Type.Optional(Type.Union([Type.Literal("interactive"), Type.Literal("rpc"), Type.Literal("extension")])),
  streamingBehavior: Type.Optional(Type.Union([Type.Literal("steer"), Type.Literal("followUp")])),
});
type Said = Static<typeof Said>;

const QueueMode = Type.Union([Type.Literal("all"), Type.Literal("one-at-a-time")]);

interface Accepted {
  disposition: "started" | "queued" | "handled";
}

export function prompting(core: Core) {
  const { agent } = core;
  /** What was typed for each message, before expansion, to give back when a queue is cleared. */
  const typed = new WeakMap<AgentMessage, Said>();
  let admissions: Promise<unknown> = Promise.resolve();

  /** Reading attachments takes time, so messages wait in line to keep their order. */
  function inOrder(admit: () => Promise<Accepted>): Promise<Accepted> {
    const accepted = admissions.then(admit);
    admissions = accepted.catch(() => {});
    return accepted;
  }

  async function prompt(said: Said): Promise<Accepted> {
    const slash = findSlashCommand(core, said);
    if (slash && "run" in slash.command) {
      await slash.command.run(slash.args);
      return { disposition: "handled" };
    }
    return inOrder(async () => {
      const message = await compose(said);
      if (!message) return { disposition: "handled" };
      if (!core.model) throw new Error("No model is set up. Run `pith login`, or start a local model server.");
      if (core.busy && !said.streamingBehavior) {
        throw new Error('The agent is busy. Set streamingBehavior to "steer" or "followUp" to queue the message.');
      }
      const disposition = core.busy ? "queued" : "started";
      core.deliver([message], said.streamingBehavior);
      return { disposition };
    });
  }

  function enqueue(said: Said, queue: "steer" | "followUp"): Promise<Accepted> {
    return inOrder(async () => {
      const slash = findSlashCommand(core, said);
      if (slash && "run" in slash.command)
        throw new Error(`/${slash.command.name} cannot be queued. Send it as a prompt.`);
      const message = await compose({ ...said, streamingBehavior: queue });
      if (message && core.busy) core.deliver([message], queue);
      else if (message) agent[queue](message);
      return { disposition: message ? "queued" : "handled" };
    });
  }

  /** Undefined when a feature dealt with the input itself. */
  async function compose(said: Said): Promise<AgentMessage | undefined> {
    const input = await passAround(core, said);
    if (!input) return undefined;
    const slash = findSlashCommand(core, { ...said, message: input.text });
    const text = slash && "expand" in slash.command ? await slash.command.expand(slash.args) : input.text;
    const attached = await attachedTo(core, input, said);
    if (!text.trim() && attached.length === 0) throw new Error("The message is empty.");
    const message = userMessage([{ type: "text", text }, ...attached]);
    typed.set(message, said);
    return message;
  }

  function clearQueue(): { steering: string[]; followUp: string[]; images: ImageContent[] } {
    const cleared = agent.clearQueues();
    const saidIn = (messages: AgentMessage[]): Said[] => messages.flatMap((message) => typed.get(message) ?? []);
    const [steering, followUp] = [saidIn(cleared.steering), saidIn(cleared.followUps)];
    return {
      steering: steering.map((said) => said.message),
      followUp: followUp.map((said) => said.message),
      images: [...steering, ...followUp].flatMap((said) => said.images ?? []),
    };
  }

  /** A run's last listener may send the next prompt, so look again until nothing is new. */
  async function waitForIdle(): Promise<void> {
    for (let seen: unknown; seen !== admissions || core.busy; await core.idle()) {
      seen = admissions;
      await admissions;
    }
  }

  async function abort(): Promise<void> {
    await core.stop();
    // A prompt that was sent just before may only now be starting.
    await admissions;
    await core.stop();
  }

  function applySettings(): void {
    agent.steering.mode = core.settings.steeringMode;
    agent.followUps.mode = core.settings.followUpMode;
  }

  return {
    start: applySettings,
    reload: applySettings,
    commands: {
      prompt: command(Said.properties, prompt),
      steer: command(Said.properties, (said): Promise<Accepted> => enqueue(said, "steer")),
      follow_up: command(Said.properties, (said): Promise<Accepted> => enqueue(said, "followUp")),
      abort: command({}, abort),
      clear_queue: command({}, clearQueue),
      wait_for_idle: command({}, waitForIdle),
      set_steering_mode: command({ mode: QueueMode }, ({ mode }): void => {
        agent.steering.mode = mode;
      }),
      set_follow_up_mode: command({ mode: QueueMode }, ({ mode }): void => {
        agent.followUps.mode = mode;
      }),
    },
  } satisfies Feature;
}

function findSlashCommand(
  core: Core,
  { message: text, literal }: Said,
): { command: SlashCommand; args: string } | undefined {
  const [head, name] = /^\/(\S+)/.exec(text) ?? [];
  const command = head && !literal && core.slashCommands().find((known) => known.name === name);
  return command ? { command, args: text.slice(head.length).trim() } : undefined;
}

async function passAround(
  core: Core,
  { message, images = [], source, streamingBehavior }: Said,
): Promise<Input | undefined> {
  let input: Input = {
    text: message,
    images,
    source: source ?? (core.options.mode === "rpc" ? "rpc" : "interactive"),
    streamingBehavior: core.busy ? streamingBehavior : undefined,
  };
  for (const feature of core.features) {
    const changed = await feature.onInput?.(input);
    if (changed === "handled") return undefined;
    input = changed ?? input;
  }
  return input;
}

async function attachedTo(core: Core, { text, images }: Input, { files = [], attach }: Said): Promise<Content[]> {
  const mentions = attach && text.includes("@");
  if (!mentions && files.length === 0 && images.length === 0) return [];
  const { attachments, mentionedPaths } = await import("../attachments.ts");
  return attachments(core, mentions ? [...files, ...mentionedPaths(core, text)] : files, images);
}
