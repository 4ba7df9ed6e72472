// Variables that let ordinary tools work in the sandbox, where they would otherwise write outside it.

import { mkdtempSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { canonicalPath, type Env, orUndefined, type Place, readText, shellQuote, statsOf } from "../../core.ts";
import { isWhollyWritable } from "./landlock.ts";
import { accessTo, cachePath, type Policy } from "./policy.ts";

/** A temporary folder that lasts as long as pith. */
export function makeOwnFolder(policy: Policy, env: Env): string {
  const usual = canonicalPath(env.TMPDIR || "/tmp");
  const make = (parent: string): string => canonicalPath(mkdtempSync(join(parent, "pith-")));
  return (
    (accessTo(policy, usual) === "write" && orUndefined(() => make(usual))) ||
    orUndefined(() => make("/var/tmp")) ||
    make("/tmp")
  );
}

export function toolVariables(env: Env, policy: Policy, ownFolder: string, place: Place): Record<string, string> {
  const variables: Record<string, string> = {};
  const usual = canonicalPath(env.TMPDIR || "/tmp");
  // On macOS, commands may connect to the sockets in their temporary folder, so they cannot share it with other programs.
  const isShared = process.platform === "linux" && (isWhollyWritable(policy, usual) || !statsOf(usual));
  variables.TMPDIR = isShared ? usual : ownFolder;
  // Even without a window, Chromium will not start unless it can write beside the user's profile.
  variables.CHROME_CONFIG_HOME = env.CHROME_CONFIG_HOME ?? ownFolder;
  // uvx locks the folder of installed tools, whose programs are on PATH.
  if (!env.UV_TOOL_DIR && isInstalled("uv", env)) variables.UV_TOOL_DIR = join(ownFolder, "uv-tools");
  // npm and pnpm cannot tell a refused host from a bad connection, and would retry it for 70 seconds. This makes it 3.
  for (const name of policy.network === "open" ? [] : ["npm_config", "pnpm_config"]) {
    variables[`${name}_fetch_retry_mintimeout`] = env[`${name}_fetch_retry_mintimeout`] ?? "1000";
    variables[`${name}_fetch_retry_factor`] = env[`${name}_fetch_retry_factor`] ?? "2";
  }

  function wrap(program: string, script: (real: string) => string): void {
    const real = Bun.which(program, { PATH: env.PATH ?? "" });
    if (!real) return;
    // Each sandbox gets a new folder, because a command may have left a link in the place of an old one.
    const folder = mkdtempSync(join(ownFolder, "bin-"));
    writeFileSync(join(folder, program), `#!/bin/sh\n${script(shellQuote(real))}\n`, { mode: 0o755 });
    variables.PATH = `${folder}:${variables.PATH ?? env.PATH}`;
  }
  const store = pnpmStore(env, place);
  if (store) {
    variables.pnpm_config_store_dir = store;
    // Up to version 10, pnpm reads only npm's variables, and npm would warn of this one.
    wrap("pnpm", (real) => `npm_config_store_dir=${shellQuote(store)} exec ${real} "$@"`);
  }
  // Seatbelt cannot be nested, so Swift's package manager must not start a sandbox of its own.
  if (process.platform === "darwin") {
    const flag = 'case $1 in build|test|run|package) verb=$1; shift; set -- "$verb" --disable-sandbox "$@" ;; esac';
    wrap("swift", (real) => `${flag}\nexec ${real} "$@"`);
  }
  return variables;
}

function isInstalled(program: string, env: Env): boolean {
  return Bun.which(program, { PATH: env.PATH ?? "" }) !== null;
}

/** pnpm probes beside its store, which it may not, and would then make another in the project. */
function pnpmStore(env: Env, { root, userHome }: Place): string | undefined {
  if (!isInstalled("pnpm", env) || env.npm_config_store_dir || env.pnpm_config_store_dir) return undefined;
  const configs = [join(root, ".npmrc"), join(root, "pnpm-workspace.yaml"), ".npmrc", ".config/pnpm/rc"];
  const namesStore = (file: string): boolean =>
    /^store-?dir/im.test(orUndefined(() => readText(resolve(userHome, file))) ?? "");
  if (configs.some(namesStore)) return undefined;
  return resolve(userHome, cachePath("+/pnpm/store", env));
}
