// `pith --mode json`: the session's header, then every event of one prompt, a line each.

import type { App } from "../app/app.ts";
import type { AppEvent } from "../app/events.ts";
import { runOnce, type Task } from "./one-shot.ts";
import { RecordWriter } from "./record-writer.ts";

export async function runJson(app: App, task: Task): Promise<number> {
  const output = new RecordWriter(() => void app.send({ type: "abort" }));
  // The header comes first, and is known only after the start. What the start announces waits for it.
  let early: AppEvent[] | undefined = [];
  app.subscribe((event) => (early ? void early.push(event) : output.write(event)));
  const header = app.send({ type: "get_session_header" }).then((header) => {
    for (const record of [header, ...(early ?? [])]) void output.write(record);
    early = undefined;
  });
  try {
    const [code] = await Promise.all([runOnce(app, task), header]);
    return code;
  } finally {
    await output.flush();
  }
}
