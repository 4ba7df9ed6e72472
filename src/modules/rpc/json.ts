// `pith --mode json`: the session's header, then every event of one prompt, a line each.

import type { AppEvent, Pith, Task } from "../../core.ts";
import { runOnce } from "../../shared/one-shot.ts";
import { RecordWriter } from "../../shared/record-writer.ts";

export async function runJson(pith: Pith, task: Task): Promise<number> {
  const output = new RecordWriter(() => void pith.prompts.abort());
  // The header comes first, but is known only after the start. The events of the start wait for the header.
  let early: AppEvent[] | undefined = [];
  pith.subscribe((event) => (early ? void early.push(event) : output.write(event)));
  const header = pith.start().then(() => {
    for (const record of [pith.session.header, ...(early ?? [])]) void output.write(record);
    early = undefined;
  });
  try {
    const [code] = await Promise.all([runOnce(pith, task), header]);
    return code;
  } finally {
    await output.flush();
  }
}
