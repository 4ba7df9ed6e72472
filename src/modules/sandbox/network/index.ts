// The network is closed to commands unless a host is allowed. This file follows the calls, and the rest loads with the
// first connection: network.ts decides, hosts.ts knows the rules, set-up.ts learns hosts, and relay.ts carries the bytes.

import type { PendingCall, Pith } from "../../../core.ts";
import type { Gate } from "../gate.ts";
import type { Network } from "./network.ts";
import type { Remotes } from "./remotes.ts";

declare module "../../../core/app/options.ts" {
  interface AppOptions {
    allowHost?: string[];
  }
}

export function registerNetwork(pith: Pith): () => Promise<Gate> {
  let remotes: Promise<Remotes> | undefined;
  let network: Promise<Network> | undefined;
  let latest: (PendingCall & { isRunning: boolean }) | undefined;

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
  pith.on("tool_decided", async ({ call, effects, signal, verdict }) => {
    await readRemotes();
    if (effects.command !== undefined && verdict.decision === "allowed")
      latest = { call, effects, signal, isRunning: true };
  });
  pith.on(
    "tool_result",
    async ({ toolCallId, content, isError }) => {
      if (latest?.call.id === toolCallId) latest.isRunning = false;
      const notes = (await (await network)?.finishCall(isError === true)) ?? [];
      return notes.length > 0 ? { content: [...content, { type: "text", text: `[${notes.join("\n")}]` }] } : undefined;
    },
    "late",
  );
  pith.on("agent_end", noteAddedRemotes);
  pith.on("close", async () => {
    (await network)?.close();
    await noteAddedRemotes();
  });

  return () => {
    network ??= import("./network.ts").then(
      async ({ Network }) => new Network(pith, await readRemotes(), () => latest),
    );
    return network;
  };
}
