import { expect, test } from "bun:test";
import { readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { Session } from "../../src/index.ts";
import { htmlExport } from "../../src/modules/history/export/html.ts";
import { markdownExport } from "../../src/modules/history/export/markdown.ts";
import { workspace } from "../support/pith.ts";
import { scratch } from "../support/scratch.ts";
import { reply, result, say, start, toolCall, user } from "./harness.ts";

const page = (session) => [...htmlExport(session)].join("");
const markdown = (session) => [...markdownExport(session)].join("");

function select(html, selector) {
  const found = [];
  const collect = { element: () => void found.push(""), text: ({ text }) => void found.push(found.pop() + text) };
  new HTMLRewriter().on(selector, collect).transform(html);
  return found;
}

function branched() {
  const session = Session.inMemory("/project");
  const [root] = say(session, "Fix the sum");
  session.appendMessage(reply("A dead end"));
  session.moveTo(root);
  session.appendMessage(reply([toolCall("a", "edit", { path: "sum.ts" })]));
  session.appendMessage(result("a", "Edited.", { toolName: "edit", details: { diff: "@@ -1 +1 @@\n-a - b\n+a + b" } }));
  session.appendMessage(reply("It is **fixed**."));
  session.append({ type: "label", targetId: root, label: "start" });
  return session;
}

test("the page has the other branch folded away, the diff, labels and costs", () => {
  const html = page(branched());
  expect(select(html, "details.branch article p")).toEqual(["A dead end"]);
  expect(["del", "ins", "mark", "body > article strong"].flatMap((each) => select(html, each))).toEqual([
    "-a - b",
    "+a + b",
    "start",
    "fixed",
  ]);
  expect(select(html, ".fact")[1]).toEndWith("$1.5000");
});

test("the Markdown has the active branch with its diff", () => {
  const text = markdown(branched());
  expect(text).toContain("```diff\n@@ -1 +1 @@\n-a - b\n+a + b\n```");
  expect(text).toContain("\nIt is **fixed**.\n");
  expect(text).not.toContain("A dead end");
});

test.each([
  '"></pre></title><script>alert(1)</script><b onclick="alert(1)">',
  "[click](javascript:alert(1)) <JavaScript:alert(1)>",
  "![leak](https://example.com/?secret)",
  "```\nan open fence",
  "````\n```\n<script>alert(1)</script>\x1b[2J",
  "<!-- an open comment",
])("%j stays text wherever it stands", (text) => {
  const session = Session.inMemory(text);
  session.append({ type: "session_info", name: text });
  session.append({ type: "model_change", provider: text, modelId: text });
  const [targetId] = say(session, text);
  session.appendMessage(reply(text));
  session.moveTo(targetId);
  const blocks = [{ type: "thinking", thinking: text }, { type: "text", text }, toolCall("a", text, { [text]: text })];
  session.appendMessage(reply(blocks, { model: text }));
  session.appendMessage(result("a", text, { toolName: text, details: { diff: `+${text}` } }));
  session.appendMessage(user([{ type: "image", mimeType: text, data: text }]));
  session.append({ type: "label", targetId, label: text });
  session.append({ type: "compaction", summary: text, tokensBefore: 1, retainedTail: [] });
  session.appendMessage(reply("**The end**"));
  for (const html of [page(session), Bun.markdown.html(markdown(session))]) {
    expect(select(html, 'script, [onclick], a[href], img:not([src^="data:"])')).toEqual([]);
    expect(select(html, "strong").at(-1)).toBe("The end");
    expect(html).not.toContain("\x1b");
  }
});

test("an export is private, replaces an earlier export and no other file", async () => {
  const pith = await start(["Hi."], { cwd: scratch({ "README.md": "Mine." }) });
  await pith.ask("Hello");
  const { path } = await pith.send("export_html");
  expect(await pith.send("export_html", { outputPath: path })).toEqual({ path });
  expect(statSync(path).mode & 0o777).toBe(0o600);
  await expect(pith.send("export_markdown", { outputPath: "README.md" })).rejects.toThrow("is not an export");
  await expect(pith.send("export_html", { outputPath: await pith.file() })).rejects.toThrow("is not an export");
});

test("an export that cannot be written names its path and the way out", async () => {
  const pith = await start(["Hi."], { cwd: scratch({ "README.md": "Mine." }) });
  await pith.ask("Hello");
  await expect(pith.send("export_html", { outputPath: "README.md/a.html" })).rejects.toThrow(
    /Cannot write the export to .*README\.md\/a\.html \(.+\)\. Give another path\./,
  );
});

test("--export takes the format from the file's name, and the latest session by default", async () => {
  const pith = workspace({ script: ["Hi there."] });
  expect((await pith.run(["--export", "a.md"])).stderr).toContain("no session to export");
  await pith.run(["-p", "Hello"]);
  expect((await pith.run(["--export", "a.md"])).stdout).toBe(`${join(pith.cwd, "a.md")}\n`);
  const text = readFileSync(join(pith.cwd, "a.md"), "utf8");
  expect(text).toContain("## User\n\nHello");
  const { stdout } = await pith.run(["--export", /[\da-f]{8}-[\da-f]{4}/.exec(text.split(" · ")[2])[0]]);
  expect(readFileSync(stdout.trim(), "utf8")).toContain("<p>Hi there.</p>");
});
