import { expect, test } from "bun:test";
import { existsSync, mkdirSync, readFileSync, rmSync, statSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { bashTool } from "../../src/core/tools/bash.ts";
import { Agent, fauxProvider, localOperations, textOf } from "../../src/index.ts";
import { MAX_LOG_BYTES } from "../../src/shared/shell/log-file.ts";
import { Output } from "../../src/shared/shell/output.ts";
import { descendantsOf } from "../../src/shared/shell/processes.ts";
import { SupervisedShell } from "../../src/shared/shell/supervised-shell.ts";
import { isRunning, pidIn } from "../support/processes.ts";
import { afterTest, scratch, until } from "../support/scratch.ts";
import { callable, inOwnProcess, toolbox } from "./toolbox.ts";

test("each command gets a fresh shell in the working folder, and its text as it was sent", async () => {
  const { bash, cwd } = toolbox();
  await bash({ command: "cd /; export LEFT=over" });
  const { text } = await bash({ command: `pwd; echo "[$LEFT]" 'it'\\''s $& \\n 字'\necho err >/dev/stderr` });
  expect(text).toBe(`${cwd}\n[] it's $& \\n 字\nerr`);
});

test("a shell that was started ahead of its command acts like a new one, and reads BASH_ENV in the folder", async () => {
  const command = 'echo "$# $FROM_FILE."; set -e; false; echo unreached';
  const { bash, cwd, path } = toolbox({ startup: "FROM_FILE=$PWD; echo read" });
  expect((await bash({ command })).text).toBe("0 .\n[Ended with exit code 1.]");

  const operations = localOperations(cwd, { PATH: process.env.PATH, BASH_ENV: path("startup") });
  afterTest(() => operations.close());
  expect((await toolbox({}, { operations }).bash({ command })).text).toStartWith(`read\n0 ${cwd}.\n[Ended`);
});

test("parallel commands do not wait for each other or mix their output", async () => {
  const { bash } = toolbox();
  const meet = (own, other) =>
    bash({ command: `touch ${own}; until [ -e ${other} ]; do sleep 0.01; done; echo ${own}` });
  expect((await Promise.all([meet("a", "b"), meet("b", "a")])).map(({ text }) => text)).toEqual(["a", "b"]);
});

test("a command sees the changes that were asked for before it", async () => {
  const { definitions, bash } = toolbox({ a: `old\n${"filler\n".repeat(1e6)}` });
  await bash({ command: "true" });
  const calls = [
    { name: "read", args: { path: "a", offset: 1e6 } },
    { name: "edit", args: { path: "a", edits: [{ oldText: "old", newText: "new" }] } },
    { name: "bash", args: { command: "head -n 1 a" } },
  ];
  const { provider, model } = fauxProvider([{ calls }, "Done."]);
  const agent = new Agent({ provider, model, tools: definitions });
  await agent.prompt("Go.");
  expect(textOf(agent.state.messages.at(-2).content)).toBe("new");
});

test("output is streamed while the command runs", async () => {
  const { bash, path } = toolbox();
  const onUpdate = (partial) => partial.content[0].text === "first\n" && writeFileSync(path("seen"), "");
  const result = await bash(
    { command: "echo first; until [ -e seen ]; do sleep 0.01; done; echo second" },
    undefined,
    onUpdate,
  );
  expect(result.text).toBe("first\nsecond");
});

test("nothing can wait for a person", async () => {
  const { bash } = toolbox();
  const { text } = await bash({
    command: "cat; read -r line || echo no stdin; (: </dev/tty) 2>/dev/null || echo no terminal",
  });
  expect(text).toBe("no stdin\nno terminal");
  const commit = await bash({
    command: "git init -q; git -c user.name=A -c user.email=a@example.com commit --allow-empty",
  });
  expect(commit.text).toContain("empty commit message");
});

test("the core's own bash keeps the end of the output, and stops at the default timeout", async () => {
  const { bash } = callable([bashTool({ ...toolbox(), outputBytes: () => 9, timeoutSeconds: () => 0.05 })]);
  expect((await bash({ command: "seq 100; exit 3", timeout: 60 })).text).toMatch(
    /left out.\]\n8\n99\n100\n\[Ended.* 3/,
  );
  const result = await bash({ command: "sleep 600", timeout: 0 });
  expect(result).toMatchObject({ isError: true, text: expect.stringContaining("timeout of 0.05 s") });
});

test("an abort kills a group that ignores SIGTERM, and keeps the output so far", async () => {
  const { bash, path } = toolbox();
  const controller = new AbortController();
  const running = bash({ command: "trap '' TERM; echo partial; sleep 600 & echo $! > pid; wait" }, controller.signal);
  const child = await pidIn(path("pid"));
  controller.abort();
  expect(await running).toMatchObject({ text: "partial\n[Stopped by the user.]", isError: true });
  expect(isRunning(child)).toBe(false);
});

test("a death by signal is never a success", async () => {
  const result = await toolbox().bash({ command: "kill -KILL $$" });
  expect(result).toMatchObject({ isError: true, text: expect.stringContaining("exit code 137 (SIGKILL)") });
});

test("long output keeps its start and end, and the whole goes to a private file", async () => {
  const { text, details } = await toolbox({}, { outputBytes: () => 1000 }).bash({ command: "seq 200000" });
  expect(text).toMatch(/^1\n2\n[\d\n]+\n\[The middle of 1.2 MB .*\]\n1999\d\d\n[\d\n]+\n200000$/);
  expect(text.length).toBeLessThanOrEqual(1000);
  expect(
    readFileSync(details.fullOutputPath, "utf8")
      .split("\n")
      .every((line, at) => line === (at < 200_000 ? `${at + 1}` : "")),
  ).toBe(true);
  expect(statSync(details.fullOutputPath).mode & 0o777).toBe(0o600);
});

test("500 MB of output stays under 100 MB of memory, and its file is capped", () => {
  const cwd = scratch();
  const { value, peakMb } = inOwnProcess(cwd, 'return tools.bash({ command: "yes | head -c 500000000; echo end" })');
  expect(value).toEndWith("y\nend");
  expect(peakMb).toBeLessThan(100);
  expect(statSync(join(cwd, value.match(/in (logs.*)\]/)[1])).size).toBeLessThanOrEqual(MAX_LOG_BYTES);
});

test("a full disk costs only the saved copy", () => {
  const { value } = inOwnProcess(scratch(), 'return tools.bash({ command: "seq 200000" })', "ulimit -f 16");
  expect(value).toContain("could not be saved: EFBIG");
  expect(value).toEndWith("200000");
});

test("old logs are pruned", async () => {
  const { bash, logFolder } = toolbox();
  mkdirSync(logFolder);
  for (const name of ["old.log", "recent.log"]) writeFileSync(join(logFolder, name), "");
  utimesSync(join(logFolder, "old.log"), 0, 0);
  await bash({ command: "seq 100000" });
  expect(["old.log", "recent.log"].map((name) => existsSync(join(logFolder, name)))).toEqual([false, true]);
});

test("output that ends in one huge line shows its tail", async () => {
  const { text } = await toolbox().bash({
    command: "echo start; yes 字 | head -n 1000000 | tr -d '\\n'; echo THE-END",
  });
  expect(text).toMatch(/^start\n字+ \[….*\n\[The middle.*\]\n字+ \[… \d+ characters …\] 字+THE-END$/);
});

test("one minified line does not crowd out the others, and is whole in the log", async () => {
  const line = `needle${"x".repeat(60_000)}end`;
  const { text, details } = await toolbox({ a: `${line}\nthe needle\n` }).bash({ command: "grep needle a" });
  expect(text).toMatch(/^needlex+ \[… 59209 characters …\] x+end\nthe needle\n\[Long lines.*\.log\]$/);
  expect(readFileSync(details.fullOutputPath, "utf8")).toBe(`${line}\nthe needle\n`);
});

test.if(process.platform === "linux")("a command is in no process's arguments, and in no variable", async () => {
  const word = `word${process.pid}only`;
  const command = `pattern='${word.replace("only", "onl[y]")}'; grep -ls "$pattern" /proc/$$/cmdline; env | grep "$pattern"; : ${word}`;
  const { bash } = toolbox();
  expect((await bash({ command })).text).toStartWith("(no output");
  expect((await bash({ command: `X=${word} cat /proc/$$/cmdline` })).text).not.toContain(word);
});

test("git rebase -i does not open the user's editor, but takes one that the command names", async () => {
  const { bash } = toolbox();
  const setUp = `git init -q; git config user.name A; git config user.email a@example.com
    git config sequence.editor 'echo OPENED; false'; for n in 1 2 3; do touch $n; git add .; git commit -qm $n; done`;
  await bash({ command: setUp });
  expect((await bash({ command: "git rebase -qi HEAD~2 && echo fine" })).text).toBe("fine");
  const dropLast = "'sed -i.old 2d'";
  await bash({ command: `git -c sequence.editor=${dropLast} rebase -qi HEAD~2` });
  expect((await bash({ command: "git log --format=%s" })).text).toBe("2\n1");
});

test("NULs, colours, redraws and controls become clean text, wherever chunks are cut", () => {
  const raw = Buffer.from(
    "\x1b[31m字\x1b[0m\0😀\r\n10%\r50%\x1b[2K\x1b[1G100%\n|\b/\bdone\x07\n\x1b]0;never ends\nlast",
  );
  const property = fc.property(fc.array(fc.nat(raw.length)), (cuts) => {
    const output = new Output(scratch());
    const points = [0, ...cuts.sort((a, b) => a - b), raw.length];
    for (const [index, point] of points.slice(1).entries()) output.add(raw.subarray(points[index], point));
    expect(output.take(1000).text).toBe("字😀\n100%\ndone\n\nlast");
  });
  fc.assert(property, { seed: 7 });
});

test("a deleted working folder is an error, and work goes on when it is back", async () => {
  const { bash, cwd } = toolbox();
  await bash({ command: "true" });
  rmSync(cwd, { recursive: true });
  await expect(bash({ command: "true" })).rejects.toThrow("no longer exists");
  mkdirSync(cwd);
  expect((await bash({ command: "touch a; ls" })).text).toBe("a");
});

test("a command that kills the supervisor fails, and the next one runs", async () => {
  const { bash } = toolbox();
  const command = "kill -KILL $(ps -o ppid= -p $PPID); sleep 600";
  const viaProc = "read -r _ _ _ parent _ < /proc/$PPID/stat; kill -KILL $parent; sleep 600";
  expect((await bash({ command: process.platform === "linux" ? viaProc : command })).isError).toBe(true);
  expect((await bash({ command: "echo again" })).text).toBe("again");
});

test.if(process.platform === "linux")("a killed spare process is replaced", async () => {
  const { bash } = toolbox();
  const supervisor = Number((await bash({ command: "cut -d ' ' -f 4 /proc/$PPID/stat" })).text);
  const spare = await until(() => descendantsOf(supervisor).find(({ pid, group }) => pid === group));
  process.kill(spare.pid, "SIGKILL");
  await until(() => !isRunning(spare.pid));
  expect((await bash({ command: "echo again" })).text).toBe("again");
});

test("many commands at once each get their own output", async () => {
  const { bash } = toolbox();
  const words = Array.from(
    { length: 30 },
    (_, index) => `  ${index}\\ 字\n\t${"x".repeat(300).concat("\n").repeat(index)}.`,
  );
  const results = await Promise.all(words.map((word) => bash({ command: `printf %s '${word}'` })));
  expect(results.map(({ text }) => text)).toEqual(words);
});

test("a command that cannot be passed to a shell is refused plainly", async () => {
  const { bash } = toolbox();
  await expect(bash({ command: "echo \0" })).rejects.toThrow("NUL");
  await expect(bash({ command: `: ${"x".repeat(200_000)}` })).rejects.toThrow("Write it to a file");
  expect((await bash({ command: `printf %s ${"x".repeat(120_000)} | wc -c` })).text.trim()).toBe("120000");
});

test.if(process.platform === "linux")("a plain sh can supervise where there is no bash", async () => {
  const cwd = scratch();
  const launcher = (launch) => ({ ...launch, argv: ["/bin/sh"] });
  const shell = new SupervisedShell({
    cwd,
    env: { PATH: process.env.PATH },
    folder: scratch(),
    shellPath: "/bin/sh",
    launcher,
  });
  const spawn = (command) => shell.spawn({ command, onOutput() {} });
  expect(await (await spawn("true\nexit 3")).exited).toBe(3);
  await spawn("sleep 600 & echo $! > pid; wait");
  const child = await pidIn(join(cwd, "pid"));
  await shell.close();
  expect(isRunning(child)).toBe(false);
});
