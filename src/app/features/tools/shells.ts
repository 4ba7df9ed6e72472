// Keeps the policy in step with the settings, and gives each command a shell that is confined by it, or one that is not.

import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, dirname, join } from "node:path";
import { messageOf } from "../../../io/errors.ts";
import { canonicalPath, expandHome, isWithin } from "../../../io/paths.ts";
import { statsOf } from "../../../io/stats.ts";
import { isWhollyWritable } from "../../../safety/sandbox/landlock.ts";
import { confine } from "../../../safety/sandbox/launch.ts";
import { accessTo, buildPolicy, createCaches, type Policy } from "../../../safety/sandbox/policy.ts";
import { withoutKeys } from "../../../safety/secrets.ts";
import type { CommandRequest, RunningCommand } from "../../../tools/operations.ts";
import { LocalShell } from "../../../tools/shell/local-shell.ts";
import { prepareLogFolder } from "../../../tools/shell/log-file.ts";
import type { Launch } from "../../../tools/shell/supervisor.ts";
import type { Core } from "../../core.ts";
import type { Workbench } from "./workbench.ts";

export class Shells {
  policy: Policy;
  #core: Core;
  #bench: Workbench;
  #builtFor = { settings: "", files: "" };
  #hasCaches = false;
  #current: { confined?: LocalShell; free?: LocalShell } = {};
  /** A shell that was replaced may still have jobs. */
  #all: LocalShell[] = [];
  #ownTemporaryFolder: string | undefined;

  constructor(core: Core, bench: Workbench) {
    this.#core = core;
    this.#bench = bench;
    this.policy = this.refresh();
  }

  get isIdle(): boolean {
    return this.#all.every((shell) => shell.isIdle);
  }

  /**
   * Landlock's grants are for the files that exist at the start, so a new `~/.gitconfig` or `~/.aws` needs new ones.
   * By default that waits while jobs run, because commands in a new sandbox could not signal them.
   */
  refresh(followFiles = this.isIdle): Policy {
    const { sandbox: mode, writablePaths, shellPath } = this.#core.settings;
    const { userHome, context } = this.#bench;
    const settings = JSON.stringify([mode, writablePaths, shellPath]);
    const files = ["", ".config/", ".ssh/"].map((name) => statsOf(`${userHome}/${name}`)?.mtimeMs).join();
    if (this.#builtFor.settings === settings && (this.#builtFor.files === files || !followFiles)) return this.policy;
    this.#builtFor = { settings, files };
    this.#current = {};
    for (const shell of this.#all) if (shell.isIdle) void shell.close();
    this.policy = buildPolicy({ ...this.#core.options, mode, writablePaths, userHome, logFolder: context.logFolder });
    return this.policy;
  }

  /** A folder that holds something protected is opened file by file, and what the tools write is a new file. */
  afterWrite(path: string): void {
    const { mode, project } = this.policy;
    if (mode === "off" || (isWithin(path, project) && isWhollyWritable(this.policy, project))) return;
    this.#builtFor.files = "";
    this.refresh();
  }

  /** Starts the sandbox, which is the only sure way to learn whether there is one. Gives the reason if not. */
  async whyNoSandbox(): Promise<string | undefined> {
    if (!this.#hasCaches) {
      createCaches(this.#bench.userHome, this.#core.options.env.PATH ?? "");
      this.#hasCaches = true;
      this.refresh();
    }
    try {
      await this.#confinedShell().start().ready;
    } catch (error) {
      return messageOf(error) || "its launcher failed";
    }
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
    this.#current.free ??= this.#newShell({}, (launch) => confine(launch));
    return this.#current.free;
  }

  #confinedShell(): LocalShell {
    const { policy } = this;
    this.#current.confined ??= this.#newShell({ TMPDIR: this.#temporaryFolder() }, (launch, pipeFolder) =>
      confine(launch, { ...policy, paths: new Map(policy.paths).set(canonicalPath(pipeFolder), "write") }),
    );
    return this.#current.confined;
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
  #temporaryFolder(): string {
    const { policy } = this;
    const usual = canonicalPath(this.#core.options.env.TMPDIR || "/tmp");
    if (isWhollyWritable(policy, usual) || !statsOf(usual)) return usual;
    this.#ownTemporaryFolder ??= mkdtempSync(join(accessTo(policy, usual) === "write" ? usual : "/var/tmp", "pith-"));
    return this.#ownTemporaryFolder;
  }
}
