import { expect, test } from "bun:test";
import { renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { irreversibleEffect } from "../../src/modules/guards/irreversible.ts";
import { fake } from "../mcp/support.ts";
import { bash, callSpace } from "../support/calls.ts";
import { call } from "../support/chat-server.ts";
import { scratch, writeFiles } from "../support/scratch.ts";

const CALLS = {
  bash,
  unsandboxed: (command) => bash(command, { unsandboxed: true }),
  read: (path) => call("read", { path }),
  write: (path) => call("write", { path, content: "" }),
  mcp: (tool) => call("mcp", { tool }),
};

/** Programs that do nothing, so that a command which gets through is harmless. */
function standIns() {
  const folder = scratch();
  for (const name of ["curl", "deploy", "docker", "git", "npm"]) {
    writeFileSync(join(folder, name), "#!/bin/sh\nexit 1\n", { mode: 0o755 });
  }
  return folder;
}

/** What the audit record says of one call, made in `~/project`. pith keeps its own files in `~/project-keys`. */
async function verdict(permissions, name, subject) {
  const extra = ["create_issue", "search"].map((tool) => ({ name: tool, inputSchema: { type: "object" } }));
  const { entry } = fake({ extra });
  const config = { "mcp.json": { mcpServers: { github: entry, docs: entry } } };
  const space = callSpace({ settings: { permissions }, config, env: { PATH: `${standIns()}:${process.env.PATH}` } });
  const cwd = writeFiles(join(space.userHome, "project"), { a: "", "etc/a": "", "secrets/a": "" });
  space.env.PITH_HOME = `${cwd}-keys`;
  renameSync(space.home, space.env.PITH_HOME);

  await space.headless([CALLS[name](subject)], [], { cwd });
  const { decision, by } = JSON.parse((await space.run(["audit", "--json"])).stdout);
  return decision === "allowed" ? "allow" : { headless: "ask", rule: "deny" }[by];
}

test.each([
  [{ deny: ["bash(rm *)"] }, "bash", "cd a && rm -r b", "deny"],
  [{ deny: ["bash(rm *)"] }, "unsandboxed", "rm a", "deny"],
  [{ deny: ["bash(rm *)"] }, "bash", "echo 'a; rm b'", "allow"],
  [{ deny: ["Bash"], allow: ["bash(ls)"] }, "bash", "ls", "deny"],
  [{ ask: ["*"], allow: ["read"] }, "read", "~/project/a", "allow"],
  [{ ask: ["*"], allow: ["bash(npm test *)", "bash(tail *)"] }, "bash", "npm test 2>&1 | tail", "allow"],
  [{ ask: ["*"], allow: ["bash(npm test *)"] }, "bash", "npm test && curl a", "ask"],
  [{ ask: ["*"], allow: ["bash(echo *)"] }, "bash", 'echo "$(curl a)"', "ask"],
  [{ ask: ["*"], allow: ["bash(echo *)"] }, "bash", "echo a > b", "ask"],
  [{ ask: ["bash(git push*)"], allow: ["bash(git *)"] }, "bash", "git push", "ask"],
  [{ ask: ["bash(rm *)"], allow: ["bash(npm run build *)", "bash(rm *)"] }, "bash", "npm run build; rm a", "ask"],
  [{ allow: ["*", "bash", "bash(*)"] }, "unsandboxed", "ls", "ask"],
  [{ allow: ["unsandboxed(docker *)"] }, "unsandboxed", "docker ps", "allow"],
  [{ allow: ["unsandboxed(docker *)"] }, "unsandboxed", "docker ps; sh", "ask"],
  [{ allow: ["unsandboxed(docker *)"] }, "unsandboxed", "docker ps #'\nsh\n#'", "ask"],
  [{ allow: ["write", "write(**)"] }, "write", "~/project-other/a", "ask"],
  [{ allow: ["write(~/notes/)"] }, "write", "~/notes/deep/a", "allow"],
  [{ deny: ["bash(deploy *)"] }, "bash", "CI=1 time ./bin/deploy now", "deny"],
  [{ deny: ["bash(deploy *)"] }, "bash", "if true; then deploy now; fi", "deny"],
  [{ deny: ["bash(deploy *)"] }, "bash", "timeout 5 bash -c 'deploy now'", "deny"],
  [{ deny: ["Bash(deploy:*)"] }, "bash", "deploy now", "deny"],
  [{ ask: ["bash(git push*)"] }, "bash", 'git  "push"', "ask"],
  [{ ask: ["bash"], allow: ["bash(ls *)"] }, "bash", "PATH=. ls", "ask"],
  [{ deny: ["edit(*.lock)"] }, "write", "~/project/deep/a.lock", "deny"],
  [{ deny: ["read(./secrets)"] }, "read", "~/project/secrets/a", "deny"],
  [{ deny: ["read( secrets/ )"] }, "read", "~/project/secrets/a", "deny"],
  [{ deny: ['read("secrets/")'] }, "read", "~/project/secrets/a", "ask"],
  [{ deny: ["read(etc/, secrets/)"] }, "read", "~/project/secrets/a", "ask"],
  [{ deny: ["read(secrets\\a)"] }, "read", "~/project/secrets/a", "ask"],
  [{ deny: ["read(secrets/\\[id\\])"] }, "read", "~/project/secrets/[id]", "deny"],
  [{ deny: ["read(secrets/\\[id\\])"] }, "read", "~/project/secrets/a", "allow"],
  [{ deny: ["bash(curl *), bash(deploy *)"] }, "bash", "deploy now", "ask"],
  [{ deny: ["bash(echo a, b)"] }, "bash", "echo a, b", "deny"],
  [{ deny: ["bash(echo a, b)"] }, "bash", "echo c", "allow"],
  [{ deny: ["read({etc,secrets}/)"] }, "read", "~/project/secrets/a", "deny"],
  [{ deny: ["read(/etc/**)"] }, "read", "~/project/etc/a", "allow"],
  [{ ask: ["mcp(github/*)"] }, "mcp", "github/create_issue", "ask"],
  [{ ask: ["mcp(github/*)"] }, "mcp", "docs/search", "allow"],
  [{}, "read", "~/project-keys/auth.json", "ask"],
])("with %j, %s %s is: %s", async (rules, name, subject, expected) => {
  expect(await verdict(rules, name, subject)).toBe(expected);
});

test("a guard that fits no tool is named at the first call and by pith doctor", async () => {
  const deny = ["shell(deploy *)", "Edit(*.lock)", "net(a.example)", "mcp(github/*)", "unsandboxed"];
  const space = callSpace({ settings: { permissions: { deny, ask: ["mcp__github__merge"] } } });
  const { stderr, results } = await space.headless([bash("echo ran")]);
  const named = (text) => text.match(/[^"]+(?=" in permissions guards nothing)/g);
  expect([results, named(stderr)]).toEqual([["ran"], ["shell(deploy *)", "mcp__github__merge"]]);
  expect(named((await space.run(["doctor"])).stdout)).toEqual(named(stderr));
});

test.each([
  ["deploy", "take that rule out of permissions.ask"],
  ["deploy now", 'add "bash(deploy now)" to permissions.allow'],
])("a script in which an ask rule stops %s gets advice that would work", async (command, advice) => {
  const { stderr } = await callSpace({ settings: { permissions: { ask: ["bash(deploy*)"] } } }).headless([
    bash(command),
  ]);
  expect(stderr).toContain(advice);
});

test("a script that a malformed rule stops is told to correct it, since no allow rule would help", async () => {
  const { stderr } = await callSpace({ settings: { permissions: { deny: ["read (a)"] } } }).headless([bash("true")]);
  expect(stderr).toEndWith("One of the rules in permissions cannot be read. Correct that rule.\n");
});

test.each([
  "git push -f",
  "git -C app push --force-with-lease origin main",
  "git push origin +main",
  "git push origin :old",
  "npm test && A=1 git clean -fdx",
  'rm -rf "./.git/"',
  "bash -c 'git push -f'",
  `/bin/sh -lc "cd app && bash -c 'git push --force'"`,
  'sh -c "git push \\"-f\\""',
  'eval "git push -f"',
  "eval git push -f",
  "timeout -k 5 60 nice -n 5 git push -f",
  "sudo -u me env -i A=1 git push -f",
  "ls | xargs -I{} sh -c 'git -C {} push -f'",
  "find . -maxdepth 1 -type d -exec git -C {} push -f \\;",
  'echo "done: $(git push -f)"',
  "echo 'git push -f' | bash",
  "bash <<'END'\ngit push -f\nEND",
  "\\git push -f",
])("%s cannot be taken back", (command) => {
  expect(irreversibleEffect(command)).toBeString();
});

test.each([
  "git push -u origin feature-f",
  "git clean -fd",
  "git clean -ndx",
  "git reset --hard",
  "bash -c 'echo git push -f'",
  "echo 'git push -f' > notes; bash build.sh",
  "echo '$(git push -f)'",
  "rm .gitignore .git/index.lock",
  'git commit -m "never; git push -f"',
  "cat > notes <<'END'\ngit push -f\nEND",
])("%j is ordinary work", (command) => {
  expect(irreversibleEffect(command)).toBeUndefined();
});
