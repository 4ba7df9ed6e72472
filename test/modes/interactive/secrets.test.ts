import { expect, test } from "bun:test";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { workspace } from "../../support/pith.ts";
import { inTerminal } from "../../support/terminal.ts";

const TOKEN = `ghp_${"madeUp0Token".repeat(3)}`;

test("the prompt history keeps no secret", async () => {
  const ui = inTerminal({ script: ["ok!"] });
  ui.send(`use ${TOKEN} please`);
  await ui.shows("ok!");
  const history = readFileSync(join(ui.home, "history.jsonl"), "utf8");
  expect(history).toContain("please");
  expect(history).not.toContain(TOKEN);
});

test.each(["md", "html"])("a %s export masks what an old session holds", async (format) => {
  const timestamp = new Date(0).toISOString();
  const message = { role: "user", content: `use ${TOKEN} please`, timestamp: 0 };
  const lines = [
    { type: "session", version: 3, id: "old", timestamp, cwd: "/" },
    { type: "message", id: "a", parentId: null, timestamp, message },
  ];
  const space = workspace({ files: { "old.jsonl": lines.map((line) => `${JSON.stringify(line)}\n`).join("") } });
  await space.run(["--export", "old.jsonl", `out.${format}`]);
  const text = readFileSync(join(space.cwd, `out.${format}`), "utf8");
  expect(text).toContain("please");
  expect(text).not.toContain("madeUp0TokenmadeUp0Token");
});
