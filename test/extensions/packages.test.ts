// `pith install`, `remove` and `list`, against a registry on loopback and repositories in scratch folders.

import { expect, test } from "bun:test";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { build } from "../modules/builds.ts";
import { call } from "../support/chat-server.ts";
import { workspace } from "../support/pith.ts";
import { lastTextOf, systemPromptOf, toolNamesOf } from "../support/requests.ts";
import { afterTest, scratch, writeFiles } from "../support/scratch.ts";
import { inTerminal } from "../support/terminal.ts";

const says = (words) => `export default () => console.log("${words}");`;
const SKILL = "---\ndescription: Knows about newts\n---\nThey swim.";

/** `packages` has the files of each version, by `name@version`. The last version of a name is the latest. */
function withRegistry(packages, options = {}) {
  const asked = [];
  async function fetch({ url }) {
    const wanted = decodeURIComponent(new URL(url).pathname.slice(1));
    asked.push(wanted);
    const manifestOf = (id) => {
      const [name, version] = id.split(/(?<=.)@/);
      return { name, version, ...packages[id]["package.json"], dist: { tarball: `${server.url}${id}.tgz` } };
    };
    if (wanted.endsWith(".tgz")) {
      const id = wanted.slice(0, -4);
      const files = Object.entries({ ...packages[id], "package.json": JSON.stringify(manifestOf(id)) });
      const inFolder = Object.fromEntries(files.map(([path, text]) => [`package/${path}`, text]));
      return new Response(await new Bun.Archive(inFolder, { compress: "gzip" }).bytes());
    }
    const all = Object.keys(packages)
      .map(manifestOf)
      .filter(({ name }) => name === wanted);
    if (all.length === 0) return new Response("{}", { status: 404 });
    const versions = Object.fromEntries(all.map((one) => [one.version, one]));
    return Response.json({ name: wanted, versions, "dist-tags": { latest: all.at(-1).version } });
  }
  const server = Bun.serve({ hostname: "127.0.0.1", port: 0, fetch });
  afterTest(() => server.stop(true));
  const space = workspace({ script: () => "ok", ...options });
  writeFiles(space.userHome, { ".npmrc": `registry=${server.url}\n` });
  const folders = () => readdirSync(join(space.home, "extensions"));
  return { ...space, asked, folders, install: (source) => space.run(["install", source, "--yes"]) };
}

test("a package from npm brings its extensions, skills, prompts and dependencies, and is removed whole", async () => {
  const manifest = {
    pi: { extensions: ["./src/*.ts", "!src/old.ts"], skills: ["./skills"], prompts: ["./prompts"] },
    dependencies: { word: "1" },
    peerDependencies: { "@earendil-works/pi-tui": "*" },
  };
  const space = withRegistry({
    "@earendil-works/pi-tui@1.0.0": {},
    "word@1.0.0": { "index.js": 'module.exports = "from a dependency";' },
    "@me/kit@1.2.0": {
      "package.json": manifest,
      "src/main.ts": 'import word from "word"; export default () => console.log(word);',
      "src/old.ts": says("old"),
      "skills/newts/SKILL.md": SKILL,
      "prompts/hello.md": "Say hello",
    },
  });
  const { stdout } = await space.install("npm:@me/kit");
  expect(stdout).toMatch(
    /1\.2\.0 will load:\n +extension +src\/main\.ts\n +skill +skills\/newts\/SKILL\.md\n +prompt /,
  );
  expect(existsSync(join(space.home, "extensions/@me+kit/node_modules/@earendil-works"))).toBe(false);
  expect((await space.run(["list"])).stdout).toBe("npm:@me/kit  1.2.0  1 extension, 1 skill, 1 prompt\n");
  expect((await space.run(["-p", "/hello"])).stderr).toBe("from a dependency\n");
  expect(lastTextOf(space.requests[0])).toBe("Say hello");
  expect(systemPromptOf(space.requests[0])).toContain("Knows about newts");

  expect(await space.run(["remove", "npm:@me/kit"])).toMatchObject({ stdout: "Removed npm:@me/kit.\n", code: 0 });
  expect(space.folders()).toEqual([]);
  expect((await space.run(["remove", "npm:@me/kit"])).stderr).toContain("is not installed");
});

test("no code of a package runs during its install, and the project has no say in where it comes from", async () => {
  const marks = scratch();
  const scripts = Object.fromEntries(
    ["preinstall", "install", "postinstall", "prepare"].map((n) => [n, `touch ${marks}/${n}`]),
  );
  const packages = {
    // Bun runs the scripts of some well-known names unless it is told not to.
    "esbuild@1.0.0": { "package.json": { scripts } },
    "kit@1.0.0": {
      "package.json": { scripts, dependencies: { esbuild: "1" }, trustedDependencies: ["esbuild"] },
      "index.js": `require("node:fs").writeFileSync("${marks}/imported", "");`,
    },
  };
  const space = withRegistry(packages, { files: { ".npmrc": "registry=not a URL\n", "bunfig.toml": "not toml [" } });
  expect((await space.install("npm:kit")).code).toBe(0);
  expect(readdirSync(marks)).toEqual([]);
});

test("nothing is installed without a yes, which comes after the list of what will load", async () => {
  const space = withRegistry({ "kit@1.0.0": { "extensions/a\x1b[2J.ts": says("a") } });
  const unasked = await space.run(["install", "npm:kit"]);
  expect([unasked.stderr, unasked.code]).toEqual([expect.stringContaining("Add --yes"), 1]);
  for (const [answer, folders] of [
    ["n", []],
    ["y", ["kit"]],
  ]) {
    const ui = inTerminal({ place: space, args: ["install", "npm:kit"] });
    await ui.shows(/extensions\/a\\u\{1b\}\[2J\.ts.*all your rights.*Install it\?/s);
    ui.type(`${answer}\r`);
    await ui.child.exited;
    expect(space.folders()).toEqual(folders);
  }
});

test("a package may list one path without brackets, and a listed folder that it lacks is named", async () => {
  const pi = { extensions: "src/main.ts", prompts: ["promts"] };
  const space = withRegistry({ "kit@1.0.0": { "package.json": { pi }, "src/main.ts": says("one") } });
  expect(await space.install("npm:kit")).toMatchObject({ code: 0, stderr: expect.stringContaining("lists promts") });
  expect((await space.run(["-p", "go"])).stderr).toBe("one\n");
});

test("installing again changes the version, and a failed install keeps the one that was there", async () => {
  const space = withRegistry({
    "kit@1.0.0": { "index.ts": says("one") },
    "kit@1.5.0": { "README.md": "Nothing here" },
    "kit@1.6.0": { "package.json": { pi: { extensions: ["dist/main.js"] } } },
    "kit@1.7.0": { "package.json": { pi: { prompts: ["../../../../../models.json"] } } },
    "kit@2.0.0": { "index.ts": says("two") },
  });
  const loaded = async () => (await space.run(["-p", "go"])).stderr;
  await space.install("npm:kit@1.0.0");
  for (const [source, cause] of [
    ["npm:kit@9", "Could not download kit"],
    ["npm:kit@1.5.0", "holds no extension"],
    ["npm:kit@1.6.0", "lists dist/main.js"],
    ["npm:kit@1.7.0", "models.json, which is not part of it"],
    ["kit", "Give npm:NAME"],
  ]) {
    expect(await space.install(source)).toMatchObject({ stderr: expect.stringContaining(cause), code: 1 });
  }
  expect([await loaded(), space.folders()]).toEqual(["one\n", ["kit"]]);
  await space.install("npm:kit");
  expect(await loaded()).toBe("two\n");
});

test("what an interrupted install left behind goes with the next one", async () => {
  const space = withRegistry({ "kit@1.0.0": { "index.ts": says("a") } });
  const ui = inTerminal({ place: space, args: ["install", "npm:kit"] });
  await ui.shows("Install it?");
  ui.child.kill("SIGKILL");
  await ui.child.exited;
  expect((await space.run(["-p", "go"])).stderr).toBe("");
  await space.install("todo");
  expect(space.folders()).toEqual(["todo"]);
});

test("ssh can ask its questions in the terminal", async () => {
  const bin = scratch({ ssh: 'printf "Passphrase: " >/dev/tty; read word </dev/tty; echo "Wrong: $word" >&2; exit 1' });
  // A stand-in for ssh. Bun tries https first, which git is told to refuse.
  const env = { GIT_SSH_COMMAND: `sh ${bin}/ssh`, GIT_SSH_VARIANT: "ssh", GIT_ALLOW_PROTOCOL: "ssh" };
  const ui = inTerminal({ place: withRegistry({}, { env }), args: ["install", "git@127.0.0.1:me/kit.git"] });
  await ui.shows("Passphrase:");
  ui.type("newt\r");
  await ui.shows(/Could not download kit.*Wrong: newt/s);
});

test("a git URL installs at its tag", async () => {
  const repository = scratch({ "extensions/a.ts": says("tagged") });
  const commit = "git add . && git -c user.name=T -c user.email=t@example.com commit -m one";
  const space = withRegistry({});
  const sh = (command) => Bun.spawnSync(["sh", "-c", command], { cwd: repository, env: space.env });
  sh(`git init && ${commit} && git tag v1`);
  writeFiles(repository, { "extensions/a.ts": says("newest") });
  sh(commit);
  for (const [ending, words] of [
    ["@v1", "tagged\n"],
    ["", "newest\n"],
    ["#v1", "tagged\n"],
  ]) {
    expect((await space.install(`file://${repository}${ending}`)).code).toBe(0);
    expect((await space.run(["-p", "go"])).stderr).toBe(words);
  }
  expect((await space.run(["remove", `file://${repository}`])).code).toBe(0);
});

test("a path is used where it lies, and removing it leaves it there", async () => {
  const space = withRegistry({}, { files: { "my kit/index.ts": says("first"), "one.ts": says("single") } });
  for (const path of ["./my kit", "one.ts"]) await space.install(path);
  writeFiles(space.cwd, { "my kit/index.ts": says("changed") });
  expect((await space.run(["-p", "go"])).stderr).toBe("changed\nsingle\n");
  for (const path of ["./my kit", "one"]) await space.run(["remove", path]);
  expect([space.folders(), existsSync(join(space.cwd, "my kit/index.ts"))]).toEqual([[], true]);
});

test("an extension of the user's own is neither replaced nor removed", async () => {
  const space = withRegistry({}, { config: { "extensions/todo/index.ts": says("mine") } });
  expect((await space.install("todo")).stderr).toContain("holds something else");
  for (const word of ["todo", "..", "."]) expect((await space.run(["remove", word])).code).toBe(1);
  expect(readFileSync(join(space.home, "extensions/todo/index.ts"), "utf8")).toBe(says("mine"));
});

test("the subagent and the to-do list install by name, and the subagent shows its progress", async () => {
  const { promise: hold, resolve: release } = Promise.withResolvers();
  const script = [
    call("subagent", { task: "look around" }),
    call("read", { path: "a.txt" }),
    { text: "Seen", hold },
    "Done.",
  ];
  const space = withRegistry({}, { script, files: { "a.txt": "a" } });
  for (const name of ["subagent", "todo"]) await space.install(name);
  const ui = inTerminal({ place: space });
  ui.send("go");
  await ui.shows(/subagent look around.*\n +1\. read a\.txt/);
  release();
  await ui.shows(/Seen.*Done\./s);
  expect([toolNamesOf(space.requests[0]).slice(4), space.asked]).toEqual([["subagent", "todo"], []]);
});

test("a build without this module still loads an installed guard", async () => {
  const space = withRegistry({ "guard@1.0.0": { "index.ts": says("on guard") } });
  await space.install("npm:guard");
  const run = Bun.spawn([build(["--without", "packages"]), "-p", "go"], {
    cwd: space.cwd,
    env: space.env,
    stderr: "pipe",
  });
  expect(await run.stderr.text()).toBe("on guard\n");
});
