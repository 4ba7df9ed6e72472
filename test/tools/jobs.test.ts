// Work that takes time: waiting for a job, typing into one, and how the model hears of its end.

import { expect, test } from "bun:test";
import { existsSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { MAX_LOG_BYTES } from "../../src/shared/shell/log-file.ts";
import { bash, callSpace } from "../support/calls.ts";
import { call } from "../support/chat-server.ts";
import { isRunning, pidIn } from "../support/processes.ts";
import { until } from "../support/scratch.ts";
import { inTerminal, KEYS } from "../support/terminal.ts";
import { toolbox } from "./toolbox.ts";

const gate = (name) => `until [ -e ${name} ]; do sleep 0.01; done`;
const job = (more) => call("bash", { job: 1, ...more });
const lastWords = (space) => JSON.stringify(space.requests.at(-1).messages.at(-1).content);

test("a command that reaches the default timeout goes on as a job, and a wait gets the rest", async () => {
  const { bash, path } = toolbox({}, { timeoutSeconds: () => 0.05 });
  const first = await bash({ command: `echo early; touch up; ${gate("go")}; echo late; exit 4`, timeout: 0 });
  expect(first).toMatchObject({ isError: false, text: expect.stringContaining("after 0.05 s, now as job 1") });
  expect(first.details.shown).not.toContain("kill");
  writeFileSync(path("go"), "");
  const rest = await bash({ job: 1, timeout: 60 });
  expect(rest).toMatchObject({ isError: true, text: expect.stringMatching(/late\n\[Job 1 ended with exit code 4/) });
  expect((first.text + rest.text).match(/early/g)).toHaveLength(1);
  expect(readFileSync(first.details.job.logPath, "utf8")).toBe("early\nlate\n");
});

test("the calls after a command that became a job, or after a wait that ran out, do not overtake it", async () => {
  const space = callSpace({ settings: { bashTimeoutSeconds: 1 } });
  const write = call("write", { path: "a", content: "x" });
  const thenWrite = (first) => ({ calls: [...first.calls, ...write.calls] });
  await space.headless([thenWrite(bash("sleep 600")), thenWrite(job()), thenWrite(job({ timeout: 0.01 })), "", ""]);
  const results = space.requests[3].messages.filter(({ role }) => role === "tool").map(({ content }) => content);
  const heldBack = expect.stringMatching(/^Not run: .*job 1/);
  expect([results[1], results[3], results[5]]).toEqual([heldBack, heldBack, expect.stringMatching(/^Created/)]);
});

test("a timeout that the call gave kills a command, but only ends a wait", async () => {
  const { bash } = toolbox();
  expect(await bash({ command: "sleep 600", timeout: 0.05 })).toMatchObject({
    isError: true,
    text: expect.stringContaining("Stopped after 0.05 s"),
  });
  await bash({ command: "echo up; sleep 600", until: "up" });
  expect((await bash({ job: 1, timeout: 0.05, until: "never" })).text).toContain(
    'still running. No new output matched "never"',
  );
  await expect(bash({ job: 7 })).rejects.toThrow("no job 7");
  await expect(bash({ job: 1, input: "y\n" })).rejects.toThrow("terminal: true");
});

test("a wait ends at a pattern, in clean text that came in pieces or before the wait", async () => {
  const { bash, path } = toolbox();
  const command = `printf 'port \\033[1m80'; ${gate("go")}; printf '80\\033[0m open\\n'; sleep 600`;
  const { details } = await bash({ command, background: true });
  expect((await bash({ job: 1, until: "PORT" })).text).not.toContain("No new output matched");
  const waiting = bash({ job: 1, until: "\\d+ open$" });
  writeFileSync(path("go"), "");
  expect((await waiting).text).toBe("80 open\n[Job 1 is still running.]");
  expect(readFileSync(details.job.logPath, "utf8")).toBe("port 8080 open\n");
});

test("a job that fails at once says so in its start", async () => {
  const { text, isError } = await toolbox().bash({ command: "echo port in use; exit 1", until: "listening" });
  expect([text, isError]).toEqual([expect.stringMatching(/^port in use\n\[Job 1 ended with exit code 1/), true]);
});

test("a job's log is capped, and keeps the latest output", async () => {
  const { bash } = toolbox();
  const { details } = await bash({ command: `yes | head -c ${MAX_LOG_BYTES + 1e6}; echo last`, background: true });
  await bash({ job: 1 });
  expect(statSync(details.job.logPath).size).toBeLessThan(2e6);
  expect(readFileSync(details.job.logPath, "utf8")).toEndWith("last\n");
});

test("the model types into a terminal job, which is inside the sandbox", async () => {
  const space = callSpace({ files: { "bunfig.toml": 'preload = ["./missing.ts"]', ".env": "FROM_FILE=1" } });
  const asks = `printf 'Name? ' >/dev/tty; read -r name </dev/tty; echo "hi $name$FROM_FILE$BUN_BE_BUN."; touch ~/.pith/out; echo tried; exec sleep 600`;
  const { results } = await space.headless([
    bash(asks, { terminal: true, until: "Name\\?" }),
    job({ input: "tried 字\n", until: "^tried$" }),
    job({ input: "\x03", timeout: 60 }),
  ]);
  expect(results).toEqual([
    expect.stringMatching(/^Name\?\nStarted job 1/),
    expect.stringContaining("hi tried 字."),
    expect.stringContaining("SIGINT"),
  ]);
  expect(existsSync(join(space.home, "out"))).toBe(false);
});

test("the library gives a terminal too, and stopping the job ends an interactive shell", async () => {
  const { bash, path } = toolbox();
  const input = "echo $$ > pid; tty\n";
  const { text } = await bash({ command: "exec bash --norc", terminal: true, input, until: "/dev/" });
  await expect(bash({ job: 1, input: "x".repeat(5000) })).rejects.toThrow("Nothing was typed");
  await bash({ command: text.match(/kill .*/)[0] });
  expect((await bash({ job: 1, timeout: 60 })).text).toContain("Job 1 ended");
  expect(isRunning(await pidIn(path("pid")))).toBe(false);
});

test("a terminal job's start waits for its first question", async () => {
  const { text } = await toolbox().bash({ command: "sleep 1.2; printf 'Name? '; read -r name", terminal: true });
  expect(text).toStartWith("Name?");
});

test("keys are judged as a command, and a terminal job ends with pith", async () => {
  const space = callSpace({ settings: { permissions: { deny: ["bash(touch *)"] } } });
  const { results } = await space.headless([
    bash("echo $$ > pid; echo up; exec sh", { terminal: true, until: "up" }),
    job({ input: "touch made\n" }),
  ]);
  expect(results[1]).toContain("forbids it");
  const pid = await pidIn(join(space.cwd, "pid"));
  await until(() => !isRunning(pid));
});

test.if(process.platform === "linux")(
  "what is typed into an older job can be undone, and does not escape plan mode",
  async () => {
    const space = callSpace({ files: { a: "mine" } });
    const client = space.attended();
    const remove = job({ input: "rm a; echo gone$?\n", until: "gone\\d" });
    await client.play([bash("echo up; exec sh", { terminal: true, until: "up" })]);
    await client.play([remove]);
    expect(existsSync(join(space.cwd, "a"))).toBe(false);
    await client.send({ type: "prompt", message: "/undo --yes" });
    await client.send({ type: "prompt", message: "/plan" });
    await client.start([remove]);
    await client.answer("No");
    expect((await client.finish()).at(-1)).toContain("Plan mode is on");
    expect(readFileSync(join(space.cwd, "a"), "utf8")).toBe("mine");
  },
);

test("in a script, a model that stops while a job runs is told once, and can wait", async () => {
  const space = callSpace();
  const start = bash(`echo up; ${gate("go")}; echo migrated`, { until: "up" });
  function release() {
    writeFileSync(join(space.cwd, "go"), "");
    return job();
  }
  const { stdout } = await space.headless([start, "I will wait.", release, "Finished."]);
  expect(space.requests[2].messages.at(-1).content).toContain("will be killed");
  expect([stdout, JSON.stringify(space.requests.at(-1))]).toEqual(["Finished.\n", expect.stringContaining("migrated")]);

  const stubborn = callSpace();
  const { stderr } = await stubborn.headless([start, "Left it running.", "Left it running."]);
  expect([stubborn.requests.length, stderr]).toEqual([3, expect.stringContaining("stops with pith")]);
});

test("a server that the model killed costs no extra turn, and an end during the last reply gets one", async () => {
  const space = callSpace();
  const kill = bash("kill $(cat pid); while kill -0 $(cat pid) 2>/dev/null; do sleep 0.01; done");
  const { stdout } = await space.headless([bash("sleep 600 & echo $! > pid"), kill, "Answer."]);
  expect([stdout, space.requests.length, lastWords(space)]).toEqual(["Answer.\n", 3, expect.stringContaining("ended")]);

  const late = callSpace();
  async function answerAfterTheEnd() {
    writeFileSync(join(late.cwd, "go"), "");
    const pid = await pidIn(join(late.cwd, "pid"));
    await until(() => !isRunning(pid));
    return "Waiting.";
  }
  await late.headless([bash(`echo $$ > pid; echo up; ${gate("go")}; exit 5`, { until: "up" }), answerAfterTheEnd]);
  expect(JSON.stringify(late.requests.at(-1))).toContain("exit code 5");
});

async function waitingInTerminal() {
  const command = `echo up; ${gate("go")}; printf '\\033[32mall %s\\033[0m\\n' green`;
  const ui = inTerminal({ script: [bash(command, { until: "up" }), "I will wait.", "Awake."] });
  await ui.send("go");
  await ui.shows("I will wait.");
  await ui.shows("1 job, awaited");
  await ui.idle();
  return ui;
}

test("in the terminal, a job's end wakes the model with its last clean lines", async () => {
  const ui = await waitingInTerminal();
  writeFileSync(join(ui.cwd, "go"), "");
  await ui.shows("Awake.");
  expect(lastWords(ui)).toMatch(/ended with exit code 0.*up\\nall green/);
  expect(ui.text()).not.toMatch(/kill --|\.log|1 job/);
});

test("Esc cancels the wake-up, /jobs shows the log, and the end is told with the next prompt", async () => {
  const ui = await waitingInTerminal();
  ui.type(KEYS.escape);
  await ui.hides("awaited");
  writeFileSync(join(ui.cwd, "go"), "");
  await ui.shows("ended with exit code 0");
  await ui.send("and now?");
  await ui.shows("Awake.");
  expect(JSON.stringify(ui.requests[2])).toMatch(/all green.*and now\?/);
  await ui.send("/jobs log 1");
  await ui.shows("Job 1: echo up");
});
