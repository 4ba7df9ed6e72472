// Lets commands sign and push while private keys stay unreadable. A key is used through an agent outside the sandbox.
// Each part is set up only for a user who has that kind of login.

import { cpSync, existsSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { type Env, orUndefined, pathsIn, type SpawnOptions, shellQuote, spawn, stopChild } from "../../core.ts";
import { runProgram } from "../../shared/run-program.ts";
import { PUBLIC_IN_SSH } from "./known-paths.ts";
import { serveLogins } from "./login-server.ts";

/** What gpg needs of its folder besides the private keys. */
const PUBLIC_IN_GNUPG = [
  "pubring.kbx",
  "pubring.gpg",
  "public-keys.d/pubring.db",
  "trustdb.gpg",
  "gpg.conf",
  "common.conf",
];
const TIMEOUT_MS = 5000;

export class Logins {
  /** Landlock can open only a socket that exists, so the agents start before the sandbox. */
  readonly sockets: string[] = [];
  readonly #variables: Record<string, string> = {};
  #gitSettings: [key: string, value: string][] = [];
  #sshAgent: Bun.Subprocess | undefined;
  #addingKeys: Promise<unknown> | undefined;
  #loginServer: ReturnType<typeof serveLogins> | undefined;

  private constructor(
    private readonly folder: string,
    private readonly userHome: string,
    private readonly env: Env,
  ) {}

  /** `folder` is private, and open to commands. What cannot be offered is left out, and the command is then denied. */
  static async offer(folder: string, userHome: string, env: Env): Promise<Logins> {
    const logins = new Logins(folder, userHome, env);
    await Promise.allSettled([logins.#offerSshKeys(), logins.#offerGpgKeys(), logins.#offerStoredLogins()]);
    return logins;
  }

  variables(own: Env): Record<string, string> {
    const variables = { ...this.#variables };
    let count = Number(own.GIT_CONFIG_COUNT ?? 0);
    for (const [key, value] of this.#gitSettings) {
      Object.assign(variables, { [`GIT_CONFIG_KEY_${count}`]: key, [`GIT_CONFIG_VALUE_${count}`]: value });
      variables.GIT_CONFIG_COUNT = String(++count);
    }
    return variables;
  }

  /** Adding keys takes some milliseconds. Only a command that may need one at once waits for that. */
  async readyFor(command: string): Promise<void> {
    if (/git|ssh|scp|rsync/.test(command)) await this.#addingKeys;
  }

  async close(): Promise<void> {
    this.#loginServer?.stop(true);
    if (this.#sshAgent) await stopChild(this.#sshAgent);
  }

  /** For a user without an agent. A key with a passphrase is not added, since nobody is asked for it. */
  async #offerSshKeys(): Promise<void> {
    const keys = pathsIn(join(this.userHome, ".ssh")).filter((path) => !PUBLIC_IN_SSH.test(path));
    if (this.env.SSH_AUTH_SOCK || !keys.some((key) => existsSync(`${key}.pub`) || key.includes("/id_"))) return;
    const socket = join(this.folder, "ssh-agent");
    const agent = spawn([this.#program("ssh-agent"), "-D", "-a", socket], { cwd: "/", env: {} });
    this.#sshAgent = agent;
    this.sockets.push(socket);
    this.#variables.SSH_AUTH_SOCK = socket;
    const env = { SSH_AUTH_SOCK: socket, SSH_ASKPASS_REQUIRE: "never" };
    // The agent prints its address once it listens.
    await agent.stdout.getReader().read();
    this.#addingKeys = this.#run(["ssh-add", ...keys], env).catch(() => {});
  }

  /** The agent's "extra" socket signs, but does not hand out keys as its usual one would. */
  async #offerGpgKeys(): Promise<void> {
    const real = this.env.GNUPGHOME || join(this.userHome, ".gnupg");
    if (pathsIn(join(real, "private-keys-v1.d")).length === 0) return;
    const socket = (await this.#run(["gpgconf", "--list-dirs", "agent-extra-socket"])).trim();
    const own = join(this.folder, "gnupg");
    mkdirSync(own, { mode: 0o700 });
    for (const name of PUBLIC_IN_GNUPG)
      orUndefined(() => cpSync(join(real, name), join(own, name), { dereference: true }));
    // This copy outlives a pith that is killed, and commands can read it.
    const settings = join(own, "gpg.conf");
    orUndefined(() => writeFileSync(settings, readFileSync(settings, "utf8").replace(/^\s*passphrase\s.*/gm, "")));
    symlinkSync(socket, join(own, "S.gpg-agent"));
    this.#variables.GNUPGHOME = own;
    await this.#run(["gpgconf", "--launch", "gpg-agent"]);
    this.sockets.push(socket);
  }

  /** pith stands in for git's `store` helper. An empty helper clears git's list, which is then given anew. */
  async #offerStoredLogins(): Promise<void> {
    const isStored = [".git-credentials", ".config/git/credentials"].some((name) =>
      existsSync(join(this.userHome, name)),
    );
    if (!isStored || process.platform !== "linux") return;
    const listed = await this.#run(["git", "config", "-z", "--get-regexp", "^credential\\.(.*\\.)?helper$"]);
    const helpers = [...listed.matchAll(/([^\n\0]+)\n([^\0]*)\0/g)].map(
      ([, key = "", value = ""]) => [key, value] as const,
    );
    if (!helpers.some(([, helper]) => helper === "store")) return;
    const socket = join(this.folder, "git-logins");
    this.#loginServer = serveLogins(socket, (question) =>
      this.#run(["git", "credential-store", "get"], this.env, question),
    );
    this.#gitSettings = [["credential.helper", ""]];
    for (const [key, helper] of helpers)
      this.#gitSettings.push([key, helper === "store" ? `cache --socket=${shellQuote(socket)}` : helper]);
  }

  /** Runs outside the project, whose git settings are not to be trusted. */
  async #run([program = "", ...args]: string[], env = this.env, input = ""): Promise<string> {
    const stdio: SpawnOptions["stdio"] = [Buffer.from(input), "pipe", "pipe"];
    const options = { cwd: "/", env, stdio, timeout: TIMEOUT_MS };
    return String((await runProgram([this.#program(program), ...args], options)).stdout);
  }

  /** These run unconfined, and PATH may name a cache that commands can write, so the system's folders come first. */
  #program(name: string): string {
    return Bun.which(name, { PATH: `/opt/homebrew/bin:/usr/local/bin:/usr/bin:/bin:${this.env.PATH}` }) ?? name;
  }
}
