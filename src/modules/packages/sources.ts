// The places that a package can come from. Nothing here runs any code of the package.

import { existsSync, rmSync, statSync, writeFileSync } from "node:fs";
import { basename, join, resolve } from "node:path";
import subagent from "../../../labs/extensions/subagent.ts" with { type: "text" };
import todo from "../../../labs/extensions/todo.ts" with { type: "text" };
import { type Env, expandHome, type Pith, statsOf, writeErr } from "../../core.ts";
import { runProgram } from "../../shared/run-program.ts";
import { visibleText } from "../../shared/text.ts";
import { trustedEnv } from "../../shared/trusted-env.ts";

export interface Source {
  /** The same for every version of one package. */
  id: string;
  name: string;
  /** Puts what is needed into an empty folder, and gives the path of the package or the script. */
  get(folder: string): Promise<string>;
}

/** Set in an executable that lacks Bun's package manager. */
declare const COMPILED_BY: string | undefined;

const OWN = new Map(Object.entries({ subagent, todo }));
const BUN_PROGRESS = /^Resolv(ing|ed).*\n/gm;
const NPM = /^npm:((?:@\w[\w.-]*\/)?\w[\w.-]*)(?:@(.+))?$/;
/** Gives the address, then a `#branch` or an `@tag`. */
const GIT = /^(?:git:(?!\/\/)|(?=(?:git\+)?(?:git|https?|ssh|file):\/\/|git@))(.+?)(?:#(.+)|@([^@/:]+))?$/;

export function parseSource(text: string, pith: Pith): Source {
  const script = OWN.get(text);
  if (script) return { id: text, name: text, get: (to) => Bun.write(join(to, "index.ts"), script).then(() => to) };

  const [, name, version = "latest"] = NPM.exec(text) ?? [];
  if (name) return { id: `npm:${name}`, name, get: (folder) => download(name, version, folder, trustedEnv(pith)) };

  const [, address, branch, tag] = GIT.exec(text) ?? [];
  if (address) {
    const url = /^[\w+]+:\/\/|^git@/.test(address) ? address.replace(/^git\+/, "") : `https://${address}`;
    const id = url.replace(/(?<=^https?:\/\/)[^/]*@/, "").replace(/(\.git)?\/?$/, "");
    const spec = url.replace(/^(?!git[:@])/, "git+") + ((branch ?? tag) ? `#${branch ?? tag}` : "");
    return { id, name: nameFrom(id), get: (folder) => download(nameFrom(id), spec, folder, trustedEnv(pith)) };
  }

  // A path is used where it lies, so that its author's changes need only a /reload.
  const path = resolve(pith.place.cwd, expandHome(text, pith.place.userHome));
  const kinds = `npm:NAME, a git URL, a path, ${[...OWN.keys()].join(" or ")}`;
  const missing = new Error(`There is no package at ${path}. Give ${kinds}.`);
  return { id: path, name: nameFrom(path), get: async () => (existsSync(path) ? path : Promise.reject(missing)) };
}

function nameFrom(path: string): string {
  const name = basename(path).replace(/^\W+|\.m?[jt]s$/g, "");
  return name.replace(/[^\w.-]/g, "-") || "package";
}

/**
 * The package is only a dependency of the empty folder, so no `.npmrc` or `bunfig.toml` of the package or the project
 * is read. Peers are left out: those are the agent's own packages.
 */
async function download(name: string, spec: string, folder: string, env: Env): Promise<string> {
  const cache = join(folder, ".cache");
  writeFileSync(join(folder, "package.json"), JSON.stringify({ dependencies: { [name]: spec } }));
  const flags = ["--ignore-scripts", "--omit=peer", "--no-save", "--linker=hoisted", `--cache-dir=${cache}`];
  const bun = findBun(env);
  writeErr(`Downloading ${name}.\n`);
  const { code, stderr } = await runProgram([bun, "install", ...flags], {
    // ssh may have to ask for a passphrase, or about a new host.
    kind: "terminal",
    cwd: folder,
    env: { ...env, BUN_BE_BUN: "1", GIT_TERMINAL_PROMPT: "0" },
  });
  const reasons = visibleText(String(stderr).replace(BUN_PROGRESS, "").trim());
  if (code !== 0) throw new Error(`Could not download ${name}, so nothing was changed.\n${reasons}`);
  rmSync(cache, { recursive: true, force: true });
  return join(folder, "node_modules", name);
}

/** npm cannot stand in, since it may run the `prepare` script of a git dependency even when told to run no scripts. */
function findBun(env: Env): string {
  if (typeof COMPILED_BY === "undefined" || !COMPILED_BY) return process.execPath;
  // The folder may be gone, and someone else may have made another in its place.
  const owner = statsOf(COMPILED_BY, statSync)?.uid;
  const bun = owner === 0 || owner === process.getuid?.() ? COMPILED_BY : Bun.which("bun", { PATH: env.PATH });
  if (bun) return bun;
  throw new Error("This pith downloads with the Bun that compiled it, which is gone. Put `bun` on your PATH.");
}
