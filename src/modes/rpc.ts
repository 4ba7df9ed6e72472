// `pith --mode rpc`: the orchestrator's commands on stdin, and its responses and events on stdout, a line each.

import type { App } from "../app/app.ts";
import { messageOf } from "../io/errors.ts";
import { isObject } from "../io/json.ts";
import { readLines } from "../io/lines.ts";
import { RecordWriter } from "./record-writer.ts";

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

/** Commands start in the order they came in, and do not wait for each other: `abort` must pass a slow `compact`. */
async function serve(app: App, output: RecordWriter): Promise<void> {
  const open = new Set<Promise<unknown>>();
  for await (const lines of readLines(Bun.stdin.stream())) {
    for (const line of lines.filter((text) => text.trim())) {
      const answered = respond(app, line).then((response) => response && output.write(response));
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

async function respond(app: App, line: string): Promise<object | undefined> {
  let record: unknown;
  try {
    record = JSON.parse(line);
  } catch (error) {
    return { type: "response", command: "parse", success: false, error: `Not JSON: ${messageOf(error)}` };
  }
  const { id, type = "parse" } = isObject(record) ? record : {};
  const response = { id, type: "response", command: type };
  try {
    const data = await app.send(await app.check(record));
    return type === "extension_ui_response" ? undefined : { ...response, success: true, data };
  } catch (error) {
    return { ...response, success: false, error: messageOf(error) };
  }
}
