// `pith --mode rpc`: the orchestrator's commands on stdin, and its responses and events on stdout, a line each.

import type { App } from "../app/app.ts";
import { messageOf } from "../io/errors.ts";
import { isObject } from "../io/json.ts";
import { readLines } from "../io/lines.ts";
import { RecordWriter } from "./record-writer.ts";

/** What follows one of these is meant for the session or the model that it sets up. */
const SETS_UP = new Set(["new_session", "switch_session", "fork", "clone", "set_model", "cycle_model", "set_setting"]);

/** Runs until stdin closes, the reader of stdout leaves, or an extension asks to quit. */
export async function runRpc(app: App): Promise<number> {
  const { promise: leaving, resolve: leave } = Promise.withResolvers<void>();
  const output = new RecordWriter(leave);
  app.subscribe((event) => (event.type === "shutdown_requested" ? leave() : output.write(event)));
  try {
    const served = serve(app, output);
    await Promise.race([leaving, app.start().then(() => served)]);
    await app.close();
    return 0;
  } finally {
    await output.flush();
  }
}

/** Commands start in the order they came in, and few are waited for: `abort` must pass a slow `compact`. */
async function serve(app: App, output: RecordWriter): Promise<void> {
  const open = new Set<Promise<unknown>>();
  let setUp: Promise<unknown> = Promise.resolve();
  for await (const lines of readLines(Bun.stdin.stream())) {
    for (const record of lines.filter((line) => line.trim()).map(parse)) {
      const { id, type = "parse" } = isObject(record) ? record : {};
      // Setting up may itself be waiting for an answer.
      const turn = type === "extension_ui_response" ? Promise.resolve() : setUp;
      const answered = turn.then(async () => {
        const outcome = await carryOut(app, record);
        if (type === "extension_ui_response" && outcome.success) return;
        await output.write({ id, type: "response", command: type, ...outcome });
      });
      if (SETS_UP.has(String(type))) setUp = answered;
      open.add(answered);
      void answered.finally(() => open.delete(answered));
    }
    await output.flush();
  }
  // A script that pipes its commands in and closes stdin still gets its answers and the end of its run.
  app.stopAsking();
  await Promise.all(open);
  await app.send({ type: "wait_for_idle" });
}

function parse(line: string): unknown {
  try {
    return JSON.parse(line);
  } catch (error) {
    return error;
  }
}

async function carryOut(app: App, record: unknown): Promise<{ success: boolean; data?: unknown; error?: string }> {
  if (record instanceof Error) return { success: false, error: `Not JSON: ${record.message}` };
  try {
    return { success: true, data: await app.send(await app.check(record)) };
  } catch (error) {
    return { success: false, error: messageOf(error) };
  }
}
