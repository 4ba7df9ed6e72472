// All that a release stored still opens whole, and works. Its binary wrote its fixtures: see checks/stored-formats.ts.

import { describe, expect, test } from "bun:test";
import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { bash, callSpace } from "./support/calls.ts";
import { allTextOf, lastTextOf } from "./support/requests.ts";
import { rpcClient } from "./support/rpc.ts";
import { afterTest, writeFiles } from "./support/scratch.ts";
import { FIRST_FILES, relocate } from "./support/stored.ts";
import { inTerminal, KEYS } from "./support/terminal.ts";

/** One run finished, and was undone and redone. The next was killed during a command, and left its locks behind. */
function storedBy(version) {
  const space = callSpace();
  relocate(version, space);
  return space;
}

/** Each file's bytes, by name. */
function filesIn(folder) {
  const names = readdirSync(folder, { recursive: true }).filter((name) => statSync(join(folder, name)).isFile());
  return Object.fromEntries(names.map((name) => [name, readFileSync(join(folder, name), "latin1")]));
}

function sessionsIn({ home }) {
  const names = readdirSync(join(home, "sessions"), { recursive: true });
  return names.filter((name) => name.endsWith(".jsonl")).map((name) => join(home, "sessions", name));
}

const BEFORE = Object.fromEntries(
  Object.entries(FIRST_FILES).map(([name, content]) => [name, Buffer.from(content).toString("latin1")]),
);
const { "deleted.bin": _, ...KEPT } = BEFORE;
const FINISHED = { ...KEPT, "edited.txt": "second\r\n", "new/created.txt": "created\n" };
const KILLED = { ...FINISHED, "edited.txt": "second\r\nthird\n", "late.txt": "late\n" };

describe.each(["0.1.0", "0.2.0"])("what %s stored", (version) => {
  const stored = () => storedBy(version);

  test("undo takes back the run that was killed and then the finished one, and redo brings both back", async () => {
    const space = stored();
    expect(filesIn(space.cwd)).toEqual(KILLED);
    for (const [flags, files] of [
      [[], FINISHED],
      [[], BEFORE],
      [["--redo"], FINISHED],
      [["--redo"], KILLED],
    ]) {
      expect(await space.run(["undo", "--yes", ...flags])).toMatchObject({ code: 0, stderr: "" });
      expect(filesIn(space.cwd)).toEqual(files);
    }
  });

  test("an undo that was redone is not offered again", async () => {
    expect((await stored().run(["undo", "--redo", "--yes"])).stdout).toContain("Nothing to redo");
  });

  test("a new run goes on top of the stored ones, and /undo reaches through all of them", async () => {
    const space = stored();
    await space.headless([bash("echo newest > edited.txt")], ["-c"]);
    for (const files of [KILLED, FINISHED, BEFORE]) {
      await space.run(["-c", "-p", "/undo --yes"]);
      expect(filesIn(space.cwd)).toEqual(files);
    }
  });

  test("the audit record lists every call, also the one that pith did not survive, and grows", async () => {
    const space = stored();
    await space.headless([bash("echo newest")]);
    const calls = Bun.JSONL.parse((await space.run(["audit", "--here", "--json"])).stdout);
    expect(calls.map((one) => [one.tool, one.arguments.command ?? one.arguments.path, one.by, one.outcome])).toEqual([
      ["edit", "edited.txt", "policy", "ok"],
      ["write", "new/created.txt", "policy", "ok"],
      ["bash", "rm deleted.bin", "policy", "ok"],
      ["bash", "echo approved", "user", "ok"],
      ["bash", "echo forbidden", "rule", "not run"],
      ["write", "late.txt", "policy", "ok"],
      ["bash", "echo third >> edited.txt; sleep 600", "policy", undefined],
      ["bash", "echo newest", "policy", "ok"],
    ]);
    expect((await space.run(["audit", "--denied"])).stdout).toMatch(/^.*denied by rule.*echo forbidden.*\n$/);
  });

  test("a trusted project loads without a question, until it changes", async () => {
    const space = stored();
    const { stderr } = await space.headless([]);
    expect(stderr).toBe("The extension ran.\n");
    expect(allTextOf(space.requests[0])).toContain("Tidies up");
    writeFiles(space.cwd, { "word.ts": 'export default "Changed.";' });
    expect((await space.headless([])).stderr).toContain("not trusted");
  });

  test("a remembered approval is not asked again, and covers no other command", async () => {
    const calls = ["echo approved", "echo other"].map((command) => bash(command, { unsandboxed: true }));
    expect((await stored().headless(calls)).results).toEqual(["approved", expect.stringContaining("needs approval")]);
  });

  test("the saved settings hold, beneath the project's", async () => {
    const client = rpcClient(stored());
    expect((await client.send({ type: "get_settings" })).data.settings).toMatchObject({
      defaultProvider: "mock",
      defaultModel: "m",
      retry: { maxRetries: 2 },
      permissions: { deny: ["bash(echo forbidden)"] },
      steeringMode: "all",
    });
    expect(client.records.filter((record) => record.type === "extension_ui_request")).toEqual([]);
  });

  test.each([
    ["a key is sent", "mock", "made-up-$tored-key", []],
    ["a token is sent", "lasting", "made-up-lasting-access", []],
    ["a token that has expired is renewed", "expired", "made-up-renewed", ["made-up-expired-refresh"]],
  ])("%s", async (_what, provider, secret, refreshTokens) => {
    const space = stored();
    const seen = { authorization: [], refreshTokens: [] };
    const server = Bun.serve({
      hostname: "127.0.0.1",
      port: 0,
      async fetch(request) {
        const body = await request.text();
        if (request.url.endsWith("/token")) {
          seen.refreshTokens.push(new URLSearchParams(body).get("refresh_token"));
          return Response.json({ access_token: "made-up-renewed", expires_in: 3600 });
        }
        if (request.method === "POST") seen.authorization.push(request.headers.get("authorization"));
        return fetch(`${space.baseUrl}/chat/completions`, { method: request.method, body: body || null, proxy: false });
      },
    });
    afterTest(() => server.stop(true));
    const oauth = { clientId: "c", deviceAuthorizationUrl: `${server.url}device`, tokenUrl: `${server.url}token` };
    const entry = { baseUrl: `${server.url}v1`, models: [{ id: "m" }], ...(provider !== "mock" && { oauth }) };
    writeFiles(space.home, { "models.json": { providers: { [provider]: entry } } });
    expect((await space.headless([], ["--model", `${provider}/m`])).stdout).toBe("done\n");
    expect(seen).toEqual({ authorization: [`Bearer ${secret}`], refreshTokens });
  });

  test("the session resumes in the same file, past its stale lock, with its skill and attachment", async () => {
    const space = stored();
    const [file] = sessionsIn(space);
    const before = readFileSync(file, "utf8");
    const { stdout, stderr } = await space.headless([], ["-c"]);
    expect(stdout).toBe("done\n");
    expect(stderr).not.toMatch(/fork|damaged|began in/);
    expect(sessionsIn(space)).toEqual([file]);
    expect(readFileSync(file, "utf8")).toStartWith(before);
    expect(readFileSync(file, "utf8").slice(before.length)).toContain('"done"');

    const [request] = space.requests;
    expect(allTextOf(request)).toMatch(
      /The body of the skill\..*as the notes say.*The text of the attachment\..*All tidy\..*Go on/s,
    );
    const calls = request.messages.flatMap((message) => message.tool_calls ?? []).map(({ id }) => id);
    expect(calls).toHaveLength(7);
    expect(request.messages.flatMap((message) => message.tool_call_id ?? [])).toEqual(calls);
    expect(lastTextOf(request)).toBe("go");
  });

  test("the terminal shows the stored conversation, and only the name of its attachment", async () => {
    const ui = inTerminal({ place: stored(), args: ["-c"] });
    await ui.shows("Go on");
    expect(ui.text()).toMatch(/\/skill:tidy as the notes say.*notes\.txt.*rm deleted\.bin.*All tidy\./s);
    expect(ui.text()).not.toContain("The text of the attachment");
  });

  test("the editor recalls an earlier prompt", async () => {
    const ui = inTerminal({ place: stored() });
    await ui.ready();
    ui.type(KEYS.up);
    await ui.draftIs("a prompt from before");
  });
});
