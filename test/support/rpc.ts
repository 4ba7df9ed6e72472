// A client for `pith --mode rpc`.

import { until } from "./scratch.ts";

export function rpcClient(space, args = []) {
  const child = space.spawn(["--mode", "rpc", ...args], { stdin: "pipe" });
  const records = [];
  void (async () => {
    let rest = "";
    for await (const text of child.stdout.pipeThrough(new TextDecoderStream())) {
      const lines = (rest + text).split("\n");
      rest = lines.pop();
      records.push(...lines.map((line) => JSON.parse(line)));
    }
  })();
  const taken = new Set();
  let sent = 0;

  function write(line) {
    child.stdin.write(`${typeof line === "string" ? line : JSON.stringify(line)}\n`);
    child.stdin.flush();
  }

  /** The first record of this type, or that passes this test, which no earlier call returned. */
  async function next(wanted) {
    const fits = typeof wanted === "string" ? (record) => record.type === wanted : wanted;
    const record = await until(() => records.find((each) => !taken.has(each) && fits(each)), String(wanted));
    taken.add(record);
    return record;
  }

  function send(command) {
    const id = `request-${++sent}`;
    write({ id, ...command });
    return next((record) => record.type === "response" && record.id === id);
  }

  return { child, records, write, next, send };
}
