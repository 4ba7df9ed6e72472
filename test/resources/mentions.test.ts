import { expect, test } from "bun:test";
import { workspace } from "../support/pith.ts";
import { allTextOf } from "../support/requests.ts";
import { rpcClient } from "../support/rpc.ts";

const files = {
  "my notes.txt": "NOTES",
  "it's here.txt": "QUOTE",
  "odd:2": "ODD",
  "my docs/NOTES": "",
  "lib/a.js": Array.from({ length: 30 }, (_, index) => `LINE${index + 1}\n`).join(""),
};
const attached = (request) => (allTextOf(request).match(/NOTES|QUOTE|ODD|LINE\d+/g) ?? []).join(" ");

test("a mention is read as terminals spell a dropped file, and may name lines", async () => {
  const space = workspace({ script: () => "ok", files });
  const rpc = rpcClient(space);
  const cases = {
    "@my\\ notes.txt": "NOTES",
    "see @'my notes.txt', please": "NOTES",
    '(@"my notes.txt")': "NOTES",
    [`@file://${space.cwd}/my%20notes.txt`]: "NOTES",
    "@'it'\\''s here.txt'": "QUOTE",
    "@it\\'s\\ here.txt": "QUOTE",
    "@odd:2": "ODD",
    'what is in @"my docs/ and why': "NOTES",
    "@lib/a.js:10-12.": "LINE10 LINE11 LINE12",
    "@lib/a.js#L3-L4 and @'my notes.txt':1-1": "LINE3 LINE4 NOTES",
    "@lib/a.js:29:7": "LINE29 LINE30",
    "@types/node, @app.route and @lib/gone.js": "",
  };
  for (const [message, expected] of Object.entries(cases)) {
    await rpc.send({ type: "new_session" });
    await rpc.send({ type: "prompt", message, attach: true });
    await rpc.send({ type: "wait_for_idle" });
    expect([message, attached(space.requests.at(-1))]).toEqual([message, expected]);
  }
  const warning = await rpc.next((record) => record.notifyType === "warning");
  expect(warning.message).toBe("There is no file lib/gone.js, so it is not attached.");
});

test("the command line takes lines too, and refuses a range that runs backwards", async () => {
  const space = workspace({ script: ["ok"], files });
  await space.run(["-p", "@lib/a.js:2-3", "explain"]);
  expect(attached(space.requests[0])).toBe("LINE2 LINE3");
  expect((await space.run(["-p", "@lib/a.js:9-3", "explain"])).stderr).toContain("last line comes before its first");
});
