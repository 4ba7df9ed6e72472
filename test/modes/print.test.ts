import { describe, expect, test } from "bun:test";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { runsWithoutWarning } from "../sandbox/support.ts";
import { call } from "../support/chat-server.ts";
import { binary, workspace } from "../support/pith.ts";
import { until } from "../support/scratch.ts";

const userText = (request) => JSON.stringify(request.messages.filter((message) => message.role === "user"));
const refusal = (status, message) => () => Response.json({ error: { message } }, { status });
const PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==";

test("pith help prints the usage, and a longer prompt that begins so goes to the model", async () => {
  const pith = workspace({ script: ["Gladly."] });
  expect((await pith.run(["help"])).stdout).toContain("Usage: pith");
  expect((await pith.run(["help", "me"])).stdout).toBe("Gladly.\n");
});

test.if(runsWithoutWarning)(
  "pith -p fixes a failing test, prints only the answer, and -c goes on from there",
  async () => {
    const pith = workspace({
      files: { "lib.sh": "answer=41\n", "test.sh": '. ./lib.sh; [ "$answer" = 42 ] && echo PASS' },
      script: [
        { text: "Looking.", ...call("bash", { command: "sh test.sh" }) },
        call("read", { path: "lib.sh" }),
        call("edit", { path: "lib.sh", edits: [{ oldText: "41", newText: "42" }] }),
        call("bash", { command: "sh test.sh" }),
        (body) => `The test says ${body.messages.at(-1).content}`,
        "You are welcome.",
      ],
    });
    expect(await pith.run(["-p", "fix the failing test"])).toEqual({
      stdout: "The test says PASS\n",
      stderr: "",
      code: 0,
    });
    expect(readFileSync(join(pith.cwd, "lib.sh"), "utf8")).toBe("answer=42\n");

    expect((await pith.run(["-p", "-c", "thanks"])).stdout).toBe("You are welcome.\n");
    for (const [index, later] of pith.requests.slice(1).entries()) {
      const earlier = pith.requests[index];
      expect(later.messages.slice(0, earlier.messages.length)).toEqual(earlier.messages);
      expect(later.tools).toEqual(earlier.tools);
    }
  },
);

test("--demo needs no model, says that it is scripted, and leaves nothing behind", async () => {
  const pith = workspace();
  const { stdout, stderr, code } = await pith.run(["--demo"]);
  expect([code, stdout]).toEqual([0, expect.stringMatching(/^Fixed.*Scripted demo/)]);
  expect(stderr).toContain("edit price.sh");
  expect(pith.requests).toEqual([]);
  expect(readdirSync(pith.home)).toEqual(["models.json"]);
  expect(readdirSync(pith.env.TMPDIR).filter((name) => name.includes("demo"))).toEqual([]);
});

test("a reply cannot control the terminal", async () => {
  const pith = workspace({ script: ["a\x1b]0;title\x07b\x1b[2Jc\x9b"] });
  expect((await pith.run(["-p", "hi"])).stdout).toBe("abc\n");
});

test("progress shows when stderr is a terminal", async () => {
  const pith = workspace({ script: [call("bash", { command: "echo hi" }), "done"] });
  let screen = "";
  const terminal = { data: (_, bytes) => (screen += Buffer.from(bytes)) };
  Bun.spawn([binary(), "-p", "go"], { cwd: pith.cwd, env: pith.env, terminal });
  await until(() => screen.includes("done"));
  expect(screen).toContain("bash echo hi");
});

describe("the prompt", () => {
  test("is joined by piped input and by files", async () => {
    const pith = workspace({ script: ["ok"], files: { "notes.txt": "from the file" } });
    await pith.run(["-p", "@notes.txt", "sum", "up"], { stdin: Buffer.from("\ufefffrom the pipe\n") });
    expect(userText(pith.requests[0])).toMatch(/sum up\\n\\nfrom the pipe.*notes\.txt.*from the file/);
  });

  test("takes an image, and goes on without it when the provider rejects it", async () => {
    const pith = workspace({
      script: [refusal(400, "Could not process image"), "ok"],
      files: { "shot.png": Buffer.from(PIXEL, "base64") },
      model: { input: ["text", "image"] },
    });
    expect(await pith.run(["-p", "@shot.png", "look"])).toMatchObject({ code: 0, stdout: "ok\n" });
    expect(pith.requests.map((request) => userText(request).includes("image/png"))).toEqual([true, false]);
  });

  test.each(["/tmp is full", "/api/users is slow"])("%s starts with a path, and is no command", async (prompt) => {
    expect(await workspace({ script: ["ok"] }).run(["-p", prompt])).toMatchObject({ code: 0, stdout: "ok\n" });
  });

  test("does not wait forever for a stdin that is open and silent", async () => {
    const { stdout, stderr } = await workspace({ script: ["ok"] }).run(["-p", "hi"], { stdin: "pipe" });
    expect([stdout, stderr]).toEqual(["ok\n", expect.stringContaining("Nothing came on stdin")]);
  });

  test.each([
    ["missing", ["-p"], {}, 2, "Give a prompt"],
    ["with a missing file", ["-p", "@gone.txt", "hi"], {}, 1, "Cannot attach gone.txt"],
    ["an image", ["-p", "hi"], { stdin: Buffer.from("\x89PNG\r\n\x1a\n", "latin1") }, 1, "attach that as @FILE"],
    ["too big", ["-p", "hi"], { stdin: Buffer.alloc(9 * 1024 * 1024, "a") }, 1, "over 8 MB"],
    ["with an unknown option", ["--modle", "x"], {}, 2, "Unknown option --modle"],
    ["with a bad limit", ["-p", "--max-turns", "many", "hi"], {}, 2, "--max-turns takes a whole number"],
    ["with two sessions", ["-p", "-c", "--no-session", "hi"], {}, 2, "do not go together"],
    ["that is a command of the terminal UI", ["-p", "/compact"], {}, 2, "only in the terminal UI"],
    ["that is such a command with words", ["-p", "/compact keep the names"], {}, 2, "/compact works only in"],
    ["that is a mistyped command", ["-p", "/reveiw the parser"], {}, 2, "no command /reveiw. Did you mean /review?"],
    ["that is a missing skill", ["-p", "/skill:gone"], {}, 2, "no command /skill:gone."],
    ["with an unknown tool", ["-p", "--tools", "read,grep", "hi"], {}, 1, "grep"],
  ])("%s is refused before any request", async (_, args, options, code, reason) => {
    const pith = workspace();
    expect(await pith.run(args, options)).toEqual({ code, stdout: "", stderr: expect.stringContaining(reason) });
    expect(pith.requests).toEqual([]);
  });
});

describe.each(["text", "json"])("in %s mode, the exit code and a reason tell of", (mode) => {
  const forever = (_, number) => ({
    ...call("bash", { command: `echo ${number}` }),
    usage: { prompt_tokens: 1000, completion_tokens: 0 },
  });
  test.each([
    ["a bad key", [], refusal(401, "Incorrect API key"), 1, "pith login", 1],
    ["a turn limit", ["--max-turns", "2"], forever, 3, "--max-turns 2", 2],
    ["a cost limit", ["--max-cost", "0.025"], forever, 3, "--max-cost 0.025", 3],
    ["a model that repeats itself", [], () => call("bash", { command: "true" }), 1, "repeating", 7],
  ])("%s", async (_, args, script, code, reason, requests) => {
    const pith = workspace({ script, model: { cost: { input: 10, output: 10 } } });
    const result = await pith.run(["-p", "--mode", mode, ...args, "go"]);
    expect(result).toMatchObject({ code, stderr: expect.stringContaining(reason) });
    expect(pith.requests).toHaveLength(requests);
    if (mode === "text") expect(result.stdout).toBe("");
    else expect(Bun.JSONL.parse(result.stdout).at(-1).halt.reason).toContain(reason);
  });
});

test("the user is told to try again only once pith has given up", async () => {
  const pith = workspace({ script: refusal(500, "Broken"), config: { "settings.json": { retry: { maxRetries: 1 } } } });
  const lines = (await pith.run(["-p", "go"])).stderr.trim().split("\n");
  expect(lines.map((line) => /Retry 1 of 1|Try again/.exec(line)?.[0])).toEqual(["Retry 1 of 1", "Try again"]);
});

test("a task that ends on its last allowed turn is a success", async () => {
  expect(await workspace({ script: ["ok"] }).run(["-p", "--max-turns", "1", "go"])).toMatchObject({ code: 0 });
});

test("an answer that was cut is printed, and is no success", async () => {
  const result = await workspace({ script: [{ text: "half", finish: "length" }] }).run(["-p", "go"]);
  expect(result).toEqual({ code: 3, stdout: "half\n", stderr: expect.stringContaining("output limit") });
});

test("a cut write does not run, and history keeps valid JSON", async () => {
  const cut = { ...call("write", '{"path":"a.txt","content":"the first ha'), finish: "length" };
  const pith = workspace({ script: [cut, "ok"] });
  await pith.run(["-p", "go"]);
  const [asked, answered] = pith.requests[1].messages.slice(-2);
  expect(JSON.parse(asked.tool_calls[0].function.arguments)).toBeObject();
  expect(answered.content).toContain("smaller pieces");
  expect(readdirSync(pith.cwd)).toEqual([]);
});

test("Ctrl+C ends the run with 130, and what the user saw is there on resume", async () => {
  const pith = workspace({ script: [{ text: "so far", hold: new Promise(() => {}) }, "ok"] });
  const child = pith.spawn(["--mode", "json", "go"]);
  let output = "";
  for await (const chunk of child.stdout) {
    const seenBefore = output.includes("text_delta");
    output += Buffer.from(chunk);
    if (!seenBefore && output.includes("text_delta")) child.kill("SIGINT");
  }
  expect(await child.exited).toBe(130);
  expect(Bun.JSONL.parse(output).at(-1)).toMatchObject({ type: "agent_settled", aborted: true });
  await pith.run(["-p", "-c", "go on"]);
  expect(JSON.stringify(pith.requests[1].messages)).toContain("so far");
});

test("--mode json prints the header, then events whose deltas add up to the reply", async () => {
  const reply = "word ".repeat(20_000);
  const pith = workspace({ script: [call("bash", { command: "echo hi" }), reply] });
  const { stdout, code } = await pith.run(["--mode", "json", "go"]);
  const records = Bun.JSONL.parse(stdout);
  expect([code, records[0]]).toMatchObject([0, { type: "session", version: 3, cwd: pith.cwd }]);
  expect(records.find((record) => record.type === "tool_execution_end")).toMatchObject({
    toolName: "bash",
    isError: false,
  });
  const deltas = records.map((record) => record.assistantMessageEvent).filter((event) => event?.type === "text_delta");
  expect(deltas.map((event) => event.delta).join("")).toBe(reply);
  expect(stdout.length).toBeLessThan(reply.length * 30);
  expect(records.at(-1)).toEqual({ type: "agent_settled", aborted: false });
});

test("what an extension prints stays off stdout, and its failed command fails the run", async () => {
  const extension = `export default (pi) => pi.registerCommand("noisy", { handler() {
    console.log("one"); console.table(["two"]); console.dir("three"); console.write("four"); process.stdout.write("five");
    throw new Error("six");
  } });`;
  const result = await workspace({ config: { "extensions/noisy.ts": extension } }).run(["-p", "/noisy"]);
  expect(result).toEqual({ code: 1, stdout: "", stderr: expect.stringMatching(/one.*two.*three.*four.*five.*six/s) });
});

test("a job that still runs at the end is named", async () => {
  const pith = workspace({ script: [call("bash", { command: "sleep 600", background: true }), "started"] });
  expect((await pith.run(["-p", "go"])).stderr).toContain("stops with pith: sleep 600");
});

test("images that a text-only model never got are not taken for dropped context", async () => {
  const pith = workspace({
    script: [{ text: "ok", usage: { prompt_tokens: 800, completion_tokens: 1 } }],
    files: { "a.png": Buffer.from(PIXEL, "base64"), "b.png": Buffer.from(PIXEL, "base64") },
  });
  expect(await pith.run(["-p", "@a.png", "@b.png", "look"])).toEqual({ code: 0, stdout: "ok\n", stderr: "" });
});
