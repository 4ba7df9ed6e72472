// Approvals, secret masking and the audit record. All of it loads with the first tool call.

import type { Core } from "../core.ts";
import type { Feature } from "../feature.ts";
import type { Gate } from "./safety/gate.ts";
import { workbenchOf } from "./tools/workbench.ts";

export function safety(core: Core) {
  let gate: Gate | undefined;

  async function load(): Promise<Gate> {
    const [{ Gate }, shells] = await Promise.all([import("./safety/gate.ts"), workbenchOf(core).shells()]);
    gate ??= new Gate(core, shells);
    return gate;
  }

  return {
    commands: {},
    onEvent(event) {
      if (event.type === "tool_execution_start")
        return gate ? gate.onStart(event) : load().then((loaded) => loaded.onStart(event));
      if (event.type === "tool_execution_end") gate?.onEnd(event);
      if (event.type === "agent_start") gate?.onRunStart();
    },
    beforeToolCall: async (call, signal) => (gate ?? (await load())).admit(call, signal),
    afterToolCall: (call, result) => gate?.review(call, result),
    shouldStopAfterTurn: (_turn, more) => (more ? undefined : gate?.unansweredApproval),
  } satisfies Feature;
}
