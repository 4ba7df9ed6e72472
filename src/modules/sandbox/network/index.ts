// The network is closed to commands unless a host is allowed. This file follows the calls, and the rest loads with the
// first connection: network.ts decides, by the rules (hosts.ts), the user's set-up (set-up.ts) or their answer
// (questions.ts), and relay.ts carries the bytes.

import { type Pith, textOf } from "../../../core.ts";
import { SILENT_SUCCESS } from "../../../shared/shell/details.ts";
import type { Gate } from "../gate.ts";
import type { Network } from "./network.ts";
import type { Commands } from "./questions.ts";
import type { Remotes } from "./remotes.ts";

declare module "../../../core/app/options.ts" {
  interface AppOptions {
    allowHost?: string[];
  }
}

export function registerNetwork(pith: Pith): () => Promise<Gate> {
  let remotes: Promise<Remotes> | undefined;
  let network: Promise<Network> | undefined;
  const commands: Commands = { byPid: new Map() };

  function readRemotes(): Promise<Remotes> {
    remotes ??= import("./remotes.ts").then(({ Remotes }) => new Remotes(pith.place));
    return remotes;
  }
  const noteAddedRemotes = async (): Promise<void> =>
    (await remotes)?.noteAdded().catch((error) => pith.ui.warn(`${error}`));

  pith.registerFlag("allow-host", {
    type: "string",
    multiple: true,
    value: "HOST",
    description: "let commands reach this host; * is any text",
    toOptions(allowHost: string[]) {
      const bad = allowHost.find((host) => !/^(\w+:\/\/)?[\w.:*[\]-]+\/?$/.test(host));
      if (bad !== undefined)
        throw new Error(`--allow-host takes one host, such as example.com or "*.example.com", not "${bad}".`);
      return { allowHost };
    },
  });
  pith.registerOperations(
    "network",
    (inner) => ({
      ...inner,
      async spawn(request) {
        const running = await inner.spawn(request);
        commands.byPid.set(running.pid, request.command);
        return running;
      },
    }),
    "late",
  );
  pith.on("tool_decided", async ({ call, effects: { command }, verdict }) => {
    await readRemotes();
    if (command !== undefined && verdict.decision === "allowed")
      commands.latest = { id: call.id, command, isRunning: true };
  });
  pith.on(
    "tool_result",
    async ({ toolCallId, content, isError }) => {
      if (commands.latest?.id === toolCallId) commands.latest.isRunning = false;
      const notes = (await (await network)?.finishCall(isError === true)) ?? [];
      if (notes.length === 0) return undefined;
      // A command may end with 0 although its connection was refused.
      const rest = textOf(content) === SILENT_SUCCESS ? [] : content;
      return { content: [...rest, { type: "text", text: `[${notes.join("\n")}]` }] };
    },
    "late",
  );
  pith.on("agent_end", noteAddedRemotes);
  pith.on("close", async () => {
    (await network)?.close();
    await noteAddedRemotes();
  });

  return () => {
    network ??= import("./network.ts").then(async ({ Network }) => new Network(pith, await readRemotes(), commands));
    return network;
  };
}
