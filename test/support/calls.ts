// Has the compiled binary make tool calls, and shows what the model was told.

import { call } from "./chat-server.ts";
import { workspace } from "./pith.ts";
import { rpcClient } from "./rpc.ts";
import { afterTest } from "./scratch.ts";

export const bash = (command, more = {}) => call("bash", { command, ...more });

/** A workspace whose model makes the calls that each run is given, one a turn. `settings` are the user's. */
export function callSpace({ settings, config, ...options } = {}) {
  const waiting = [];
  const script = async (body) => {
    const step = waiting.shift() ?? "done";
    return typeof step === "function" ? step(body) : step;
  };
  const space = workspace({
    ...options,
    script,
    config: { ...(settings && { "settings.json": settings }), ...config },
  });
  const results = () =>
    (space.requests.at(-1)?.messages ?? []).flatMap(({ role, content }) => (role === "tool" ? content : []));

  async function headless(calls, args = [], spawnOptions = {}) {
    waiting.push(...calls);
    const outcome = await space.run(["-p", ...args, "go"], spawnOptions);
    return { ...outcome, results: results() };
  }

  /** Over RPC. `program` starts pith in another way; it must end when its input does. */
  function attended(args = [], program = undefined) {
    function spawn(argv, spawnOptions) {
      const child = Bun.spawn([...program, ...argv], { cwd: space.cwd, env: space.env, ...spawnOptions });
      afterTest(() => Promise.all([child.stdin.end(), child.exited]));
      return child;
    }
    const client = rpcClient(program ? { spawn } : space, args);
    async function start(calls) {
      waiting.push(...calls);
      await client.send({ type: "prompt", message: "go" });
    }
    async function finish() {
      await client.next("agent_settled");
      return results();
    }
    /** Returns the dialog that it answered. */
    async function answer(value) {
      const dialog = await client.next((record) => record.method === "select" || record.method === "input");
      const option = dialog.options?.find((each) => each === value || each.startsWith(value));
      client.write({ type: "extension_ui_response", id: dialog.id, value: option ?? value });
      return dialog;
    }
    return { ...client, start, finish, answer, play: (calls) => start(calls).then(finish) };
  }

  return { ...space, queue: (...calls) => waiting.push(...calls), headless, attended };
}
