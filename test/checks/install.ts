// Tries each way to get pith from a copy of this checkout, in scratch folders. Needs npm and its registry.
//
//   npm run check:install [-- NAME...]

import { expect } from "bun:test";
import { copyFileSync, cpSync, existsSync, readFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import manifest from "../../package.json";
import { barePath } from "../install/bare-path.ts";
import { expectCourse } from "../install/course-job.ts";
import { BUN_CONFIGURATION, expectMainJob } from "../install/main-job.ts";
import { root } from "../support/pith.ts";
import { cleanUp, scratch } from "../support/scratch.ts";

/** The machine's own environment, for its registry settings, but without this checkout's programs. */
const PATH = process.env.PATH.split(delimiter).filter((folder) => !folder.startsWith(root));
const env = { ...process.env, PATH: PATH.join(delimiter), INIT_CWD: undefined, npm_config_local_prefix: undefined };

function run(command, cwd, extra = {}) {
  const { success, stdout, stderr } = Bun.spawnSync(command, { cwd, env: { ...env, ...extra } });
  if (!success) throw new Error(`${command.join(" ")} failed:\n${stdout}${stderr}`);
  return stdout.toString().trim();
}

/** A new repository with this checkout's files, uncommitted changes included, and nothing installed. */
function freshClone() {
  const clone = scratch();
  const files = run(["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"], root).split("\0");
  for (const name of files.filter((each) => each && existsSync(join(root, each)))) {
    cpSync(join(root, name), join(clone, name));
  }
  run(["git", "init"], clone);
  run(["git", "add", "."], clone);
  run(["git", "-c", "user.name=check", "-c", "user.email=check@example.com", "commit", "-m", "Copy"], clone);
  return clone;
}

function pack() {
  const clone = freshClone();
  run(["npm", "pack"], clone);
  return join(clone, `${manifest.name}-${manifest.version}.tgz`);
}

function installGlobally(...args) {
  const prefix = scratch();
  run(["npm", "install", "-g", "--prefix", prefix, ...args], scratch(BUN_CONFIGURATION));
  return [join(prefix, "bin/pith")];
}

const CONSUMER = `
import { App, fauxProvider } from "pith";

const { provider, model } = fauxProvider(["Hello from the library."]);
const env = { PITH_LOCAL_SERVERS: "" };
const app = new App({ cwd: process.cwd(), home: ".pith-home", env, mode: "print", provider, model });
await app.start();
await app.send({ type: "prompt", message: "Hi" });
await app.send({ type: "wait_for_idle" });
const { text } = await app.send({ type: "get_last_assistant_text" });
console.log(text?.trim());
await app.close();

// @ts-expect-error The types are real: there is no such command.
export const wrong = () => app.send({ type: "no_such_command" });
`;

const CHECKS = {
  async start() {
    const clone = freshClone();
    expect(run(["npm", "start", "--silent", "--", "--version"], clone)).toBe(manifest.version);
    await expectMainJob(["npm", "--prefix", clone, "start", "--silent", "--"], {
      env: { PATH: env.PATH, npm_config_update_notifier: "false" },
    });
  },

  test() {
    run(["npm", "test", "--", "./labs"], freshClone());
  },

  "bun-alone"() {
    const clone = freshClone();
    // `npm run` leaves these, which tell Bun and the scripts that Node and npm are there.
    const traces = { NODE: undefined, npm_node_execpath: undefined, npm_config_user_agent: undefined };
    const alone = { PATH: barePath("bun"), ...traces };
    run(["bun", "install"], clone, alone);
    expect(run(["bun", "start", "--version"], clone, alone)).toBe(manifest.version);
    run(["bun", "test", "./labs"], clone, alone);
    expect(run(["git", "status", "--short"], clone)).toBe("");
  },

  async executable() {
    const clone = freshClone();
    const platform = `${process.platform}-${process.arch}`;
    run(["npm", "run", "compile", "--", platform], clone);
    const copy = join(scratch(), "pith");
    copyFileSync(join(clone, `dist/pith-${platform}`), copy);
    await expectMainJob([copy], { env: { PATH: barePath() } });
  },

  tarball: () => expectMainJob(installGlobally(pack())),
  "no-scripts": () => expectMainJob(installGlobally("--ignore-scripts", pack())),
  git: () => expectMainJob(installGlobally("--allow-git=root", `git+file://${freshClone()}`)),

  async course() {
    const tarball = pack();
    const [pith] = installGlobally(tarball);
    await expectCourse([`${pith}-course`], scratch(), { PATH: barePath("readlink") });
    const project = scratch({ "package.json": {} });
    run(["npm", "install", tarball], project);
    await expectCourse(["npx", "--no", "pith-course"], project, { PATH: env.PATH });

    const clone = freshClone();
    run(["npm", "run", "course", "--", "lab", "1"], join(clone, "docs"));
    expect([existsSync(join(clone, "my-agent/1-loop.ts")), run(["git", "status", "--short"], clone)]).toEqual([
      true,
      "",
    ]);
    run(["npm", "run", "lint"], clone);
  },

  library() {
    const tsconfig = readFileSync(join(root, "tsconfig.json"), "utf8");
    const project = scratch({
      "package.json": { type: "module" },
      "tsconfig.json": { compilerOptions: JSON.parse(tsconfig).compilerOptions },
      "main.ts": CONSUMER,
    });
    const tools = ["typescript", "bun-types", "@types/node"].map((name) => `${name}@${manifest.devDependencies[name]}`);
    run(["npm", "install", pack(), ...tools], project);
    run([join(project, "node_modules/.bin/tsc")], project);
    expect(run([process.execPath, "main.ts"], project)).toBe("Hello from the library.");
  },
};

for (const name of process.argv.length > 2 ? process.argv.slice(2) : Object.keys(CHECKS)) {
  try {
    if (!Object.hasOwn(CHECKS, name)) throw new Error(`No such check. Choose from: ${Object.keys(CHECKS).join(", ")}`);
    await CHECKS[name]();
    console.log(`ok      ${name}`);
  } catch (error) {
    console.log(`FAILED  ${name}\n${error.message}`);
    process.exitCode = 1;
  } finally {
    await cleanUp();
  }
}
