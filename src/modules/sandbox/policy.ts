// What may be read and written, as plain data. The kernel enforces it on commands, and pith on the file tools.

import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import type { Env, Place, SandboxMode } from "../../core.ts";
import { canonicalPath, expandHome, isTooWide, isWithin, orUndefined, pathsIn, statsOf } from "../../core.ts";
import { gitFolders } from "../../shared/git.ts";
import * as known from "./known-paths.ts";

export type Access = "none" | "read" | "write";

export interface Policy {
  /** `plan` is any mode with the user's work read-only. */
  mode: SandboxMode | "plan";
  project: string;
  /** The user's work: the project, its git folders and the added ones. */
  folders: string[];
  /** By canonical path. A rule covers all beneath it, and the deepest rule wins. */
  paths: Map<string, Access>;
  /** Globs from the user's `deny` rules. */
  deniedReads: string[];
  /** `gated` is loopback, and the hosts that network/ allows. */
  network: "none" | "gated" | "open";
  /** Where commands may connect to sockets that were opened outside the sandbox. */
  sockets: string[];
}

export interface PolicyInput extends Place {
  mode: SandboxMode;
  isPlanning: boolean;
  env: Env;
  writablePaths: string[];
  /** Canonical when they were added. */
  addedFolders: string[];
  deniedReads: string[];
  /** Readable, wherever it lies. */
  logFolder: string;
}

const NETWORKS = { off: "open", workspace: "gated", offline: "none", "read-only": "none" } as const;

export function buildPolicy(input: PolicyInput): Policy {
  const { cwd, root: project, userHome, env, deniedReads } = input;
  const [mode, network] = [input.isPlanning ? "plan" : input.mode, NETWORKS[input.mode]] as const;
  const withoutTooWide = (folders: string[]): string[] => folders.filter((folder) => !isTooWide(folder, userHome));
  const realPlace = placeFinder();
  const locate = (spellings: (string | undefined)[]): string[] =>
    spellings.flatMap((path) => (path ? realPlace(resolve(userHome, path)) : []));
  // A command may have put a link in the place of an added folder, or of a cache that lies in a writable folder.
  const added = input.addedFolders.filter((folder) => realPlace(folder) === folder);
  const folders = [...new Set([...withoutTooWide([project, ...gitFolders(project)]), ...added])];
  const paths = new Map<string, Access>([["/", mode === "off" ? "write" : "read"]]);
  const policy: Policy = { mode, project, folders, paths, deniedReads, network, sockets: [] };
  if (mode === "off") return policy;

  const set = (access: Access, places: string[]): void => {
    for (const path of places) paths.set(path, access);
  };
  const isReadOnly = mode === "read-only" || mode === "plan";
  const isInFolders = (path: string): boolean => folders.some((folder) => isWithin(path, folder));

  // Where two lines name the same path, the later wins.
  set("write", locate([...known.TEMPORARY_FOLDERS, env.TMPDIR]));
  set("read", locate(["/", userHome]));
  const isOpenAnyway = (path: string): boolean => isInFolders(path) || accessTo(policy, path) === "write";
  set("write", withoutTooWide(locate(caches(input).filter((path) => !isOpenAnyway(path)))));
  set("write", locate(input.writablePaths.map((path) => resolve(cwd, expandHome(path, userHome)))));
  if (isReadOnly) set("read", [...folders, ...paths.keys().filter(isInFolders)]);
  else set("write", folders);
  const closed = locate(secrets(input));
  // A folder that was added inside a closed one stays closed.
  for (const folder of added) {
    if (!isWithin(folder, project) && closed.some((path) => isWithin(folder, path))) paths.delete(folder);
  }
  set("none", closed);
  const exceptions = locate(openAmongSecrets(input)).filter((path) => accessTo(policy, path) === "none");
  set("read", exceptions);

  const services = network === "none" ? [] : locate([...known.NETWORK_SOCKETS, env.SSH_AUTH_SOCK]);
  return { ...policy, sockets: isReadOnly ? services : [...folders, ...services] };
}

/** Resolves links. Most of a policy's paths are missing, and lie in the same few folders, so it remembers its answers. */
function placeFinder(): (path: string) => string {
  const known = new Map([["/", "/"]]);
  function realPlace(path: string): string {
    return known.getOrInsertComputed(path, () => {
      // On macOS a socket has no real path, and a loop of links has none anywhere. Its rule must hold all the same.
      const real = statsOf(path) && orUndefined(() => canonicalPath(path));
      return real ?? join(realPlace(dirname(path)), basename(path));
    });
  }
  return realPlace;
}

function caches({ env, userHome }: PolicyInput): string[] {
  const named = Object.values(known.CACHES).flatMap((names) => names.split(" "));
  // macOS keeps Clang's module cache in `C`, beside the user's temporary folder `T`.
  const clang = env.TMPDIR?.match(/^(.*\/var\/folders\/.*)\/T\/?$/)?.[1]?.concat("/C/clang");
  const paths = [
    ...named.map((name) => cachePath(name, env)),
    ...known.CACHE_VARIABLES.map((name) => env[name]),
    clang,
  ];
  // Landlock can open only what exists, and a missing path takes longest to resolve.
  return paths
    .flatMap((path) => (path ? resolve(userHome, path) : []))
    .filter((path) => process.platform !== "linux" || existsSync(path));
}

/** A name of `known.CACHES` as a path, which is absolute or starts from the user's home. */
export function cachePath(name: string, env: Env): string {
  const [cache, data] = process.platform === "darwin" ? ["Library/Caches", "Library"] : [".cache", ".local/share"];
  const path = name.replace("!", "").replace("%", cache).replace("+", data);
  const [folder, variable] = known.MOVED_FOLDERS.find(([one]) => path.startsWith(`${one}/`)) ?? [];
  const moved = variable && env[variable]?.split(":")[0];
  return folder && moved ? moved + path.slice(folder.length) : path;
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

export function accessTo({ paths }: Pick<Policy, "paths">, canonical: string): Access {
  for (let end = canonical.length; end > 0; end = canonical.lastIndexOf("/", end - 1)) {
    const access = paths.get(canonical.slice(0, end));
    if (access) return access;
  }
  return paths.get("/") ?? "none";
}

/**
 * Closes the files that `deny` rules cover now. With the watcher, those in writable folders are left to it, because
 * Landlock could close them only by forbidding new files beside them.
 */
export function closeDeniedReads(policy: Policy, isWatched: boolean): Policy {
  const paths = new Map(policy.paths);
  for (const glob of policy.deniedReads) {
    const wildcard = glob.search(/\/[^/]*(?<!\\)[*?[{]/);
    const folder = (wildcard < 0 ? glob : glob.slice(0, wildcard) || "/").replace(/\\(.)/g, "$1");
    if (isWatched && accessTo(policy, folder) === "write") continue;
    const options = { cwd: folder, absolute: true, dot: true, onlyFiles: false };
    const scan = (): string[] => [...new Bun.Glob(glob.slice(wildcard + 1)).scanSync(options)];
    for (const path of wildcard < 0 ? [folder] : (orUndefined(scan) ?? [folder])) paths.set(path, "none");
  }
  return { ...policy, paths };
}

export function createCaches(userHome: string, env: Env): void {
  const isInstalled = (program: string): boolean => Boolean(program && Bun.which(program, { PATH: env.PATH ?? "" }));
  for (const [programs, names] of Object.entries(known.CACHES)) {
    if (!programs.split(" ").some(isInstalled)) continue;
    for (const name of names.split(" ")) {
      const path = resolve(userHome, cachePath(name, env));
      const create = name.endsWith("!")
        ? () => writeFileSync(path, "")
        : () => mkdirSync(path, { recursive: true, mode: 0o700 });
      // If pith cannot create a cache, the program could not have created it either.
      if (!existsSync(path)) orUndefined(() => void create());
    }
  }
}
