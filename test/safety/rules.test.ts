import { expect, test } from "bun:test";
import { irreversibleEffect } from "../../src/safety/approvals/commands.ts";
import { judgeAll } from "../../src/safety/approvals/judge.ts";
import { seatbeltCommand } from "../../src/safety/sandbox/seatbelt.ts";

const paths = new Map([
  ["/", "read"],
  ["/project", "write"],
  ["/project-keys", "none"],
]);
const policy = { mode: "workspace", cwd: "/project", project: "/project", paths, network: true, sockets: [] };
const KINDS = { bash: "command", unsandboxed: "command", read: "path", write: "path" };

function verdict(rules, name, subject) {
  const permissions = { allow: [], ask: [], deny: [], ...rules };
  const action = { name, kind: KINDS[name] ?? "other", subject };
  return judgeAll([action], { policy, permissions, userHome: "/me", triggerPlaces: () => [] }).verdict;
}

test.each([
  [{ deny: ["bash(rm *)"] }, "bash", "cd a && rm -r b", "deny"],
  [{ deny: ["bash(rm *)"] }, "unsandboxed", "rm a", "deny"],
  [{ deny: ["bash(rm *)"] }, "bash", "echo 'a; rm b'", "allow"],
  [{ deny: ["Bash"], allow: ["bash(ls)"] }, "bash", "ls", "deny"],
  [{ ask: ["*"], allow: ["read"] }, "read", "/project/a", "allow"],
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
  [{ allow: ["write", "write(**)"] }, "write", "/project-other/a", "ask"],
  [{ allow: ["write(~/notes/)"] }, "write", "/me/notes/deep/a", "allow"],
  [{ deny: ["bash(deploy *)"] }, "bash", "CI=1 time ./bin/deploy now", "deny"],
  [{ deny: ["bash(deploy *)"] }, "bash", "if true; then deploy now; fi", "deny"],
  [{ deny: ["Bash(deploy:*)"] }, "bash", "deploy now", "deny"],
  [{ ask: ["bash(git push*)"] }, "bash", 'git  "push"', "ask"],
  [{ ask: ["bash"], allow: ["bash(ls *)"] }, "bash", "PATH=. ls", "ask"],
  [{ deny: ["edit(*.lock)"] }, "write", "/project/deep/a.lock", "deny"],
  [{ deny: ["read(./secrets)"] }, "read", "/project/secrets/a", "deny"],
  [{ deny: ["read(/etc/**)"] }, "read", "/project/etc/a", "allow"],
  [{ ask: ["mcp(github/*)"] }, "mcp", "github/create_issue", "ask"],
  [{ ask: ["mcp(github/*)"] }, "mcp", "docs/search", "allow"],
  [{}, "read", "/project-keys/a", "ask"],
])("with %j, %s %s is: %s", (rules, name, subject, expected) => {
  expect(verdict(rules, name, subject)).toBe(expected);
});

test.each([
  "git push -f",
  "git -C app push --force-with-lease origin main",
  "git push origin +main",
  "git push origin :old",
  "npm test && A=1 git clean -fdx",
  'rm -rf "./.git/"',
])("%s cannot be taken back", (command) => {
  expect(irreversibleEffect(command)).toBeString();
});

test.each([
  "git push -u origin feature-f",
  "git clean -fd",
  "git clean -ndx",
  "git reset --hard",
  "rm .gitignore .git/index.lock",
  'git commit -m "never; git push -f"',
  "cat > notes <<'END'\ngit push -f\nEND",
])("%j is ordinary work", (command) => {
  expect(irreversibleEffect(command)).toBeUndefined();
});

test("a Seatbelt profile puts deeper rules later, and takes paths only as parameters", () => {
  const odd = '/project/") (allow default';
  const argv = seatbeltCommand({ ...policy, paths: new Map([[odd, "none"], ...paths]) }, ["/bin/bash"]);
  expect(argv[2]).not.toContain("project");
  expect(argv.slice(3, 7)).toEqual(["-DP0=/", "-DP1=/project", "-DP2=/project-keys", `-DP3=${odd}`]);
  expect(argv[2].indexOf('(deny file-read-data (subpath (param "P3")))')).toBeGreaterThan(argv[2].indexOf('"P1"'));
});
