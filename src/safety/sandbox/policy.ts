// What may be read and written, as plain data. The kernel enforces it on commands, and pith on the file tools.

import { existsSync, mkdirSync, readdirSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { canonicalPath, expandHome, isWithin } from "../../io/paths.ts";
import { gitFolders } from "../git-folders.ts";
import * as known from "./known-paths.ts";

export type SandboxMode = "off" | "workspace" | "offline" | "read-only";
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

export interface Surroundings {
  mode: SandboxMode;
  cwd: string;
  /** PITH_HOME. */
  home: string;
  userHome: string;
  env: Record<string, string | undefined>;
  writablePaths: string[];
  /** Readable, wherever it lies. */
  logFolder: string;
}

export function buildPolicy(around: Surroundings): Policy {
  const { mode, home, userHome, env } = around;
  const project = canonicalPath(around.cwd);
  const network = mode === "off" || mode === "workspace";
  const policy: Policy = {
    mode,
    project,
    paths: new Map([["/", mode === "off" ? "write" : "read"]]),
    network,
    sockets: [],
  };
  if (mode === "off") return policy;

  const located = (paths: (string | undefined)[]): string[] => paths.flatMap((path) => locate(path, userHome));
  const set = (access: Access, paths: string[]): void => {
    for (const path of paths) policy.paths.set(path, access);
  };
  const [realHome = userHome] = located([userHome]);
  const isNarrow = (path: string): boolean => !isWithin(realHome, path) && path !== "/home" && path !== "/Users";
  const fromEnv = (names: string[]): string[] => located(names.map((name) => env[name]));
  const work = [project, ...gitFolders(project)].filter(isNarrow);
  const cargoCaches = env.CARGO_HOME ? ["registry", "git"].map((name) => join(env.CARGO_HOME ?? "", name)) : [];

  set(
    "write",
    located([...known.TEMPORARY_FOLDERS, env.TMPDIR]).filter((path) => path !== "/"),
  );
  set("read", [realHome]);
  set(
    "write",
    [...located([...known.PACKAGE_CACHES, ...cargoCaches]), ...fromEnv(known.CACHE_VARIABLES)].filter(isNarrow),
  );
  set("write", located(around.writablePaths.map((path) => resolve(project, expandHome(path, userHome)))));
  if (mode === "read-only")
    set("read", [
      ...work,
      ...[...policy.paths.keys()].filter((path) => isWithin(path, project) && work.includes(project)),
    ]);
  else set("write", work);

  const sshFiles = namesIn(join(userHome, ".ssh"));
  const ssh = (isPublic: boolean): string[] =>
    sshFiles.filter((name) => known.PUBLIC_IN_SSH.test(name) === isPublic).map((name) => `.ssh/${name}`);
  // The entries are named too, since each may be a link to somewhere else.
  const secrets = [...known.CREDENTIALS, ...ssh(false), home, join(home, "auth.json"), join(home, "sessions")];
  set("none", [...located(secrets), ...fromEnv(known.CREDENTIAL_VARIABLES)]);
  const exceptions = located([
    ...ssh(true),
    ...known.PUBLIC_IN_PITH_HOME.map((name) => join(home, name)),
    around.logFolder,
  ]);
  set(
    "read",
    exceptions.filter((path) => accessTo(policy, path) === "none"),
  );

  const ownSockets = mode === "read-only" ? [] : work;
  policy.sockets = [...ownSockets, ...(network ? located([...known.NETWORK_SOCKETS, env.SSH_AUTH_SOCK]) : [])];
  return policy;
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
    try {
      for (const cache of caches) mkdirSync(join(userHome, cache), { recursive: true });
    } catch {
      // The program itself could not have created it either.
    }
  }
}

export function namesIn(folder: string): string[] {
  try {
    // A throw costs more than the look.
    return existsSync(folder) ? readdirSync(folder) : [];
  } catch {
    return [];
  }
}

/** Nothing for a path that is not given, or that is a loop of links. */
function locate(path: string | undefined, userHome: string): string[] {
  try {
    return path ? [canonicalPath(resolve(userHome, path))] : [];
  } catch {
    return [];
  }
}
