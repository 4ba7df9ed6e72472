// Variables that let ordinary tools work in the sandbox, where they would otherwise write outside it.

import { mkdirSync, mkdtempSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { canonicalPath, type Env, orUndefined, type Place, readText, statsOf } from "../../core.ts";
import { isWhollyWritable } from "./landlock.ts";
import { accessTo, cachePath, type Policy } from "./policy.ts";

/** Seatbelt cannot be nested, so Swift's package manager must not start a sandbox of its own. */
const SWIFT = `#!/bin/sh
PATH=\${PATH#*\${0%/*}:}
case $1 in build | test | run | package) verb=$1; shift; exec swift "$verb" --disable-sandbox "$@" ;; esac
exec swift "$@"
`;

/** A temporary folder that lasts as long as pith. */
export function makeOwnFolder(policy: Policy, env: Env): string {
  const usual = canonicalPath(env.TMPDIR || "/tmp");
  const make = (parent: string): string => canonicalPath(mkdtempSync(join(parent, "pith-")));
  return (accessTo(policy, usual) === "write" && orUndefined(() => make(usual))) || make("/var/tmp");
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
  const store = pnpmStore(env, place);
  if (store) Object.assign(variables, { pnpm_config_store_dir: store, npm_config_store_dir: store });
  if (process.platform === "darwin" && isInstalled("swift", env)) {
    mkdirSync(join(ownFolder, "bin"), { recursive: true });
    writeFileSync(join(ownFolder, "bin/swift"), SWIFT, { mode: 0o755 });
    variables.PATH = `${ownFolder}/bin:${env.PATH}`;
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
