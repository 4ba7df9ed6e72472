// Keeps the policy in step with the settings, and gives each command a shell that is confined by it, or one that is not.

import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, dirname, join } from "node:path";
import { messageOf } from "../../../io/errors.ts";
import { canonicalPath, expandHome } from "../../../io/paths.ts";
import { isWhollyWritable, statsOf } from "../../../safety/sandbox/landlock.ts";
import { confine } from "../../../safety/sandbox/launch.ts";
import { accessTo, buildPolicy, createCaches, type Policy, type Surroundings } from "../../../safety/sandbox/policy.ts";
import { withoutKeys } from "../../../safety/secrets.ts";
import type { CommandRequest, RunningCommand } from "../../../tools/operations.ts";
import { LocalShell } from "../../../tools/shell/local-shell.ts";
import { prepareLogFolder } from "../../../tools/shell/log-file.ts";
import type { Launch } from "../../../tools/shell/supervisor.ts";
import type { Core } from "../../core.ts";
import type { Workbench } from "./workbench.ts";

export class Shells {
  #core: Core;
  #bench: Workbench;
  #policy: { settings: string; policy: Policy } | undefined;
  #confined: { policy: Policy; shell: LocalShell; credentialFolders: string[]; seen: string } | undefined;
  #free: { policy: Policy; shell: LocalShell } | undefined;
  /** A shell that was replaced may still have jobs. */
  #all: LocalShell[] = [];
  #ownTemporaryFolder: string | undefined;
  #whyNoSandbox: string | undefined;

  constructor(core: Core, bench: Workbench) {
    this.#core = core;
    this.#bench = bench;
  }

  get policy(): Policy {
    const { sandbox, writablePaths, shellPath } = this.#core.settings;
    const settings = JSON.stringify([sandbox, writablePaths, shellPath]);
    if (this.#policy?.settings !== settings) this.#policy = { settings, policy: buildPolicy(this.#surroundings()) };
    return this.#policy.policy;
  }

  get isIdle(): boolean {
    return this.#all.every((shell) => shell.isIdle);
  }

  /** Starts the sandbox, which is the only sure way to learn whether there is one. Gives the reason if not. */
  async whyNoSandbox(): Promise<string | undefined> {
    try {
      if (this.#whyNoSandbox === undefined) await this.#confinedShell().start();
    } catch (error) {
      this.#whyNoSandbox = messageOf(error) || "its launcher failed";
    }
    return this.#whyNoSandbox;
  }

  spawn(request: CommandRequest): Promise<RunningCommand> {
    const isFree = request.unsandboxed || this.policy.mode === "off";
    return (isFree ? this.#freeShell() : this.#confinedShell()).spawn(request);
  }

  async close(): Promise<void> {
    const isKept = this.#bench.context.jobs.list().some((job) => job.kept);
    await Promise.all(this.#all.map((shell) => shell.close()));
    if (this.#ownTemporaryFolder && !isKept) rmSync(this.#ownTemporaryFolder, { recursive: true, force: true });
  }

  #freeShell(): LocalShell {
    const { policy } = this;
    if (this.#free?.policy !== policy) this.#free = { policy, shell: this.#newShell({}, (launch) => confine(launch)) };
    return this.#free.shell;
  }

  /** Landlock's grants are for the files that exist at the start, so a new `~/.gitconfig` or `~/.aws` needs new ones. */
  #confinedShell(): LocalShell {
    const current = this.#confined;
    if (current?.policy === this.policy) {
      // Jobs stay in the old sandbox, where later commands could not signal them.
      if (!current.shell.isIdle || lastChanges(current.credentialFolders) === current.seen) return current.shell;
    }
    if (current?.shell.isIdle) void current.shell.close();
    const { userHome } = this.#bench;
    createCaches(userHome, this.#core.options.env.PATH ?? "");
    const policy = buildPolicy(this.#surroundings());
    const shell = this.#newShell({ TMPDIR: this.#temporaryFolder(policy) }, (launch, pipeFolder) => {
      const paths = new Map(buildPolicy(this.#surroundings()).paths).set(canonicalPath(pipeFolder), "write");
      return confine(launch, { ...policy, paths });
    });
    const realHome = canonicalPath(userHome);
    const credentialFolders = [realHome, join(realHome, ".config"), join(realHome, ".ssh")];
    this.#confined = { policy: this.policy, shell, credentialFolders, seen: lastChanges(credentialFolders) };
    return shell;
  }

  #newShell(extra: Record<string, string>, launcher: (launch: Launch, pipeFolder: string) => Launch): LocalShell {
    const { options, settings, models } = this.#core;
    const env = { ...withoutKeys(options.env, models.keyVariables(), models.secrets()), ...extra };
    // The system prompt sends the model to `pith guide`.
    if (basename(process.execPath) === "pith") env.PATH = `${env.PATH ?? "/usr/bin:/bin"}:${dirname(process.execPath)}`;
    const { logFolder } = this.#bench.context;
    const shell = new LocalShell({
      cwd: options.cwd,
      shellPath: settings.shellPath && expandHome(settings.shellPath, this.#bench.userHome),
      env,
      folder: prepareLogFolder(logFolder) ? logFolder : tmpdir(),
      launcher,
    });
    this.#all.push(shell);
    return shell;
  }

  /** When the usual folder holds something protected, such as PITH_HOME, commands get one of their own inside it. */
  #temporaryFolder(policy: Policy): string {
    const usual = canonicalPath(this.#core.options.env.TMPDIR || "/tmp");
    if (isWhollyWritable(policy, usual) || !statsOf(usual)) return usual;
    this.#ownTemporaryFolder ??= mkdtempSync(join(accessTo(policy, usual) === "write" ? usual : "/var/tmp", "pith-"));
    return this.#ownTemporaryFolder;
  }

  #surroundings(): Surroundings {
    const { options, settings } = this.#core;
    const { userHome, context } = this.#bench;
    const { sandbox: mode, writablePaths } = settings;
    return { ...options, mode, writablePaths, userHome, logFolder: context.logFolder };
  }
}

function lastChanges(folders: string[]): string {
  return folders.map((folder) => statsOf(folder)?.mtimeMs).join();
}
