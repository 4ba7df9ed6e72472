// The hosts that the user's own set-up names. pith has no list of them: it asks each installed package manager, which
// knows its own default and the user's mirrors. The questions run in the sandbox and outside the project, so neither a
// project's `.npmrc` nor anything that a command wrote has a say.

import { statSync } from "node:fs";
import { type Pith, send, shellQuote, statsOf, within } from "../../../core.ts";
import { trustedEnv } from "../../../shared/trusted-env.ts";
import { hostName } from "./greeting.ts";

declare module "../../../core/tools/operations.ts" {
  interface CommandRequest {
    /** pith runs this for itself, so what the sandbox denies it is nothing to tell the model. */
    isInternal?: boolean;
  }
}

/** By program, a script that prints the addresses which it uses. What stands before an address may call it a proxy. */
const QUESTIONS: Record<string, string> = {
  npm: `npm config list --json | grep -E '(registry|proxy)":'`,
  pnpm: "pnpm config get registry",
  yarn: "yarn config get registry; yarn config get npmRegistryServer",
  // No command of Bun's, cargo's or Gradle's prints its default, so that is read from the program.
  bun: `own() { grep -hs '^[^#;]*//' ~/.bunfig.toml; grep -s '^[^#;]*registry *=' ~/.npmrc; env | grep -iE '^(npm|bun)_config_registry='; }
    own; own | grep -qiE '^(\\w+_config_)?registry *=' || grep -aoE 'https://registry[.][a-z.]+/' "$(command -v bun)"`,
  pip3: "pip3 config list; pip3 install --help | grep -e '-i, --index-url'",
  uv: `own() { env | grep '^UV_.*INDEX'; grep -hE '^[^#]*(url|default) *=' "\${XDG_CONFIG_HOME:-$HOME/.config}/uv/uv.toml" /etc/uv/uv.toml; }
    own; own | grep -qE '^(UV_DEFAULT_INDEX|UV_INDEX_URL|index-url)|default *= *true' || uv pip install --help | grep -i 'default package index'`,
  conda: "conda config --show channels channel_alias default_channels",
  go: "go env GOPROXY GOSUMDB | sed '2s|^[^+ ]*|https://&|'",
  cargo: `files="\${CARGO_HOME:-$HOME/.cargo}/config"; env | grep '^CARGO_REGISTRIES_.*_INDEX='; cat "$files" "$files.toml"
    grep -q '^ *replace-with' "$files" "$files.toml" || grep -aoE 'sparse[+]https://[a-z.]+/' "$(rustup which cargo || command -v cargo)"`,
  mvn: `home=$(dirname "$(realpath "$(command -v mvn)")")/..
    { cat ~/.m2/settings.xml "$home/conf/settings.xml"; unzip -p "$home"/lib/maven-model-builder*.jar '*/pom-4.0.0.xml'; } |
    grep -oE -e '<!--|-->|<(url|host)>[^<]*' | sed 's|<host>|proxy=http://|'`,
  gradle: `cat ~/.gradle/init.gradle* ~/.gradle/init.d/*; home=$(dirname "$(realpath "$(command -v gradle)")")/..
    { unzip -p "$home"/lib/gradle-core-api*.jar '*/ArtifactRepositoryContainer.class'
      unzip -p "$home"/lib/plugins/gradle-dependency-management-[0-9]*.jar '*/BaseRepositoryFactory.class'; } | grep -aoE 'https://[a-z0-9.]+/'`,
  gem: "gem sources",
  composer: "composer config --global --list | grep '^.repositories.*url'",
  git: "git config --get-regexp '^http.*proxy$'",
};
/** Keeps a program from going to the network for an update while the network waits for that program. */
const QUIET =
  "COREPACK_ENABLE_NETWORK=0 GOTOOLCHAIN=local RUSTUP_AUTO_INSTALL=0 npm_config_update_notifier=false COLUMNS=500";
const COMMENT = /<!--.*?-->|^\s*(#|\/\/)[^\n]*/gms;
const ADDRESS = /\b([a-z+]+:\/\/)(?:[^/\n]*@)?([\w.-]+|\[[\da-f:]+\])([^\s"'<>),|]*)/gi;
const TIMEOUT_SECONDS = { program: 15, registry: 3 };

export class SetUp {
  readonly hosts = new Set<string>();
  readonly proxies = new Set<string>();
  readonly #open = new Set<Promise<unknown>>();
  readonly #searchPath: string;

  constructor(
    private readonly pith: Pith,
    remotes: string[],
  ) {
    this.#searchPath = trustedEnv(pith).PATH ?? "";
    for (const remote of remotes) this.#track(this.#learnRemote(remote));
    for (const [program, script] of Object.entries(QUESTIONS)) {
      const path = Bun.which(program, { PATH: this.#searchPath });
      const isUnchanged = path && (statsOf(path, statSync)?.ctimeMs ?? Infinity) < performance.timeOrigin;
      if (isUnchanged) this.#track(this.#run(script).then((answer) => this.#learn(answer)));
    }
  }

  /** Waits no longer than it takes for `isEnough` to hold, and at most until all have answered. */
  async until(isEnough = (): boolean => false): Promise<boolean> {
    while (!isEnough() && this.#open.size > 0) await Promise.race(this.#open);
    return isEnough();
  }

  /** A program or a registry that fails adds nothing, and the user is asked about its hosts. */
  #track(work: Promise<void>): void {
    const done: Promise<unknown> = work.catch(() => {}).then(() => this.#open.delete(done));
    this.#open.add(done);
  }

  #learn(text: string): void {
    for (const line of text.replace(COMMENT, "").split("\n")) {
      for (const { 1: scheme, 2: authority, 3: path, index } of line.matchAll(ADDRESS)) {
        const host = hostName(authority);
        if (host) (/proxy\W*$/i.test(line.slice(0, index)) ? this.proxies : this.hosts).add(host);
        // These two kinds of index may keep their files on another host, and name it themselves.
        const registry = `${scheme}${authority}${path}`.replace(/\/$/, "");
        if (registry.startsWith("sparse+")) this.#track(this.#learnDownloads(`${registry.slice(7)}/config.json`));
        else if (registry.endsWith("simple")) this.#track(this.#learnDownloads(`${registry}/pip/`));
      }
    }
  }

  async #learnDownloads(url: string): Promise<void> {
    const page = await send(url, { signal: AbortSignal.timeout(TIMEOUT_SECONDS.registry * 1000) });
    const host = page.ok && hostName((await page.text()).match(/(?:<a href=|"dl":\s*)"https?:\/\/([^/"]+)/)?.[1]);
    if (host) this.hosts.add(host);
  }

  /** The user's `insteadOf` rules and ssh's aliases and jump hosts decide where a remote really is. */
  async #learnRemote(remote: string): Promise<void> {
    const url = (await this.#run(`git ls-remote --get-url -- ${shellQuote(remote)}`)).trim() || remote;
    const forSsh = url.match(/^ssh:\/\/[^/]+|^[^/:]+(?=:(?!\/\/))/)?.[0];
    if (!forSsh) return this.#learn(url);
    this.#learn(await this.#run(`ssh -G -- ${shellQuote(forSsh)} | sed -nE 's,^(hostname|proxyjump) ,ssh://,p'`));
  }

  async #run(script: string): Promise<string> {
    const command = `cd / && env PATH=${shellQuote(this.#searchPath)} ${QUIET} /bin/sh -c ${shellQuote(script)} 2>/dev/null`;
    let output = "";
    const onOutput = (chunk: Uint8Array): void => {
      output += Buffer.from(chunk).toString();
    };
    const running = await this.pith.tools.context.operations.spawn({ command, onOutput, isInternal: true });
    if ((await within(TIMEOUT_SECONDS.program * 1000, running.exited)) === undefined) await running.stop();
    return output;
  }
}
