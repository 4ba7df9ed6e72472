// Learns secrets from where they are kept, so that they are also masked where nothing gives them away: `echo $TOKEN`.

import { readdirSync, statSync } from "node:fs";
import { basename, join, resolve } from "node:path";
import {
  type Env,
  expandHome,
  isWithin,
  orUndefined,
  type Place,
  pathsIn,
  projectFolders,
  readText,
  statsOf,
} from "../../core.ts";
import { TEMPLATE } from "../../shared/secrets.ts";
import { toBytes } from "./masker.ts";
import { isPublicName, isSecret, looksRandom } from "./named-values.ts";
import { findShapes } from "./shapes.ts";
import { isDistinct, type KnownValues } from "./values.ts";

const IN_USER_HOME = Object.values({
  shells: [".env", ".profile", ".bashrc", ".bash_profile", ".zshrc", ".zshenv", ".zprofile"],
  fish: [".config/fish/config.fish"],
  javascript: [".npmrc", ".yarnrc", ".yarnrc.yml", ".bunfig.toml"],
  python: [".pypirc", ".config/pip/pip.conf", ".cache/huggingface/token"],
  otherPackages: [".cargo/credentials.toml", ".m2/settings.xml", ".gradle/gradle.properties", ".gem/credentials"],
  git: [".netrc", ".git-credentials", ".gitconfig", ".config/gh/hosts.yml"],
  services: [".docker/config.json", ".aws/credentials", ".kube/config", ".vault-token", ".pgpass", ".my.cnf"],
}).flat();
/** The names of such files anywhere else. */
const SECRET_FILE =
  /^\.env(rc|\..+)?$|\.(env|pem|key|tfvars)$|^id_[a-z\d]+$|^\.(npmrc|netrc|pgpass|dev\.vars)$|^\.?mcp\.json$|(^|[._-])(secrets?|credentials?|token|password|api.?key)(\.(json|ya?ml|toml|ini|txt|properties))?$/i;
/** In these, a random value is a secret under almost any name. */
const ALL_SECRET_FILE = /^\.env|\.env$|^auth\.json$/;
/** A line that sets a name, with the value in double quotes, in single quotes, or bare up to a comment. */
const SETTING =
  /^[ \t]*(?:export[ \t]+)?"?([\w.-]+)"?[ \t]*[=:][ \t]*(?:"((?:\\.|[^"\\\n])*)"|'([^'\n]*)'|(\S+(?:[ \t]+[^\s#]\S*)*))/gm;
/** A `.env` file may also have a value in backticks, or in quotes that run over several lines. */
const QUOTED_VARIABLE = /^[ \t]*(?:export[ \t]+)?([\w.-]+)[ \t]*=[ \t]*(["'`])((?:\\.|(?!\2)[^\\])*)\2/gms;
/** People also write passwords into URLs with a `/` that they should have escaped. After a port it is no such case. */
const URL_PASSWORD = /(?<=:\/\/[^:/]*:)(?!\d+\/)[^@/]*\/[^@]*(?=@)/;
const MAX_FILE_BYTES = 256 * 1024;
const MAX_PATHS_IN_COMMAND = 200;
const MAX_FOLDERS = 300;
const NOT_THE_PROJECTS_OWN = /^\.|^(node_modules|vendor|venv|target|dist|build)$/;

export class Places {
  /** By path, the version that was read. */
  readonly #read = new Map<string, string>();
  /** Also those that are too plain to be masked by value. */
  readonly #values = new Set<string>();

  constructor(
    private readonly known: KnownValues,
    private readonly place: Place,
  ) {}

  /** Whether these bytes are a secret from one of the places, a part of one, or more than one. */
  holds(bytes: string): boolean {
    return this.#values.values().some((value) => value.includes(bytes) || (isDistinct(value) && bytes.includes(value)));
  }

  learnValue(text: string): void {
    for (const form of text ? spellingsOf(text) : []) {
      this.#values.add(toBytes(form));
      this.known.add(toBytes(form));
    }
  }

  learnVariables(variables: Env): void {
    for (const [name, value = ""] of Object.entries(variables)) {
      const bare = value.trim().replace(/^(Bearer|Basic|token) /i, "");
      if (!bare.includes("\n") && isSecret(name, bare)) this.learnValue(bare);
    }
    this.#learnText(Object.values(variables).join("\n"), false);
  }

  learnUsualFiles(): void {
    const { userHome, home } = this.place;
    for (const name of IN_USER_HOME) this.#learnFile(join(userHome, name));
    for (const name of ["auth.json", "mcp.json"]) this.#learnFile(join(home, name));
    for (const folder of projectFolders(this.place))
      this.learnIfSecret([...pathsIn(folder), join(folder, ".pith/mcp.json")]);
  }

  /** For `grep -r` in a repository of many packages. The nearest folders come first. */
  learnEnvFilesBelow(): void {
    const folders = [this.place.root];
    for (const folder of folders.values().take(MAX_FOLDERS)) {
      for (const entry of orUndefined(() => readdirSync(folder, { withFileTypes: true })) ?? []) {
        if (entry.name.startsWith(".env")) this.learnIfSecret([join(folder, entry.name)]);
        else if (entry.isDirectory() && !NOT_THE_PROJECTS_OWN.test(entry.name)) folders.push(join(folder, entry.name));
      }
    }
  }

  /** `cd ../web && cut -d= -f2 .env` prints values with no name, so the file is read before the command runs. */
  learnFilesNamedIn(command: string): void {
    const words = command.split(/[\s"'<>|;&()=]+/, MAX_PATHS_IN_COMMAND);
    const folders = words.filter((_, index) => words[index - 1] === "cd");
    this.learnIfSecret([...words, ...folders.flatMap((folder) => words.map((word) => join(folder, word)))]);
  }

  learnIfSecret(paths: string[]): void {
    const { cwd, userHome } = this.place;
    for (const path of paths.filter(isSecretFile)) this.#learnFile(resolve(cwd, expandHome(path, userHome)));
  }

  /** A file of the project's that is not meant for secrets. */
  isSource(path: string): boolean {
    return isWithin(path, this.place.root) && !isSecretFile(path) && !this.#read.has(path);
  }

  #learnFile(path: string): void {
    const stats = statsOf(path, statSync);
    const version = `${stats?.size} ${stats?.ctimeMs}`;
    if (!stats?.isFile() || stats.size > MAX_FILE_BYTES || this.#read.get(path) === version) return;
    this.#read.set(path, version);
    const text = orUndefined(() => readText(path, { lenient: true }))?.trim() ?? "";
    this.#learnText(text, true);
    const others = [
      ...settingsIn(text, ALL_SECRET_FILE.test(basename(path))),
      // A file that is one token, and the last column of PostgreSQL's password file.
      ...(text.match(/^[^\s=:"{]+=*$/) ?? []),
      ...((path.endsWith(".pgpass") && text.match(/(?<=^([^:\n]*:){4}).+/gm)) || []),
    ];
    for (const value of others) this.learnValue(value);
  }

  #learnText(text: string, isOfSecretFile: boolean): void {
    for (const span of findShapes(text, isOfSecretFile)) this.learnValue(text.slice(...span));
  }
}

/** A password with symbols in it is also printed as JSON, a shell's quotes, `printf %q` and a URL spell it. */
function spellingsOf(value: string): Set<string> {
  const inJson = JSON.stringify(value).slice(1, -1);
  const inShell = [/["$`\\]/g, /[^\w%+./:=@-]/gu].map((special) => value.replace(special, "\\$&"));
  return new Set([value, inJson, ...inShell, encodeURIComponent(value.toWellFormed())]);
}

function isSecretFile(path: string): boolean {
  return SECRET_FILE.test(basename(path)) && !TEMPLATE.test(path);
}

/** In source code a value ends at the first quote, bracket or space. In these files a password may hold any of them. */
function* settingsIn(text: string, isAllSecret: boolean): Generator<string> {
  for (const [, name = "", doubleQuoted, singleQuoted, bare] of text.matchAll(SETTING)) {
    // In a shell's profile, what follows a space is a command.
    const value = doubleQuoted ?? singleQuoted ?? (isAllSecret ? bare : bare?.split(" ")[0]) ?? "";
    const isRandom = isAllSecret && value.length >= 20 && looksRandom(value) && !isPublicName(name);
    if (isRandom || isSecret(name, value)) yield* [value, value.replace(/\\(["\\$])/g, "$1")];
    yield* value.match(URL_PASSWORD)?.filter((password) => isSecret("password", password)) ?? [];
    // Some readers of `.env` start a comment at any `#`, so their programs get only what is before it.
    const [beforeComment = ""] = bare?.split("#") ?? [];
    if (isAllSecret && bare?.includes("#") && isSecret(name, beforeComment)) yield beforeComment.trim();
  }
  for (const [, name = "", , value = ""] of isAllSecret ? text.matchAll(QUOTED_VARIABLE) : []) {
    // A private key is found by its shape, and its first and last lines are no secret.
    if (isSecret(name, value) && !value.includes("-----BEGIN")) yield* value.split("\n").map((line) => line.trim());
  }
}
