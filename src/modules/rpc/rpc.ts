// `pith --mode rpc`: the orchestrator's commands on stdin, and its responses and events on stdout, a line each.

import { isObject, messageOf, type Pith, readLines } from "../../core.ts";
import { RecordWriter } from "../../shared/record-writer.ts";
import { sendCommand } from "../../shared/rpc.ts";

const CHANGES_SESSION = new Set(["new_session", "switch_session", "fork", "clone"]);
/** Later commands wait for these, because they are meant for the session or the model that these set up. */
const SETS_UP = new Set([...CHANGES_SESSION, "set_model", "cycle_model", "set_setting"]);

/** Runs until stdin closes, the reader of stdout leaves, or an extension asks to quit. */
export async function runRpc(pith: Pith): Promise<number> {
  const { promise: leaving, resolve: leave } = Promise.withResolvers<void>();
  const output = new RecordWriter(leave);
  pith.subscribe((event) => (event.type === "shutdown_requested" ? leave() : output.write(event)));
  // The response to a prompt is on its way by now, and must come before the run's first event.
  pith.on("before_agent_start", () => new Promise<void>((resolve) => setImmediate(resolve)));
  try {
    const served = serve(pith, output);
    await Promise.race([leaving, pith.start().then(() => served)]);
    await pith.close();
    return 0;
  } finally {
    await output.flush();
  }
}

/** Commands start in the order they came in, and few are waited for: `abort` must pass a slow `compact`. */
async function serve(pith: Pith, output: RecordWriter): Promise<void> {
  /** The type of each command that has no response yet. */
  const open = new Map<Promise<unknown>, string>();
  let setUp: Promise<unknown> = Promise.resolve();

  function turnOf(type: unknown): Promise<unknown> {
    // Setting up may itself be waiting for an answer, which `abort` gives too.
    if (type === "extension_ui_response") return Promise.resolve();
    if (type === "abort" && open.values().some((other) => CHANGES_SESSION.has(other))) pith.ui.cancelDialogs();
    // A slash command can be at work while pith counts as idle.
    return type === "wait_for_idle" ? Promise.all(open.keys()) : setUp;
  }

  for await (const lines of readLines(Bun.stdin.stream())) {
    for (const record of lines.filter((line) => line.trim()).map(parse)) {
      const { id, type = "parse" } = isObject(record) ? record : {};
      const answered = turnOf(type).then(async () => {
        const result = await carryOut(pith, record);
        if (type === "extension_ui_response" && result.success) return;
        await output.write({ id, type: "response", command: type, ...result });
      });
      if (SETS_UP.has(String(type))) setUp = answered;
      open.set(answered, String(type));
      void answered.finally(() => open.delete(answered));
    }
    await output.flush();
  }
  // A script that pipes its commands in and closes stdin still gets its answers and the end of its run.
  pith.ui.close();
  await Promise.all(open.keys());
  await pith.start();
  await pith.prompts.waitForIdle();
}

function parse(line: string): unknown {
  try {
    return JSON.parse(line);
  } catch (error) {
    return error;
  }
}

async function carryOut(pith: Pith, record: unknown): Promise<{ success: boolean; data?: unknown; error?: string }> {
  if (record instanceof Error) return { success: false, error: `Not JSON: ${record.message}` };
  try {
    return { success: true, data: await sendCommand(pith, record) };
  } catch (error) {
    return { success: false, error: messageOf(error) };
  }
}
