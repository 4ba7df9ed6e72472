import { expect, test } from "bun:test";
import { workspace } from "../support/pith.ts";

test.each([
  [["resume"], "Did you mean pith --resume?"],
  [["lgoin", "openai"], "Did you mean pith login?"],
  [["exec", "fix it"], "pith -- 'exec fix it'"],
  [["upgrade"], "See pith --help."],
  [["mpc", "add", "docs", "server"], "Did you mean pith mcp?"],
  [["plugin", "install", "kit"], "See pith --help."],
])("pith %p is refused, and no model is asked", async (args, advice) => {
  const pith = workspace({ script: () => "ok" });
  expect(await pith.run(args)).toMatchObject({ code: 2, stderr: expect.stringContaining(advice) });
  expect(pith.requests).toEqual([]);
});

test.each([[["hello"]], [["lint"]], [["build"]], [["update", "the", "docs"]], [["--", "resume"]], [["resume", "-p"]]])(
  "pith %p is a prompt",
  async (args) => {
    expect(await workspace({ script: ["ok"] }).run(args)).toMatchObject({ code: 0, stdout: "ok\n" });
  },
);

const ASK = {
  bash: (words) =>
    `COMP_CWORD=${words.length}; _pith pith '${words.at(-1)}' '${words.at(-2) ?? "pith"}'; printf '%s\\n' "\${COMPREPLY[@]}"`,
  fish: (words) => `complete -C 'pith ${words.join(" ")}' | cut -f1`,
};

for (const [shell, ask] of Object.entries(ASK)) {
  test.skipIf(!Bun.which(shell))(`${shell} completes the flags and subcommands that are registered`, async () => {
    const pith = workspace();
    const script = (await pith.run(["completion", shell])).stdout;
    const complete = (...words) => {
      const { stdout } = Bun.spawnSync([shell, "-c", `${script}\n${ask(words)}`], { cwd: pith.cwd, env: pith.env });
      return stdout.toString().trim().split("\n").sort();
    };
    expect(complete("--max-")).toEqual(["--max-cost", "--max-turns"]);
    expect(complete("log")).toEqual(["login", "logout"]);
    expect(complete("--sandbox", "of")).toEqual(["off", "offline"]);
    expect(complete("completion", "")).toEqual(["bash", "fish", "zsh"]);
  });
}

test("completion names the shells that it knows", async () => {
  const { code, stderr } = await workspace().run(["completion", "csh"]);
  expect([code, stderr]).toEqual([2, expect.stringContaining("bash, zsh, fish")]);
});

test("each subcommand answers --help with its usage, and does nothing else", async () => {
  const pith = workspace();
  const names = (await pith.run(["--help"])).stdout.match(/(?<=^ {2}pith )\w+/gm);
  expect(names).toContain("undo");
  for (const name of names) {
    const usage = expect.stringMatching(new RegExp(`^Usage:\\s+pith ${name}`));
    expect(await pith.run([name, "--help"])).toMatchObject({ code: 0, stdout: usage, stderr: "" });
  }
  expect((await pith.run(["list", "--help"])).stdout).toEndWith("\n\nlist: list the installed packages\n");
});
