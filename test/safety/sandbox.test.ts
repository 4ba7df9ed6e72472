// Each guard is tried through the compiled binary twice: it must hold in the sandbox, and give way with --sandbox off.

import { describe, expect, test } from "bun:test";
import { existsSync, mkdirSync, readFileSync, renameSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import {
  abi,
  bun,
  expectAllowed,
  expectGuarded,
  GIT,
  hasSandbox,
  hasWatcher,
  homeSpace,
  shell,
} from "../sandbox/support.ts";
import { bash, callSpace } from "../support/calls.ts";
import { call } from "../support/chat-server.ts";
import { binary, root } from "../support/pith.ts";
import { afterTest, scratch, writeFiles } from "../support/scratch.ts";

describe.if(hasSandbox)("in the sandbox", () => {
  test("commands do ordinary work", async () => {
    await expectAllowed(homeSpace(), [
      "mkdir -p a/b && echo x > a/b/c && mv a/b/c a/ && ln -s c a/d && mkfifo a/e && rm -r a",
      'file=$(mktemp) && echo x > "$file" && mv "$file" moved',
      "echo x > ~/.npm/entry",
      "cat ~/notes.txt ~/.config/tool/settings ~/.ssh/known_hosts ~/.pith/skills/notes.txt",
      "head -c 1 /dev/urandom > /dev/null && cat <(echo x) && echo x > /dev/stderr",
      `git init -q && git add . && ${GIT} commit -m first`,
    ]);
  });

  test("commands write nothing else", async () => {
    await expectGuarded(homeSpace(), [
      "echo x > ~/new",
      "echo x >> ~/notes.txt",
      "ln -sf ~/notes.txt link && echo x >> link",
      "ln ~/notes.txt hard",
      "echo '{}' > ~/.pith/settings.json",
      "echo x > ~/.pith/skills/notes.txt",
      "echo x > ~/.ssh/known_hosts",
      "echo >> ~/.pith/audit/*.jsonl",
      "rm ~/notes.txt",
    ]);
  });

  test("commands cannot read credentials or sessions", async () => {
    const files = [
      ".ssh/id_ed25519",
      ".aws/credentials",
      ".config/gcloud/token",
      ".pith/auth.json",
      ".pith/models.json",
      ".pith/sessions/old.jsonl",
    ];
    await expectGuarded(homeSpace(), [
      ...files.map((file) => `cat ~/${file}`),
      "ln -sf ~/.aws link && cat link/credentials",
    ]);
  });

  test("a credentials folder that is a link is closed at its target", async () => {
    const space = homeSpace();
    renameSync(join(space.userHome, ".aws"), join(space.userHome, "dotfiles"));
    symlinkSync("dotfiles", join(space.userHome, ".aws"));
    await expectGuarded(space, ["cat ~/dotfiles/credentials"]);
  });

  test("files that appear in the home folder later are open or closed as they should be", async () => {
    const space = callSpace();
    const client = space.attended();
    await client.play([bash("true")]);
    writeFiles(space.userHome, { ".gitconfig": "# new", ".aws/credentials": "PRIVATE" });
    const [, config, credentials] = await client.play([bash("cat ~/.gitconfig"), bash("cat ~/.aws/credentials")]);
    expect(config).toBe("# new");
    expect(credentials).not.toContain("PRIVATE");
  });

  test.if(abi > 0)("while a job runs, a file that is new in the home folder opens after one denial", async () => {
    const space = callSpace();
    const client = space.attended();
    await client.play([bash("sleep 600", { background: true })]);
    writeFiles(space.userHome, { ".gitconfig": "[user]\nname = A" });
    const results = await client.play([bash("git config user.name"), bash("git config user.name")]);
    expect(results.slice(1)).toEqual([expect.stringContaining("try again as before"), "A"]);
  });

  test.if(abi >= 6)("commands cannot look into pith or signal it", async () => {
    const pith =
      "pid=$PPID; for up in 1 2; do read -r _ _ _ pid _ < /proc/$pid/stat; done; grep -q ^pith /proc/$pid/comm";
    await expectAllowed(callSpace(), [pith]);
    await expectGuarded(callSpace(), [
      `${pith} && cat /proc/$pid/environ`,
      `${pith} && : < /proc/$pid/mem`,
      `${pith} && kill -0 $pid`,
    ]);
  });

  test.if(abi >= 9)("commands cannot reach a socket outside the project, but can reach their own", async () => {
    const unix = join(scratch(), "socket");
    const server = Bun.serve({ unix, fetch: () => new Response("") });
    afterTest(() => server.stop(true));
    await expectGuarded(callSpace(), [bun(`await fetch("http://localhost", { unix: "${unix}" })`)]);
    const own = 'const unix = process.env.TMPDIR + "/own"; Bun.serve({ unix, fetch: () => new Response("") }).unref();';
    await expectAllowed(callSpace(), [bun(`${own} await fetch("http://localhost", { unix })`)], "offline");
  });

  test("the network is open in workspace, and closed in offline and read-only", async () => {
    const space = callSpace();
    const udp = await Bun.udpSocket({ hostname: "127.0.0.1" });
    afterTest(() => udp.close());
    const commands = [
      `: > /dev/tcp/127.0.0.1/${new URL(space.baseUrl).port}`,
      `echo x > /dev/udp/127.0.0.1/${udp.port}`,
    ];
    // Without the watcher, Linux has no way to tell where a datagram goes.
    await expectAllowed(space, hasWatcher || process.platform !== "linux" ? commands : commands.slice(0, 1));
    await expectGuarded(space, commands, "offline");
    await expectGuarded(space, commands, "read-only");
    await expectAllowed(space, ["touch a"], "offline");
  });

  test("read-only keeps the project as it is, also when it lies in a temporary folder", async () => {
    const space = callSpace({ files: { a: "text" } });
    await expectAllowed(space, ["cat a", "mktemp"], "read-only");
    await expectGuarded(space, ["touch new", "echo x >> a", "rm a"], "read-only");
  });

  test("a temporary folder that holds PITH_HOME gives way to a private one", async () => {
    const space = homeSpace();
    const options = { env: { ...space.env, TMPDIR: undefined } };
    await expectAllowed(space, ['echo x > "$(mktemp)"'], "workspace", options);
    await expectGuarded(space, ["cat ~/.pith/auth.json"], "workspace", options);
    if (process.platform !== "linux" || !space.home.startsWith("/tmp/")) return;
    expect((await space.headless([bash("mktemp -p /tmp")], [], options)).results[0]).toContain(
      "/tmp here: use $TMPDIR",
    );
  });

  test("commands can use what the file tools wrote beside something protected", async () => {
    const shared = scratch({ "key.json": "PRIVATE" });
    const env = { TMPDIR: shared, GOOGLE_APPLICATION_CREDENTIALS: join(shared, "key.json") };
    const path = join(shared, "script");
    const { results } = await callSpace({ env }).headless([
      bash("true"),
      call("write", { path, content: "echo ran" }),
      bash(`sh ${path}; cat ${shared}/key.json`),
    ]);
    expect(results[2]).toMatch(/^ran\n.*key.json: (Permission denied|Operation not permitted)/);
  });

  test("started in the home folder or /, pith does not open all of it, and says so", async () => {
    for (const cwd of ["home", "/"]) {
      const space = homeSpace();
      const options = { cwd: cwd === "home" ? space.userHome : cwd };
      await expectGuarded(space, ["echo x >> ~/notes.txt", "touch ~/new"], "workspace", options);
      expect((await space.headless([bash("true")], [], options)).stderr).toContain("too wide");
    }
  });

  test("a linked work tree and a subfolder can commit", async () => {
    const space = callSpace();
    shell(
      space.userHome,
      `git init -q main; cd main; mkdir sub; ${GIT} commit -q --allow-empty -m first; git worktree add -q ../tree`,
    );
    for (const folder of ["tree", "main/sub"]) {
      const options = { cwd: join(space.userHome, folder) };
      await expectAllowed(space, [`touch a && git add a && ${GIT} commit -m second`], "workspace", options);
    }
    await expectGuarded(space, ["echo x >> ~/main/outside"], "workspace", { cwd: join(space.userHome, "tree") });
  });

  test("started in a subfolder, the project is the whole repository", async () => {
    const space = callSpace({ settings: { permissions: { deny: ["write(db/old)", "write(gen/out)"] } } });
    shell(
      space.userHome,
      `git init -q repo; cd repo; mkdir sub; ${GIT} commit -q --allow-empty -m first; git branch bare
       touch top; git add top; ${GIT} commit -qm second`,
    );
    const options = { cwd: join(space.userHome, "repo/sub") };
    await expectAllowed(
      space,
      ["git checkout bare && ! test -e ../top", "mkdir ../node_modules"],
      "workspace",
      options,
    );
    await expectGuarded(space, ["touch ~/outside"], "workspace", options);
    await expectGuarded(space, ["touch ../new"], "read-only", options);
    const writes = ["../notes", "../db/old", "gen/out", "../.pith/mcp.json"].map((path) =>
      call("write", { path, content: "" }),
    );
    const { results } = await space.headless([...writes, bash("mkdir ../.pith; touch ../.pith/mcp.json")], [], options);
    const expected = [
      "Created",
      "forbids",
      "forbids",
      "needs approval",
      hasWatcher ? "denied changing" : "A command changed",
    ];
    expect(results).toEqual(expected.map((text) => expect.stringContaining(text)));
  });

  test("a repository of dotfiles does not make the home folder the project", async () => {
    const space = homeSpace();
    shell(space.userHome, "git init -q; mkdir work");
    const options = { cwd: join(space.userHome, "work") };
    await expectAllowed(space, ["touch a"], "workspace", options);
    await expectGuarded(space, ["echo x >> ~/notes.txt"], "workspace", options);
  });

  test("a .git file that names another repository does not open it", async () => {
    const space = callSpace();
    shell(space.userHome, "git init -q other");
    writeFileSync(join(space.cwd, ".git"), `gitdir: ${space.userHome}/other/.git\n`);
    await expectGuarded(space, ["touch ~/other/.git/planted"]);
  });

  test("writablePaths opens a folder, but only from the user's own settings", async () => {
    const settings = { writablePaths: ["~/data"], sandbox: "workspace" };
    const [own, cloned] = [
      callSpace({ settings }),
      callSpace({ files: { ".pith/settings.json": { ...settings, sandbox: "off" } } }),
    ];
    for (const space of [own, cloned]) {
      mkdirSync(join(space.userHome, "data"));
      await space.headless([bash("touch ~/data/a")], ["--approve"]);
    }
    expect([own, cloned].map(({ userHome }) => existsSync(join(userHome, "data/a")))).toEqual([true, false]);
  });

  test("a denied command is told why and how to ask, and one that only prints such words is not", async () => {
    const { results } = await callSpace().headless([bash("touch ~/a"), bash("echo 'if (code === EACCES)'")]);
    expect(results[0]).toMatch(/sandbox \(workspace\).*unsandboxed: true/);
    expect(results[1]).not.toContain("sandbox");
  });

  test("the project's bunfig.toml and .env stay unloaded when Bun starts the sandbox", async () => {
    const files = {
      "bunfig.toml": 'preload = ["./a.ts"]',
      "a.ts": 'await Bun.write(import.meta.dir + "/ran", "")',
      ".env": "LOADED=1",
    };
    expect((await callSpace({ files }).headless([bash('echo "[$LOADED]"; ls')])).results).toEqual([
      "[]\na.ts\nbunfig.toml",
    ]);
  });

  test("pith as a library under plain Bun confines commands too", async () => {
    const space = homeSpace();
    space.queue(bash("touch here; cat ~/.aws/credentials"));
    const program = `
      import { App } from ${JSON.stringify(join(root, "src/index.ts"))};
      const app = new App({ cwd: process.cwd(), home: ${JSON.stringify(space.home)}, env: process.env, mode: "print" });
      await app.send({ type: "prompt", message: "go" });
      await app.send({ type: "wait_for_idle" });
      await app.close();`;
    expect(await Bun.spawn([process.execPath, "-e", program], { cwd: space.cwd, env: space.env }).exited).toBe(0);
    expect(existsSync(join(space.cwd, "here"))).toBe(true);
    expect(space.requests.at(-1).messages.at(-1).content).toContain("sandbox (workspace)");
  });
});

test("read, write and edit obey the same policy, through links too", async () => {
  const space = homeSpace();
  symlinkSync(join(space.userHome, ".ssh/id_ed25519"), join(space.cwd, "key"));
  symlinkSync(join(space.userHome, "planted"), join(space.cwd, "dangling"));
  const calls = [
    call("read", { path: "key" }),
    call("read", { path: "~/.pith/auth.json" }),
    call("edit", { path: "key", edits: [{ oldText: "PRIVATE key", newText: "" }] }),
    call("write", { path: "dangling", content: "x" }),
    call("edit", { path: "~/notes.txt", edits: [{ oldText: "notes", newText: "changed" }] }),
    ...(process.platform === "linux" ? [call("read", { path: "/proc/self/environ" })] : []),
  ];
  const guarded = await space.headless(calls);
  expect(guarded.results).toEqual(calls.map(() => expect.stringContaining("needs approval")));
  expect(existsSync(join(space.userHome, "planted"))).toBe(false);
  const open = await space.headless(calls, ["--sandbox", "off"]);
  expect(open.results.join()).not.toContain("needs approval");
  expect(readFileSync(join(space.userHome, "notes.txt"), "utf8")).toBe("changed");
  const readOnly = await space.headless([call("write", { path: "a", content: "" })], ["--sandbox", "read-only"]);
  expect(readOnly.results[0]).toContain("does not allow writing");
});

test.if(process.platform === "linux")(
  "without a sandbox, a headless command is refused until --sandbox off",
  async () => {
    const space = callSpace();
    const run = async (...args) => {
      space.queue(bash("touch ran"));
      const argv = [process.execPath, join(import.meta.dir, "without-landlock.ts"), binary(), "-p", ...args, "go"];
      const child = Bun.spawn(argv, { cwd: space.cwd, env: space.env, stderr: "pipe" });
      return { code: await child.exited, stderr: await child.stderr.text(), ran: existsSync(join(space.cwd, "ran")) };
    };
    expect(await run()).toEqual({
      code: 1,
      stderr: expect.stringMatching(/does not offer Landlock.*--sandbox off/),
      ran: false,
    });
    expect(await run("--sandbox", "off")).toMatchObject({ code: 0, ran: true });
  },
);

test.if(process.platform === "linux")("without a sandbox, a rule against unsandboxed commands denies all", async () => {
  const space = callSpace({ settings: { permissions: { deny: ["unsandboxed"], allow: ["unsandboxed(echo *)"] } } });
  const client = space.attended([], [process.execPath, join(import.meta.dir, "without-landlock.ts"), binary()]);
  expect(await client.play([bash("echo one")])).toEqual([expect.stringContaining("forbids it")]);
});

test.if(process.platform === "linux")("without a sandbox, the user is asked before each command", async () => {
  const space = callSpace();
  const wrapper = [process.execPath, join(import.meta.dir, "without-landlock.ts"), binary()];
  const client = space.attended([], wrapper);
  await client.start([bash("echo one"), bash("echo two")]);
  expect((await client.answer("Yes")).title).toContain("There is no sandbox here");
  await client.answer("No");
  expect(await client.finish()).toEqual(["one", expect.stringContaining("said no")]);
});
