// What a repository already has for other agents.

import { expect, test } from "bun:test";
import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { call } from "../support/chat-server.ts";
import { workspace } from "../support/pith.ts";
import { allTextOf, lastTextOf, systemPromptOf } from "../support/requests.ts";
import { rpcClient } from "../support/rpc.ts";
import { scratch, writeFiles } from "../support/scratch.ts";

const marks = (text) => (text.match(/MARK-\w+/g) ?? []).map((mark) => mark.slice("MARK-".length));

test("imports load after their file, once each, and CLAUDE.local.md comes last", async () => {
  const files = {
    "CLAUDE.md": "MARK-main. See @docs/rules.md, and (@docs/my\\ style.md). Ask me@docs/mail.md about @types/node.\n",
    "CLAUDE.local.md": "MARK-local `@docs/span.md`\n```\n@docs/block.md\n```\n@docs/rules.md",
    "docs/rules.md": "\uFEFFMARK-rules\r\n@deeper.md\r\n@../CLAUDE.md\r\n",
    "docs/deeper.md": "MARK-deeper",
    "docs/my style.md": "MARK-style",
    "docs/mail.md": "MARK-mail",
    "docs/span.md": "MARK-span",
    "docs/block.md": "MARK-block",
  };
  const space = workspace({ script: ["ok"], files });
  expect((await space.run(["-p", "hi"])).stderr).toBe("");
  expect(marks(systemPromptOf(space.requests[0]))).toEqual(["main", "rules", "deeper", "style", "local"]);
});

test("an import brings nothing from outside the project, nothing but instructions, and nothing denied", async () => {
  const outside = scratch({ "notes.md": "MARK-outside" });
  const files = {
    "AGENTS.md": `@${outside}/notes.md @linked.md @.env @private/plan.md @gone.md`,
    ".env": "WORD=MARK-env",
    "private/plan.md": "MARK-denied",
  };
  const config = { "settings.json": { permissions: { deny: ["read(private/)"] } } };
  const space = workspace({ script: ["ok"], files, config });
  symlinkSync(join(outside, "notes.md"), join(space.cwd, "linked.md"));
  const { stderr } = await space.run(["-p", "hi"]);
  expect(marks(systemPromptOf(space.requests[0]))).toEqual([]);
  expect(systemPromptOf(space.requests[0])).toMatch(/\.env">\n\(Not included here/);
  for (const words of ["outside the project", "read(private/) denies it", "gone.md, which does not exist"]) {
    expect(stderr).toContain(words);
  }
});

test("an import may stand in bold, quotes or a link, and not in a comment or a block that is left open", async () => {
  const text = `**@bold.md** "@quoted.md" [@link.md](link.md) @part.md#tests @a_b.md "@/" <!--\n@comment.md -->
\`\`\`span\`\`\` @after.md\n- item\n  ~~~\n  @open.md`;
  const names = ["bold", "quoted", "link", "part", "a_b", "after", "comment", "open"];
  const files = { "CLAUDE.md": text, ...Object.fromEntries(names.map((name) => [`${name}.md`, `MARK-${name}`])) };
  const space = workspace({ script: ["ok"], files });
  expect((await space.run(["-p", "hi"])).stderr).toBe("");
  expect(marks(systemPromptOf(space.requests[0]))).toEqual(names.slice(0, 6));
});

test("a context file full of backticks does not hold up the start", async () => {
  const space = workspace({ script: () => "ok", files: { "CLAUDE.md": `@x\n${"`".repeat(300_000)}` } });
  expect((await space.run(["-p", "/review"])).stdout).toBe("ok\n");
});

test("a project's .claude/CLAUDE.md loads, and the one in the user's home does not", async () => {
  const space = workspace({ script: ["ok"] });
  writeFiles(space.userHome, {
    ".claude/CLAUDE.md": "MARK-home",
    "app/.claude/CLAUDE.md": "MARK-project @../rules.md",
    "app/rules.md": "MARK-rules",
  });
  await space.run(["-p", "hi"], { cwd: join(space.userHome, "app") });
  expect(marks(systemPromptOf(space.requests[0]))).toEqual(["project", "rules"]);
});

test("a skill of Claude Code's needs no description, and its placeholders are filled", async () => {
  const files = { ".claude/skills/ship/SKILL.md": `Ships a version.\n\nRun \${CLAUDE_SKILL_DIR}/go $ARGUMENTS now.` };
  const space = workspace({ script: ["ok"], files });
  await space.run(["-p", "--approve", "/skill:ship $& 2"]);
  expect(systemPromptOf(space.requests[0])).toContain("SKILL.md): Ships a version.\n");
  expect(lastTextOf(space.requests[0])).toContain(`Run ${space.cwd}/.claude/skills/ship/go $& 2 now.`);
});

test("a subfolder's file brings its imports", async () => {
  const files = { "web/CLAUDE.md": "MARK-web @style.md", "web/style.md": "MARK-style", "web/a.txt": "a" };
  const space = workspace({ script: [call("read", { path: "web/a.txt" }), "ok"], files });
  await space.run(["-p", "hi"]);
  expect(marks(allTextOf(space.requests[1]))).toEqual(["web", "style"]);
});

test("Claude Code's skills and commands load only in a trusted project", async () => {
  const files = {
    ".claude/skills/ship/SKILL.md": "---\ndescription: MARK-skill\n---\nBody",
    ".claude/commands/old.md": "Fix $1, then $2.",
    ".claude/commands/git/move.md":
      "---\nallowed-tools: Bash(git *)\n---\nMove $0 to $ARGUMENTS[1]. Now: !`git status`",
  };
  const space = workspace({ script: () => "ok", files });
  expect((await space.run(["-p", "hi"])).stderr).toContain("skipped .claude/skills, .claude/commands");
  expect(marks(allTextOf(space.requests[0]))).toEqual([]);
  expect((await space.run(["-p", "/old a b"])).stderr).toContain("no command /old");

  await space.run(["-p", "--approve", "/old a b"]);
  await space.run(["-p", "--approve", "/git:move a b"]);
  expect(marks(systemPromptOf(space.requests[1]))).toEqual(["skill"]);
  expect(space.requests.slice(1).map(lastTextOf)).toEqual([
    "Fix a, then b.",
    "Move a to b. Now: (run `git status` to see this)",
  ]);
});

test("a project that was trusted for its commands is asked again when it gains a .mcp.json", async () => {
  const space = workspace({ script: () => "ok", files: { ".claude/commands/a.md": "A" } });
  const rpc = rpcClient(space);
  const question = await rpc.next((record) => record.method === "select");
  rpc.write({ type: "extension_ui_response", id: question.id, value: "Trust it" });
  await rpc.send({ type: "get_state" });
  expect((await space.run(["-p", "hi"])).stderr).toBe("");
  writeFiles(space.cwd, { ".mcp.json": { mcpServers: {} } });
  expect((await space.run(["-p", "hi"])).stderr).toContain("not trusted, so pith skipped .mcp.json");
});

test("/init and /review are built in, and a template of the same name replaces one without a warning", async () => {
  const space = workspace({ script: () => "ok", config: { "prompts/init.md": "My own" } });
  await space.run(["-p", "/review only the parser"]);
  expect((await space.run(["-p", "/init"])).stderr).toBe("");
  expect(lastTextOf(space.requests[0])).toMatch(/^Review the changes.*\n\nonly the parser$/s);
  expect(lastTextOf(space.requests[1])).toBe("My own");
});
