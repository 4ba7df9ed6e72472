// What may be read and written, as plain data. The kernel enforces it on commands, and pith on the file tools.

import { mkdirSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import type { Env, Place, SandboxMode } from "../../core.ts";
import { canonicalPath, expandHome, isTooWide, isWithin, orUndefined, pathsIn } from "../../core.ts";
import { gitFolders } from "../../shared/git.ts";
import * as known from "./known-paths.ts";

export type Access = "none" | "read" | "write";

export interface Policy {
  mode: SandboxMode;
  project: string;
  /** By canonical path. A rule covers all beneath it, and the deepest rule wins. */
  paths: Map<string, Access>;
  network: boolean;
  /** Where commands may connect to sockets that were opened outside the sandbox. */
  sockets: string[];
}

export interface PolicyInput extends Place {
  mode: SandboxMode;
  env: Env;
  writablePaths: string[];
  /** Readable, wherever it lies. */
  logFolder: string;
}

export function buildPolicy(input: PolicyInput): Policy {
  const { mode, cwd, root: project, userHome, env } = input;
  const network = mode === "off" || mode === "workspace";
  if (mode === "off") return { mode, project, paths: new Map([["/", "write"]]), network, sockets: [] };

  const paths = new Map<string, Access>([["/", "read"]]);
  /** Leaves out a variable that is not set, and a loop of links. */
  const locate = (spellings: (string | undefined)[]): string[] =>
    spellings.flatMap((path) => (path && orUndefined(() => canonicalPath(resolve(userHome, path)))) || []);
  const withoutTooWide = (folders: string[]): string[] => folders.filter((folder) => !isTooWide(folder, userHome));
  const set = (access: Access, places: string[]): void => {
    for (const path of places) paths.set(path, access);
  };
  const workspace = withoutTooWide([project, ...gitFolders(project)]);

  // Where two lines name the same path, the later wins.
  set("write", locate([...known.TEMPORARY_FOLDERS, env.TMPDIR]));
  set("read", locate(["/", userHome]));
  set("write", withoutTooWide(locate(packageCaches(input))));
  set("write", locate(input.writablePaths.map((path) => resolve(cwd, expandHome(path, userHome)))));
  if (mode === "read-only")
    set("read", [...workspace, ...paths.keys().filter((path) => workspace.some((one) => isWithin(path, one)))]);
  else set("write", workspace);
  set("none", locate(secrets(input)));
  const exceptions = locate(openAmongSecrets(input)).filter((path) => accessTo({ paths }, path) === "none");
  set("read", exceptions);

  const services = network ? locate([...known.NETWORK_SOCKETS, env.SSH_AUTH_SOCK]) : [];
  return { mode, project, paths, network, sockets: mode === "read-only" ? [] : [...workspace, ...services] };
}

function packageCaches({ env }: PolicyInput): (string | undefined)[] {
  const cargo = ["registry", "git"].map((name) => env.CARGO_HOME && join(env.CARGO_HOME, name));
  return [...known.PACKAGE_CACHES, ...cargo, ...known.CACHE_VARIABLES.map((name) => env[name])];
}

/** Some entries of closed folders are listed by themselves too, because each may be a link to somewhere else. */
function secrets({ home, userHome, env }: PolicyInput): (string | undefined)[] {
  const keys = pathsIn(join(userHome, ".ssh")).filter((path) => !known.PUBLIC_IN_SSH.test(path));
  const own = [home, join(home, "auth.json"), join(home, "sessions")];
  return [...known.CREDENTIALS, ...keys, ...own, ...known.CREDENTIAL_VARIABLES.map((name) => env[name])];
}

function openAmongSecrets({ home, userHome, logFolder }: PolicyInput): string[] {
  const ssh = pathsIn(join(userHome, ".ssh")).filter((path) => known.PUBLIC_IN_SSH.test(path));
  return [...ssh, ...known.PUBLIC_IN_PITH_HOME.map((name) => join(home, name)), logFolder];
}

export function accessTo(policy: Pick<Policy, "paths">, canonical: string): Access {
  for (let path = canonical; ; path = dirname(path)) {
    const access = policy.paths.get(path);
    if (access || path === dirname(path)) return access ?? "none";
  }
}

export function createCaches(userHome: string, searchPath: string): void {
  for (const [program, caches] of Object.entries(known.FIRST_USE_CACHES)) {
    if (!Bun.which(program, { PATH: searchPath })) continue;
    // If pith cannot create a cache, the program could not have created it either.
    for (const cache of caches) orUndefined(() => mkdirSync(join(userHome, cache), { recursive: true }));
  }
}
