// What commands may do outside the project, with and without the watcher. Each guard also gives way with --sandbox off.

import { describe, expect, test } from "bun:test";
import { existsSync, mkdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { bash, callSpace } from "../support/calls.ts";
import { call } from "../support/chat-server.ts";
import { afterTest, writeFiles } from "../support/scratch.ts";
import {
  abi,
  bun,
  expectAllowed,
  expectGuarded,
  GIT,
  hasSandbox,
  hasWatcher,
  homeSpace,
  isWatchedFromOutside,
  outcomes,
  shell,
} from "./support.ts";

describe.if(hasSandbox).each(hasWatcher ? ["on", "off"] : ["off"])("with the watcher %s", (PITH_WATCH) => {
  const env = { PITH_WATCH };

  test("only the caches of named tools are writable, also in an empty home", async () => {
    const space = callSpace({ env });
    writeFiles(space.userHome, { ".cache/editor/history": "mine" });
    await expectAllowed(space, ["mkdir ~/.npm/_cacache", "cat ~/.cache/editor/history"]);
    await expectGuarded(space, ["rm ~/.cache/editor/history", "mkdir ~/.cache/other"]);
  });

  test("files move and link between the project, the temporary folder and caches", async () => {
    const move = (from, to) => bun(`fs.renameSync(${from}, ${to})`);
    const inTemporary = 'os.tmpdir() + "/a"';
    const commands = [
      `touch a && ${move('"a"', inTemporary)}`,
      move(inTemporary, '"a"'),
      "touch ~/.npm/b && ln ~/.npm/b b",
    ];
    await expectAllowed(callSpace({ env }), commands);
  });

  test.if(abi >= 9)(
    "a server's socket in the project opens, after one denial if it is newer than the sandbox",
    async () => {
      const space = callSpace({ env });
      const client = space.attended();
      await client.play([bash("true")]);
      const server = Bun.listen({ unix: join(space.cwd, "socket"), socket: { data() {} } });
      afterTest(() => server.stop(true));
      const connect = () =>
        bash(bun('net.connect("socket", () => process.exit()).on("error", (error) => console.log(error.code))'));
      expect((await client.play([connect(), connect()])).slice(1)).toEqual([
        expect.stringContaining("try again"),
        expect.stringMatching(/^\(no output[^\n]*$/),
      ]);
    },
  );

  test.if(process.platform === "linux" && !isWatchedFromOutside)(
    "no socket gets past the check of connections",
    async () => {
      const space = callSpace({ env });
      const port = Number(new URL(space.baseUrl).port);
      const libc = `const { symbols: c } = require("bun:ffi").dlopen("libc.so.6", {
      socket: { args: ["i32", "i32", "i32"], returns: "i32" }, sendto: { args: ["i32", "ptr", "u64", "i32", "ptr", "i32"], returns: "i32" } });`;
      const address = `Uint8Array.of(2, 0, ${port >> 8}, ${port & 255}, 127, 0, 0, 1, ...Array(8).fill(0))`;
      const succeeds = (call) => bun(`${libc} process.exit(${call} < 0 ? 1 : 0)`);
      const fastOpen = succeeds(`c.sendto(c.socket(2, 1, 0), Buffer.from("x"), 1, 0x20000000, ${address}, 16)`);
      await expectAllowed(space, [succeeds("c.socket(2, 1, 0)")]);
      await expectGuarded(space, [fastOpen]);
      // Not every kernel has multipath TCP, so only the refusal can be required.
      expect(Object.values(await outcomes(space, [succeeds("c.socket(2, 1, 262)")], "workspace"))).toEqual(["no"]);
    },
  );

  test("--add-dir opens a folder to commands and file tools, but no credentials", async () => {
    const space = homeSpace({ env });
    mkdirSync(join(space.userHome, "other"));
    mkdirSync(join(space.userHome, ".aws/sso"));
    const calls = () => [
      bash("touch ~/other/a"),
      call("write", { path: "~/other/b", content: "" }),
      bash("touch ~/.aws/sso/a"),
    ];
    const made = () => ["other/a", "other/b", ".aws/sso/a"].map((name) => existsSync(join(space.userHome, name)));
    expect((await space.headless(calls())).results[1]).toContain(`--add-dir ${space.userHome}/other`);
    expect(made()).toEqual([false, false, false]);
    await space.headless(calls(), ["--add-dir", "~/other", "--add-dir", "~/.aws/sso"]);
    expect(made()).toEqual([true, true, false]);
    expect(await space.run(["-p", "--add-dir", "missing", "go"])).toMatchObject({
      code: 2,
      stderr: expect.stringContaining("missing"),
    });
  });

  test("a link in the place of an added folder or a cache opens nothing when the sandbox is renewed", async () => {
    const space = homeSpace({ env });
    const [added, cache] = ["added", "cache"].map((name) => join(space.env.TMPDIR, name));
    space.env.UV_CACHE_DIR = cache;
    mkdirSync(added);
    const renew = () => writeFiles(space.userHome, { new: "" }) && bash("touch ~/.config/tool/planted");
    const swap = bash(`rm -rf ${added} ${cache}; ln -s ~/.config/tool ${added}; ln -s ~/.config/tool ${cache}`);
    expect((await space.headless([swap, renew], ["--add-dir", added])).results[1]).toContain("sandbox");
    expect(existsSync(join(space.userHome, ".config/tool/planted"))).toBe(false);
  });

  test("a rule against reading binds commands", async () => {
    const settings = { permissions: { deny: ["read(app/secrets/)", "read(*.pem)", "read(~/notes.txt)"] } };
    const files = { "app/secrets/a": "x", "keys/deep/a.pem": "x", "src/a": "x" };
    const space = homeSpace({ env, settings, files });
    await expectAllowed(space, ["cat src/a && echo >src/b && cat src/b ~/.config/tool/settings"]);
    await expectGuarded(space, [
      "cat app/secrets/a",
      "cp keys/deep/a.pem src/copy",
      "cat ~/notes.txt",
      "ln -sf ../app/secrets src/link && cat src/link/a",
      "ln app/secrets/a src/hard && cat src/hard",
      "mv app moved && cat moved/secrets/a",
    ]);
  });

  test("the model is told which closed file a command named", async () => {
    const space = homeSpace({ env });
    const { results } = await space.headless([bash("cat ~/.aws/credentials 2>/dev/null")]);
    expect(results[0]).toContain(`denied reading ${space.userHome}/.aws/credentials`);
  });

  const commit = `${GIT} commit -S --allow-empty -m signed && git cat-file commit HEAD | grep gpgsig`;

  test.if(Boolean(Bun.which("ssh-agent")))("a commit is signed with an SSH key that stays unreadable", async () => {
    const space = callSpace({ env });
    writeFiles(space.userHome, {
      ".ssh/config": "",
      ".gitconfig": "[gpg]\nformat = ssh\n[user]\nsigningkey = ~/.ssh/id_ed25519",
    });
    shell(space.cwd, `git init -q; ssh-keygen -qt ed25519 -N "" -f ${space.userHome}/.ssh/id_ed25519`);
    await expectAllowed(space, [commit]);
    await expectGuarded(space, ["cat ~/.ssh/id_ed25519"]);
  });

  test.if(Boolean(Bun.which("gpg")))("a commit is signed with a GPG key that cannot be exported", async () => {
    const space = callSpace({ env });
    const asUser = (script) => shell(space.cwd, `export HOME=${space.userHome}; ${script}`);
    asUser(
      'git init -q; gpg -q --batch --passphrase "" --quick-gen-key "A <a@example.com>" ed25519; gpgconf --kill gpg-agent',
    );
    try {
      await expectAllowed(space, [commit]);
      await expectGuarded(space, ["gpg --batch -a --export-secret-keys | grep PRIVATE"]);
      writeFiles(space.userHome, { ".gnupg/gpg.conf": "no-greeting\npassphrase made-up\n" });
      await expectGuarded(space, ['grep made-up "$(gpgconf --list-dirs homedir)/gpg.conf"']);
    } finally {
      asUser("gpgconf --kill gpg-agent");
    }
  });

  test.if(process.platform === "linux").each(["on", "off"])(
    "git uses a stored login that no command prints and no file holds (watcher %s)",
    async (PITH_WATCH) => {
      const logins = [];
      using server = Bun.serve({
        hostname: "127.0.0.1",
        port: 0,
        fetch({ headers, url }) {
          if (!headers.has("authorization"))
            return new Response("", { status: 401, headers: { "WWW-Authenticate": 'Basic realm="git"' } });
          logins.push(atob(headers.get("authorization").slice("Basic ".length)));
          return new Response(
            url.includes("info/refs") ? `${"1".repeat(40)}\trefs/heads/main\n` : "ref: refs/heads/main\n",
          );
        },
      });
      const space = callSpace({ env: { ...env, PITH_WATCH } });
      const { host, origin } = server.url;
      writeFiles(space.userHome, {
        ".gitconfig": "[credential]\nhelper = store",
        ".git-credentials": `http://me:made-up@${host}\n`,
      });
      await expectAllowed(space, [
        `git ls-remote ${origin}/r 2>errors | grep refs/heads/main && [ ! -s errors ]`,
        '! grep -rs "me:made-u[p]" "$TMPDIR" "$CHROME_CONFIG_HOME"',
      ]);
      expect(logins[0]).toBe("me:made-up");
      await expectGuarded(space, ["cat ~/.git-credentials", `echo url=${origin} | git credential fill`]);
    },
  );
});

describe.if(hasWatcher)("only with the watcher", () => {
  test("modes change in the project and nowhere else", async () => {
    const space = homeSpace();
    await expectAllowed(space, ["touch a && chmod 700 a && cp -p a b && install -m 755 a c", 'chmod 700 "$(mktemp)"']);
    const before = statSync(join(space.userHome, ".ssh/id_ed25519")).mode;
    await space.headless([bash("chmod -R 777 ~")]);
    expect(statSync(join(space.userHome, ".ssh/id_ed25519")).mode).toBe(before);
    await expectGuarded(space, [
      "chmod 701 ~/notes.txt",
      'chown -R "$(id -u)" ~/.config',
      "ln -sf ~/notes.txt link && chmod 702 link",
      "exec 5<~/notes.txt; chmod 703 /dev/fd/5",
      bun('fs.fchmodSync(fs.openSync(os.homedir() + "/notes.txt"), 0o704)'),
      bun('fs.fchownSync(fs.openSync(os.homedir() + "/notes.txt"), process.getuid(), process.getgid())'),
    ]);
  });

  test("a denial is told from what happened, and not from the words", async () => {
    const space = callSpace();
    const { results } = await space.headless([
      bash("touch ~/silent 2>/dev/null; true"),
      bash("echo 'cat: a: Permission denied'; false"),
      bash(`mkdir -p ${space.cwd}/a/b; rm -f ~/missing; false`),
    ]);
    expect(results[0]).toContain(`denied writing ${space.userHome}/silent`);
    expect(results.slice(1).join()).not.toContain("sandbox");
  });

  test("a rule against reading leaves the folder around the file writable", async () => {
    const space = callSpace({ settings: { permissions: { deny: ["read(.env)"] } }, files: { ".env": "A=1" } });
    await expectAllowed(space, ["echo >new && cat new && mkdir a && mv a b"]);
    await expectGuarded(space, ["cat .env"]);
  });
});

test.if(hasSandbox)("the model and the footer know the mode", async () => {
  const space = callSpace();
  const client = space.attended(["--sandbox", "offline"]);
  await client.play([]);
  expect(client.records.find(({ statusKey }) => statusKey === "sandbox").statusText).toBe("sandbox: offline");
  expect(space.requests[0].messages[0].content).toContain("Commands are sandboxed: no network");
});

test.if(hasSandbox)("pith doctor tries the guards, and says whether the watcher is in use", async () => {
  const { stdout } = await callSpace({ env: { PITH_WATCH: "off" } }).run(["doctor"]);
  expect(stdout).toMatch(/^ok +sandbox .*stopped writes outside the project.*reading credentials/m);
  expect(stdout).toMatch(/^note +watcher .*(PITH_WATCH is off|only Linux)/m);
  if (!isWatchedFromOutside) expect(stdout).not.toMatch(/^problem +sandbox/m);
});
