// Runs the compiled binary with a scratch home, a scratch project and nothing from this machine's environment.

import { join } from "node:path";
import { chatServer } from "./chat-server.ts";
import { afterTest, scratch, writeFiles } from "./scratch.ts";

export const root = join(import.meta.dir, "../..");
let built = false;

export function binary() {
  if (!built) {
    const build = Bun.spawnSync([process.execPath, "build.ts"], { cwd: root });
    if (!build.success) throw new Error(`The build failed:\n${build.stderr}`);
    built = true;
  }
  return join(root, "dist/pith");
}

/** `files` go into the project, `config` into PITH_HOME. The one model, `mock/m`, follows `script`. */
export function workspace({ script = [], files = {}, config = {}, model = {}, env: extra = {}, program } = {}) {
  const server = chatServer(script);
  const cwd = scratch(files);
  const userHome = scratch();
  const provider = { baseUrl: server.baseUrl, api: "openai-completions", apiKey: "made-up-test-key" };
  const home = writeFiles(join(userHome, ".pith"), {
    "models.json": { providers: { mock: { ...provider, models: [{ id: "m", contextWindow: 128_000, ...model }] } } },
    ...config,
  });
  // With no local servers named, pith leaves this machine's own ports alone.
  const env = {
    PATH: process.env.PATH,
    HOME: userHome,
    TMPDIR: scratch(),
    LANG: "C.UTF-8",
    PITH_LOCAL_SERVERS: "",
    ...extra,
  };

  function spawn(args, options = {}) {
    const child = Bun.spawn([program ?? binary(), ...args], { cwd, env, stdout: "pipe", stderr: "pipe", ...options });
    afterTest(() => {
      child.kill("SIGKILL");
      return child.exited;
    });
    return child;
  }

  async function run(args, options = {}) {
    const child = spawn(args, options);
    const [stdout, stderr, code] = await Promise.all([child.stdout.text(), child.stderr.text(), child.exited]);
    return { stdout, stderr, code };
  }

  return { cwd, home, userHome, env, requests: server.requests, baseUrl: server.baseUrl, spawn, run };
}
