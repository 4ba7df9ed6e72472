// Keeps the policy in step with the settings, and runs each command in a confined shell or in an unconfined one.

import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, dirname, join } from "node:path";
import type { CommandRequest, Content, Hooks, Pith, RunningCommand } from "../../core.ts";
import { canonicalPath, effectsOf, isWithin, statsOf, textOf } from "../../core.ts";
import { prepareLogFolder } from "../../shared/shell/log-file.ts";
import { SupervisedShell } from "../../shared/shell/supervised-shell.ts";
import { SupervisorFailed, type SupervisorOptions } from "../../shared/shell/supervisor.ts";
import { denialNote, projectLimit } from "./describe.ts";
import { isWhollyWritable } from "./landlock.ts";
import { confine } from "./launch.ts";
import { accessTo, buildPolicy, createCaches, type Policy } from "./policy.ts";

const RENEWED = "[The sandbox was out of date. It is renewed, so first try again as before.]";

export class Sandbox {
  #policy: Policy;
  #builtFor = { settings: "", files: "" };
  #hasCaches = false;
  #isKnownToWork = false;
  #current: { confined?: SupervisedShell; unconfined?: SupervisedShell } = {};
  /** Also the shells that are no longer current, because they may still have jobs. */
  readonly #shells: SupervisedShell[] = [];
  #ownTemporaryFolder: string | undefined;

  constructor(private readonly pith: Pith) {
    this.#policy = this.#refresh();
  }

  spawn(request: CommandRequest): Promise<RunningCommand> {
    const policy = this.#policy;
    const env = { ...(request.env ?? this.pith.options.env) };
    // The system prompt sends the model to `pith guide`.
    if (basename(process.execPath) === "pith") env.PATH = `${env.PATH ?? "/usr/bin:/bin"}:${dirname(process.execPath)}`;
    if (request.unsandboxed || policy.mode === "off") {
      this.#current.unconfined ??= this.#newShell((launch) => confine(launch));
      return this.#current.unconfined.spawn({ ...request, env });
    }
    this.#current.confined ??= this.#newShell((launch, pipeFolder) => {
      const paths = new Map(policy.paths).set(canonicalPath(pipeFolder), "write");
      return confine({ ...launch, env: { ...launch.env, TMPDIR: this.#temporaryFolder() } }, { ...policy, paths });
    });
    return this.#current.confined.spawn({ ...request, env });
  }

  /** On a machine without a sandbox, this also turns each command into a request to run unsandboxed. */
  async raiseConcerns({ call, effects, concerns }: Hooks["tool_approval"]): Promise<void> {
    const policy = this.#refresh();
    if (policy.mode === "off") return;
    for (const about of ["write", "read"] as const) {
      for (const path of effects[`${about}s`] ?? []) {
        const why = whyDenied(policy, about, path);
        if (why) concerns.push({ about, path, why });
      }
    }
    if (effects.command === undefined) return;
    const missing = effects.unsandboxed ? undefined : await this.#whyNoSandbox();
    if (missing) {
      call.arguments.unsandboxed = effects.unsandboxed = true;
      const wayOut = "To run commands unconfined, start pith with --sandbox off.";
      concerns.push({ about: "command", why: `There is no sandbox here: ${missing}.`, wayOut });
    }
    if (effects.unsandboxed) concerns.push({ about: "command", why: "It would run outside the sandbox." });
  }

  explainDenial({ toolName: name, input, content, isError }: Hooks["tool_result"]): { content: Content[] } | undefined {
    const policy = this.#policy;
    const { command, unsandboxed } = effectsOf(this.pith.agent.state.tools, { name, arguments: input });
    if (policy.mode === "off" || command === undefined || unsandboxed) return undefined;
    const note = denialNote(policy, textOf(content), isError === true);
    if (!note) return undefined;
    const text = this.#refresh(true) === policy ? note : `${note}\n${RENEWED}`;
    return { content: [...content, { type: "text", text }] };
  }

  /** In a folder that holds something protected, Landlock's grants are for single files, and a write makes a new file. */
  afterWrite(path: string): void {
    const { mode, project } = this.#policy;
    if (mode === "off" || (isWithin(path, project) && isWhollyWritable(this.#policy, project))) return;
    this.#builtFor.files = "";
    this.#refresh();
  }

  async close(): Promise<void> {
    const hasKeptJob = this.#shells.some((shell) => shell.hasKeptJob);
    await Promise.all(this.#shells.map((shell) => shell.close()));
    if (this.#ownTemporaryFolder && !hasKeptJob) rmSync(this.#ownTemporaryFolder, { recursive: true, force: true });
  }

  /**
   * Landlock's grants are for the files that exist at the start, so a new `~/.gitconfig` or `~/.aws` needs new ones.
   * By default the new grants wait while jobs run, because commands in a new sandbox could not signal them.
   */
  #refresh(followFiles = this.#shells.every((shell) => shell.isIdle)): Policy {
    const { place, options, tools } = this.pith;
    const { sandbox: mode, writablePaths, shellPath } = this.pith.settings;
    const settings = JSON.stringify([mode, writablePaths, shellPath]);
    const files = ["", ".config/", ".ssh/"].map((name) => statsOf(`${place.userHome}/${name}`)?.mtimeMs).join();
    if (this.#builtFor.settings === settings && (this.#builtFor.files === files || !followFiles)) return this.#policy;
    this.#builtFor = { settings, files };
    this.#current = {};
    this.#isKnownToWork = false;
    for (const shell of this.#shells) if (shell.isIdle) void shell.close();
    this.#policy = buildPolicy({ ...place, env: options.env, mode, writablePaths, logFolder: tools.context.logFolder });
    const limit = projectLimit(this.#policy);
    if (limit) this.pith.ui.warnOnce(limit);
    return this.#policy;
  }

  /** Runs an empty command, which is the only sure way to learn whether there is a sandbox. Gives the reason if not. */
  async #whyNoSandbox(): Promise<string | undefined> {
    if (!this.#hasCaches) {
      createCaches(this.pith.place.userHome, this.pith.options.env.PATH ?? "");
      this.#hasCaches = true;
      this.#refresh();
    }
    if (this.#isKnownToWork) return undefined;
    try {
      await (await this.pith.tools.context.operations.spawn({ command: "", onOutput() {} })).exited;
      this.#isKnownToWork = true;
    } catch (error) {
      // Any other error, such as a shell that is missing, will come again from the command itself.
      if (error instanceof SupervisorFailed) return error.message;
    }
  }

  #newShell(launcher: SupervisorOptions["launcher"]): SupervisedShell {
    const { logFolder } = this.pith.tools.context;
    const folder = prepareLogFolder(logFolder) ? logFolder : tmpdir();
    const shell = new SupervisedShell({ ...this.pith.tools.shellOptions(), folder, launcher });
    this.#shells.push(shell);
    return shell;
  }

  /** When the usual temporary folder holds something protected, such as PITH_HOME, commands get a folder of their own. */
  #temporaryFolder(): string {
    const policy = this.#policy;
    const usual = canonicalPath(this.pith.options.env.TMPDIR || "/tmp");
    if (isWhollyWritable(policy, usual) || !statsOf(usual)) return usual;
    this.#ownTemporaryFolder ??= mkdtempSync(join(accessTo(policy, usual) === "write" ? usual : "/var/tmp", "pith-"));
    return this.#ownTemporaryFolder;
  }
}

function whyDenied(policy: Policy, about: "read" | "write", path: string): string | undefined {
  const access = accessTo(policy, path);
  if (access === "none") return "It may hold credentials or pith's own records.";
  // The file tools run inside pith, which the kernel does not keep from itself or from other processes.
  if (/^\/proc\/\d+\//.test(path)) return "It shows the inside of a running process.";
  if (about === "write" && access !== "write") return `The sandbox (${policy.mode}) does not allow writing there.`;
}
