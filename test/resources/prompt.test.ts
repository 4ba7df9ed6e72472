import { expect, test } from "bun:test";
import { symlinkSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { loadSkills } from "../../src/modules/resources/skills.ts";
import { expandTemplate, loadTemplates, splitArguments } from "../../src/modules/resources/templates.ts";
import { call } from "../support/chat-server.ts";
import { emptyRepository } from "../support/git.ts";
import { workspace } from "../support/pith.ts";
import { allTextOf, lastTextOf, systemPromptOf } from "../support/requests.ts";
import { rpcClient } from "../support/rpc.ts";
import { scratch, writeFiles } from "../support/scratch.ts";

const skill = (name, more = "") => `---\nname: ${name}\ndescription: About ${name}\n${more}---\nBody of ${name}\n`;
const marks = (text) => text.match(/MARK-\w+/g) ?? [];

test("the whole first request is small", async () => {
  const space = workspace({ script: ["ok"] });
  await space.run(["-p", "hi"]);
  expect(systemPromptOf(space.requests[0])).toContain(space.cwd);
  expect(JSON.stringify(space.requests[0]).length).toBeLessThan(3300);
});

test("context files load from the global one down to the working folder, past the git root", async () => {
  const files = {
    "AGENTS.md": "MARK-above",
    ...emptyRepository("repo"),
    "repo/AGENTS.md": "\uFEFFMARK-root\r\n",
    "repo/CLAUDE.md": "MARK-shadowed",
    "repo/app/CLAUDE.md": "MARK-here",
    "repo/other/AGENTS.md": "MARK-sibling",
  };
  const space = workspace({ script: () => "ok", files, config: { "AGENTS.md": "MARK-global" } });
  const cwd = join(space.cwd, "repo/app");
  await space.run(["-p", "hi"], { cwd });
  expect(marks(systemPromptOf(space.requests[0]))).toEqual(["MARK-global", "MARK-above", "MARK-root", "MARK-here"]);
  await space.run(["-p", "-c", "--no-context-files", "hi"], { cwd });
  expect(marks(allTextOf(space.requests[1]))).toEqual([]);
});

test("a subfolder's context file is appended once, when a call first touches the folder", async () => {
  const files = { "a/AGENTS.md": "MARK-a", "a/b/CLAUDE.md": "MARK-b", "a/b/x.txt": "x", "c/AGENTS.md": "MARK-c" };
  const read = call("read", { path: "a/b/x.txt" });
  const space = workspace({ script: [read, call("bash", { command: "cd c && ls" }), "ok", read, "ok"], files });
  await space.run(["-p", "go"]);
  await space.run(["-p", "-c", "again"]);
  const seen = space.requests.map((request) => marks(allTextOf(request)).join(" ").replaceAll("MARK-", ""));
  expect(seen).toEqual(["", "a b", "a b c", "a b c", "a b c"]);
  const [, second, , , last] = space.requests;
  expect(last.messages.slice(0, second.messages.length)).toEqual(second.messages);
});

test("a context file that links to a secret is not sent, and one that links to Markdown is", async () => {
  const space = workspace({ script: ["ok"], files: { "docs/rules.md": "MARK-rules", id_rsa: "MARK-secret" } });
  symlinkSync("id_rsa", join(space.cwd, "AGENTS.md"));
  symlinkSync("docs/rules.md", join(space.cwd, "CLAUDE.md"));
  const { stderr } = await space.run(["-p", "hi"]);
  expect(marks(allTextOf(space.requests[0]))).toEqual(["MARK-rules"]);
  expect(stderr).toContain("AGENTS.md: it links to");
});

test("--system-prompt replaces the instructions, and --append-system-prompt reads a file", async () => {
  const space = workspace({ script: ["ok"], files: { "more.txt": "MARK-more", "AGENTS.md": "MARK-project" } });
  await space.run(["-p", "--system-prompt", "MARK-own", "--append-system-prompt", "more.txt", "hi"]);
  expect(marks(systemPromptOf(space.requests[0]))).toEqual(["MARK-own", "MARK-more", "MARK-project"]);
  expect(systemPromptOf(space.requests[0])).not.toContain("You are pith");
});

test("a mistyped --system-prompt file stops pith before any request", async () => {
  const { code, stderr } = await workspace().run(["-p", "--system-prompt", "prompts/reveiw.md", "hi"]);
  expect([code, stderr]).toEqual([1, "pith: There is no prompt file at prompts/reveiw.md.\n"]);
});

test("a skill puts only its name, description and location in the prompt; its body comes on demand", async () => {
  const config = {
    "skills/pdf/SKILL.md": skill("pdf"),
    "skills/own/SKILL.md": skill("own", "disable-model-invocation: true\n"),
  };
  const space = workspace({ script: [() => call("read", { path }), "ok", "ok", "ok"], config });
  const path = join(space.home, "skills/pdf/SKILL.md");
  writeFiles(space.userHome, { ".agents/skills/group/shared/SKILL.md": skill("shared") });
  await space.run(["-p", "hi"]);
  await space.run(["-p", "/skill:own with $1"]);
  await space.run(["-p", "--no-skills", "hi"]);
  const [first, afterRead, byCommand, without] = space.requests;
  expect(systemPromptOf(first)).toContain(`- pdf (${path}): About pdf`);
  expect(systemPromptOf(first).match(/About \w+|Body/g)).toEqual(["About shared", "About pdf"]);
  expect(lastTextOf(afterRead)).toContain("Body of pdf");
  expect(lastTextOf(byCommand)).toEndWith("Body of own\n</skill>\n\nwith $1");
  expect(systemPromptOf(without)).not.toContain("pdf");
});

test("skills load as people write them, and a broken one is named", () => {
  const folder = scratch({
    "a/SKILL.md": "\uFEFF---\r\nname: windows\r\ndescription: >\r\n  Two\r\n  lines\r\n---\r\nBody",
    "b/SKILL.md": '\n---\ndescription: Use when: asked for "b"\ndisable-model-invocation: true\n---',
    "c/SKILL.md": "# No front matter",
    "d/SKILL.md": '---\ndescription: "Quoted" start: and\n  a second line\nmetadata:\n  name: inner\n---',
    "e/SKILL.md": "---\nname:\u00a0pasted\ndescription:\u00a0From\u00a0a\u00a0page\n---",
    "f/SKILL.md": '---\ndescription: Post to #general\ndisable-model-invocation: "true"\n---',
    "g/SKILL.md": "---\ndescription: Deploy # why\ndisable-model-invocation: yes\n---",
    "h/SKILL.md": '---\ndescription: "Fix #12" #why\ndisable-model-invocation: no\n---',
  });
  const warnings = [];
  expect(loadSkills([folder], (problem) => warnings.push(problem))).toMatchObject([
    { name: "windows", description: "Two lines" },
    { name: "b", description: 'Use when: asked for "b"', disableModelInvocation: true },
    { name: "d", description: '"Quoted" start: and a second line' },
    { name: "pasted", description: "From a page" },
    { name: "f", description: "Post to #general", disableModelInvocation: true },
    { name: "g", description: "Deploy", disableModelInvocation: true },
    { name: "h", description: "Fix #12", disableModelInvocation: false },
  ]);
  expect(warnings).toEqual([expect.stringContaining("c/SKILL.md: it must start with a `description:`")]);
});

test.each([
  ["$2 then $1", `"a b" doesn't`, "doesn't then a b"],
  ["$1 and $ARGUMENTS", "$& $$ $' $2", "$& and $& $$ $' $2"],
  ["Fix $@", 'f("a")\n  g()', 'Fix f("a")\n  g()'],
  ["Fix $@", '"the \\"fast\\" path"', 'Fix the "fast" path'],
  [`\${1:-x} \${@:-y} [$3]`, "", "x y []"],
  [`\${@:2} | \${@:2:1}`, "a b c", "b c | b"],
  ["Focus on $1.", "locks and be brief", "Focus on locks.\n\nand be brief"],
  ["$100 or $2.50 for $1.", "tea", "$100 or $2.50 for tea."],
  ["No placeholder, $0 or $HOME.", "but this", "No placeholder, $0 or $HOME.\n\nbut this"],
])("the template %j with %j", (body, typed, expected) => {
  expect(expandTemplate(body, typed)).toBe(expected);
});

test("a template that opens with a rule keeps its first part", () => {
  const text = "---\nFirst part: hello\nand more\n---\nSecond part";
  expect(loadTemplates([scratch({ "ruled.md": text })], () => {})).toMatchObject([{ body: text }]);
});

test("a template without a prompt is named in a warning, and the others load", () => {
  const folder = scratch({ "bare.md": "---\ndescription: Review\n---\n\n", "full.md": "Review." });
  const warnings = [];
  expect(loadTemplates([folder], (warning) => warnings.push(warning))).toMatchObject([{ name: "full" }]);
  expect(warnings).toEqual([expect.stringMatching(/bare\.md: it has no text to send/)]);
});

test("quoted arguments come back as they were", () => {
  const words = fc.array(fc.string().filter((word) => !word.includes("\\")));
  const quoted = (word) => `"${word.replaceAll('"', '\\"')}"`;
  const roundTrip = fc.property(words, (all) => void expect(splitArguments(all.map(quoted).join(" "))).toEqual(all));
  fc.assert(roundTrip, { seed: 6 });
});

test("/reload finds new templates and context files", async () => {
  const space = workspace({ script: () => "ok" });
  const client = rpcClient(space);
  await client.send({ type: "prompt", message: "first" });
  await client.next("agent_settled");
  writeFiles(space.home, {
    "prompts/review.md": "---\nargument-hint: [focus]\n---\nReview $1.",
    "AGENTS.md": "MARK-new",
  });
  await client.send({ type: "prompt", message: "/reload" });
  const { commands } = (await client.send({ type: "get_commands" })).data;
  expect(commands.find(({ name }) => name === "review")).toMatchObject({
    source: "prompt",
    description: "[focus] Review $1.",
  });
  await client.send({ type: "prompt", message: "/review locks" });
  await client.next("agent_settled");
  expect(lastTextOf(space.requests[1])).toBe("Review locks.");
  expect(systemPromptOf(space.requests[1])).toContain("MARK-new");
});
