// Keeps the policy in step with the settings, and runs each command in a confined shell or in an unconfined one.

import { rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, dirname } from "node:path";
import type { CommandRequest, Concern, Env, Hooks, Pith, RunningCommand } from "../../core.ts";
import { effectsOf, isWithin, statsOf, textOf } from "../../core.ts";
import type {} from "../../shared/approval.ts";
import { pathGlobs, patternsFor } from "../../shared/rules.ts";
import { prepareLogFolder } from "../../shared/shell/log-file.ts";
import { SupervisedShell } from "../../shared/shell/supervised-shell.ts";
import { SupervisorFailed } from "../../shared/shell/supervisor.ts";
import { trustedEnv } from "../../shared/trusted-env.ts";
import type { Observer } from "../../shared/watching.ts";
import { type ConfinedOptions, ConfinedShell } from "./confined-shell.ts";
import { Denials, limitsOf } from "./describe.ts";
import { makeOwnFolder, toolVariables } from "./environment.ts";
import type { Gate } from "./gate.ts";
import { isWhollyWritable } from "./landlock.ts";
import { throughEntry } from "./launch.ts";
import { Logins } from "./logins.ts";
import { accessTo, buildPolicy, createCaches, type Policy } from "./policy.ts";

/** What changes while pith runs, besides the settings. */
export interface SandboxState {
  addedFolders: string[];
  isPlanning: boolean;
}

interface Prepared {
  /** A temporary folder of pith's own. */
  folder: string;
  logins: Logins;
  observers: Observer[];
}

const OUTSIDE = "It would run outside the sandbox.";
const RENEWED = "[The sandbox was out of date. It is renewed, so first try again as before.]";

export class Sandbox {
  #built: Policy | undefined;
  #builtFor = { settings: "", files: "" };
  #isKnownToWork = false;
  #current: { confined?: ConfinedShell; unconfined?: SupervisedShell } = {};
  /** Also the shells that are no longer current, because they may still have jobs. */
  readonly #shells: (ConfinedShell | SupervisedShell)[] = [];
  /** Made for the first confined command. */
  #prepared: Promise<Prepared> | undefined;
  #whyUnwatched: string | undefined;
  readonly #denials = new Denials();

  constructor(
    private readonly pith: Pith,
    private readonly state: SandboxState,
    private readonly gate: () => Promise<Gate>,
  ) {
    this.#whyUnwatched = whyNoWatcher(pith.options.env);
  }

  get #policy(): Policy {
    return this.#built ?? this.#refresh();
  }

  async spawn(request: CommandRequest): Promise<RunningCommand> {
    const env = { ...(request.env ?? this.pith.options.env) };
    // The system prompt sends the model to `pith guide`.
    if (basename(process.execPath) === "pith") env.PATH = `${env.PATH ?? "/usr/bin:/bin"}:${dirname(process.execPath)}`;
    if (request.unsandboxed || this.#policy.mode === "off") {
      const launcher = (launch: Parameters<typeof throughEntry>[0]) => throughEntry(launch);
      this.#current.unconfined ??= this.#track(new SupervisedShell({ ...this.#shellOptions(), launcher }));
      return this.#current.unconfined.spawn({ ...request, env });
    }
    const prepared = await this.#prepare();
    await prepared.logins.readyFor(request.command);
    this.#current.confined ??= this.#track(this.#newConfinedShell(prepared));
    const shell = this.#current.confined;
    const running = await shell.spawn({ ...request, env }).finally(() => {
      this.#whyUnwatched = shell.whyUnwatched;
    });
    if (request.isInternal) this.#denials.ignore(running.pid);
    return running;
  }

  /** On a machine without a sandbox, this also turns each command into a request to run unsandboxed. */
  async raiseConcerns({ call, effects, concerns }: Hooks["tool_approval"]): Promise<void> {
    // This makes caches, so it comes before the policy that opens them.
    const isConfined = effects.command !== undefined && !effects.unsandboxed && this.pith.settings.sandbox !== "off";
    if (isConfined) await this.#prepare();
    const policy = this.#refresh();
    if (policy.mode === "off") return;
    for (const about of ["write", "read"] as const) {
      for (const path of effects[`${about}s`] ?? []) {
        const concern = concernAbout(policy, about, path);
        if (concern) concerns.push({ about, path, ...concern });
      }
    }
    if (effects.command === undefined) return;
    const missing = effects.unsandboxed ? undefined : await this.#whyNoSandbox();
    if (missing) {
      call.arguments.unsandboxed = effects.unsandboxed = true;
      const wayOut = "To run commands unconfined, start pith with --sandbox off.";
      concerns.push({ about: "command", why: `There is no sandbox here: ${missing}.`, wayOut, isOutside: true });
    }
    if (effects.unsandboxed) concerns.push({ about: "command", why: OUTSIDE, isOutside: true });
  }

  async watchStatus({ pending }: Hooks["watch_status"]): Promise<Omit<Hooks["watch_status"], "pending">> {
    // The policy was refreshed when the call was judged.
    const { mode, folders } = pending ? this.#policy : this.#refresh();
    const tool = pending && this.pith.registered.tools.entries.findLast(({ name }) => name === pending.call.name);
    // A tool that an extension brings may start its commands in any way.
    const isOwnCommand = !pending || (pending.effects.command !== undefined && tool?.tier === "early");
    let whyNot: string | undefined;
    if (mode === "off") whyNot = "the sandbox is off";
    else if (!isOwnCommand) whyNot = "it is no command of pith's";
    else if (pending?.effects.unsandboxed) whyNot = "it runs outside the sandbox";
    else whyNot = (await this.#whyNoSandbox()) ?? this.#whyUnwatched;
    return { folders, isWatched: !whyNot, whyNot };
  }

  explainDenial(event: Hooks["tool_result"]): Partial<Hooks["tool_result"]> | undefined {
    const { toolName: name, input, content, details, isError } = event;
    const shell = this.#current.confined;
    const { command, unsandboxed } = effectsOf(this.pith.agent.state.tools, { name, arguments: input });
    if (!shell || command === undefined || unsandboxed) return undefined;
    const output = textOf(content);
    const outcome = { command, output, hasFailed: isError === true, isWatched: !shell.whyUnwatched };
    const notes = [this.#denials.explain(this.pith, shell.policy, outcome)];
    // Landlock does not tell when it denies a file or a socket that is newer than the sandbox. Only the error does.
    const [policy, mayBeStale] = [this.#policy, /permission denied|EACCES/i.test(output)];
    if (mayBeStale && shell.missesSocket) this.#builtFor.files = "";
    if (mayBeStale && this.#refresh(true) !== policy) notes.push(RENEWED);
    const text = notes.filter(Boolean).join("\n");
    if (!text) return undefined;
    return { content: [...content, { type: "text", text }], details: { shown: output, ...(details as object) } };
  }

  /** What was denied since the last command ended, and so to a job. */
  explainJobDenial(): string | undefined {
    const outcome = { command: "", output: "", hasFailed: false, isWatched: true };
    return this.#denials.explain(this.pith, this.#policy, outcome);
  }

  /** In a folder that holds something protected, Landlock's grants are for single files, and a write makes a new file. */
  afterWrite(path: string): void {
    const policy = this.#current.confined?.policy ?? this.#policy;
    const folder = policy.folders.find((one) => isWithin(path, one));
    if (policy.mode === "off" || (folder && isWhollyWritable(policy, folder))) return;
    this.#builtFor.files = "";
    this.#refresh();
  }

  /** For after a change of the `state`. */
  async renew(): Promise<{ isEnforced: boolean }> {
    this.#refresh();
    return { isEnforced: !(await this.#whyNoSandbox()) };
  }

  /** Runs an empty command, which is the only sure way to learn whether there is a sandbox. Gives the reason if not. */
  async #whyNoSandbox(): Promise<string | undefined> {
    if (this.#isKnownToWork) return undefined;
    try {
      await (await this.pith.tools.context.operations.spawn({ command: "", onOutput() {} })).exited;
      this.#isKnownToWork = true;
    } catch (error) {
      // Any other error, such as a shell that is missing, will come again from the command itself.
      if (error instanceof SupervisorFailed) return error.message;
    }
  }

  async close(): Promise<void> {
    const hasKeptJob = this.#shells.some((shell) => shell.hasKeptJob);
    await Promise.all(this.#shells.map((shell) => shell.close()));
    const prepared = await this.#prepared;
    await prepared?.logins.close();
    if (prepared && !hasKeptJob) rmSync(prepared.folder, { recursive: true, force: true });
  }

  #prepare(): Promise<Prepared> {
    this.#prepared ??= Promise.try(async () => {
      const { place, options } = this.pith;
      createCaches(place.userHome, options.env);
      this.#builtFor.settings = "";
      const folder = makeOwnFolder(this.#refresh(), options.env);
      const logins = await Logins.offer(folder, place.userHome, trustedEnv(this.pith));
      const { observers } = await this.pith.fire("watch_start", { observers: [] });
      return { folder, logins, observers };
    });
    return this.#prepared;
  }

  #newConfinedShell({ folder, logins, observers }: Prepared): ConfinedShell {
    const paths = new Map(this.#policy.paths).set(folder, "write");
    return new ConfinedShell({
      shell: this.#shellOptions(),
      policy: { ...this.#policy, paths, sockets: [...this.#policy.sockets, folder, ...logins.sockets] },
      env: (own, policy) => ({ ...toolVariables(own, policy, folder, this.pith.place), ...logins.variables(own) }),
      whyUnwatched: this.#whyUnwatched,
      observers,
      gate: this.gate,
      onDenial: (denial, command) => this.#denials.add(denial, command),
      warn: (text) => this.pith.ui.warnOnce(text),
    });
  }

  /**
   * Landlock's grants are for the files that exist at the start, so a new `~/.gitconfig` or `~/.aws` needs new ones.
   * By default the new grants wait while jobs run, because commands in a new sandbox could not signal them.
   */
  #refresh(followFiles = this.#shells.every((shell) => shell.isIdle)): Policy {
    const { place, options, tools } = this.pith;
    const { sandbox: mode, writablePaths, shellPath, permissions } = this.pith.settings;
    const settings = JSON.stringify([mode, writablePaths, shellPath, permissions, this.state]);
    const files = ["", ".config/", ".ssh/"].map((name) => statsOf(`${place.userHome}/${name}`)?.mtimeMs).join();
    if (this.#builtFor.settings === settings && (this.#builtFor.files === files || !followFiles)) return this.#policy;
    this.#builtFor = { settings, files };
    this.#current = {};
    this.#isKnownToWork = false;
    for (const shell of this.#shells) if (shell.isIdle) void shell.close();
    const deniedReads = patternsFor(this.pith, "deny", "read").flatMap((pattern) => pathGlobs(pattern, place));
    const given = { env: options.env, logFolder: tools.context.logFolder, mode, writablePaths, deniedReads };
    this.#built = buildPolicy({ ...place, ...this.state, ...given });
    for (const limit of limitsOf(this.#policy)) this.pith.ui.warnOnce(limit);
    return this.#policy;
  }

  #shellOptions(): ConfinedOptions["shell"] {
    const { logFolder } = this.pith.tools.context;
    return { ...this.pith.tools.shellOptions(), folder: prepareLogFolder(logFolder) ? logFolder : tmpdir() };
  }

  #track<Shell extends ConfinedShell | SupervisedShell>(shell: Shell): Shell {
    this.#shells.push(shell);
    return shell;
  }
}

/** Why the watcher need not even be tried. */
export function whyNoWatcher(env: Env): string | undefined {
  if (process.platform !== "linux") return "only Linux has one";
  return env.PITH_WATCH === "off" ? "PITH_WATCH is off" : undefined;
}

function concernAbout(policy: Policy, about: "read" | "write", path: string): Omit<Concern, "about"> | undefined {
  const access = accessTo(policy, path);
  if (access === "none") return { why: "It may hold credentials or pith's own records." };
  // The file tools run inside pith, which the kernel does not keep from itself or from other processes.
  if (/^\/proc\/\d+\//.test(path)) return { why: "It shows the inside of a running process." };
  if (about === "read" || access === "write") return undefined;
  const why = `The sandbox (${policy.mode}) does not allow writing there.`;
  if (policy.mode === "read-only" || policy.mode === "plan") return { why };
  return { why, wayOut: `To allow it, start pith with --add-dir ${dirname(path)}.`, isOutside: true };
}
