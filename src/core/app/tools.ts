// The tools of a running pith, and the way that each call takes past the hooks.

import { join } from "node:path";
import { effectsOf } from "../agent/messages.ts";
import type { Block, Effects, Halt, Tool, ToolResult } from "../agent/types.ts";
import { expandHome } from "../io/paths.ts";
import { budgetFor } from "../model/budget.ts";
import type { ToolCall } from "../model/types.ts";
import { FileLedger } from "../tools/files/ledger.ts";
import { fourTools, plainOperations } from "../tools/index.ts";
import type { ShellOptions } from "../tools/local-shell.ts";
import type { Operations, ToolContext } from "../tools/operations.ts";
import type { Concern, Decision } from "./hooks.ts";
import { Table } from "./registry.ts";
import type { Runtime } from "./runtime.ts";

export class Tools {
  /** What the built-in tools are made of, for a module that makes another. */
  readonly context: ToolContext;
  readonly ledger: FileLedger;
  readonly #wrappers = new Table<(tool: Tool) => Tool>();
  /** Puts a layer around the tool of that name, whoever registers it. Call it before pith starts. */
  readonly wrap = this.#wrappers.add;
  readonly #wrapped = new WeakMap<Tool, Tool>();
  #inactive: string[] = [];
  #headlessRefusal: Halt | undefined;

  constructor(private readonly pith: Runtime) {
    const { cwd, home, userHome } = pith.place;
    const plain = plainOperations(cwd, userHome, () => this.shellOptions());
    const wrapped = (): Operations => pith.registered.wrappers.entries.reduce((inner, { item }) => item(inner), plain);
    this.context = {
      // Wrappers come and go with extensions, so each use looks them up afresh.
      operations: new Proxy(plain, { get: (_, name: keyof Operations) => wrapped()[name] }),
      // One folder a project, because its commands may read it.
      logFolder: join(home, "output", Bun.hash(cwd).toString(36)),
      outputBytes: () => budgetFor(pith.agent.state.model).toolOutputBytes,
      timeoutSeconds: () => pith.settings.bashTimeoutSeconds,
      ...pith.options.toolContext,
    };
    this.ledger = new FileLedger(this.context.operations, () => pith.agent.state.messages.at(-1));
    pith.on("session_compact", () => this.ledger.forget());
    for (const tool of fourTools(this.context, this.ledger)) pith.registerTool(tool, "early");
    for (const tool of pith.options.customTools ?? []) pith.registerTool(tool, "late");
  }

  shellOptions(): ShellOptions {
    const { place, options, settings } = this.pith;
    const shellPath = settings.shellPath && expandHome(settings.shellPath, place.userHome);
    return { cwd: place.cwd, env: options.env, shellPath };
  }

  all(): Tool[] {
    const wrap = (tool: Tool): Tool =>
      this.#wrappers.entries.reduce((inner, { name, item }) => (name === tool.name ? item(inner) : inner), tool);
    return [...this.pith.registered.tools.byName().values()].map((tool) =>
      this.#wrapped.getOrInsertComputed(tool, wrap),
    );
  }

  /** Those that the model gets. `--tools` is the user's limit, whatever was made active. */
  active(): Tool[] {
    const allowed = this.pith.options.tools;
    return this.all().filter(({ name }) => !this.#inactive.includes(name) && (allowed?.includes(name) ?? true));
  }

  /** A tool that is registered later starts out active. */
  setActive(names: string[]): void {
    this.#inactive = [...this.pith.registered.tools.byName().keys()].filter((name) => !names.includes(name));
  }

  /** Hooks may change or block a call. Then it is judged, and one that needs a yes does not run without it. */
  async admit(call: ToolCall, signal: AbortSignal): Promise<Block | undefined> {
    const { pith } = this;
    const checked = await pith.fire("tool_call", { toolCallId: call.id, toolName: call.name, input: call.arguments });
    if (checked.block) return { block: pith.mask(checked.reason) ?? "Not run: it was blocked." };
    call.arguments = checked.input;

    const pending = { call, effects: await this.resolveEffects(call), signal };
    const lost: Concern = { about: "call", why: "A settings file has a mistake.", wayOut: "Correct that file." };
    const known = pith.settingLayers.merged.isGuardLost ? [lost] : [];
    const { concerns, decision } = await pith.fire("tool_approval", { ...pending, concerns: known });
    const reason = concerns.map(({ why }) => why).join(" ");
    const unanswered: Decision = { decision: "denied", by: "headless", reason };
    const verdict: Decision = decision ?? (concerns.length > 0 ? unanswered : { decision: "allowed", by: "policy" });
    await pith.fire("tool_decided", { ...pending, verdict });
    if (verdict.by === "headless") {
      const halt = `A ${call.name} call needed approval, and nobody could be asked. ${verdict.reason}`;
      this.#headlessRefusal ??= { kind: "error", reason: halt };
    }
    if (verdict.decision !== "allowed") return refusal(verdict);

    // The call may touch only the files that were judged, even if a link moved while the user was asked.
    const { reads = [], writes = [] } = await this.resolveEffects(call);
    const judged = [pending.effects.reads, pending.effects.writes].flat();
    const moved = [...reads, ...writes].find((path) => !judged.includes(path));
    return moved ? { block: `The path now leads to ${moved}. Try again.` } : undefined;
  }

  async review(
    { id: toolCallId, name: toolName, arguments: input }: ToolCall,
    result: ToolResult,
  ): Promise<ToolResult> {
    const event = await this.pith.fire("tool_result", { toolCallId, toolName, input, isError: false, ...result });
    return this.pith.mask({ ...result, content: event.content, details: event.details, isError: event.isError });
  }

  /** The model may carry on after a refusal that nobody could be asked about, but a script must not see a success. */
  takeHeadlessRefusal(): Halt | undefined {
    const halt = this.#headlessRefusal;
    this.#headlessRefusal = undefined;
    return halt;
  }

  async resolveEffects(call: ToolCall): Promise<Effects> {
    const effects = effectsOf(this.pith.agent.state.tools, call);
    const resolveAll = async (paths?: string[]) =>
      paths && Promise.all(paths.map((path) => this.context.operations.resolve(path)));
    return { ...effects, reads: await resolveAll(effects.reads), writes: await resolveAll(effects.writes) };
  }
}

function refusal({ by, reason }: Decision): Block {
  const stop = "Do not try another way.";
  if (by === "user") {
    const block = `Not run: the user said no. ${reason ? `Their reason: ${reason}` : stop}`;
    return { block, shown: `Not run: you said no. ${reason ?? ""}`.trim() };
  }
  const rule = `rule "${reason}" forbids it.`;
  if (by === "rule") return { block: `Not run: the user's ${rule} ${stop}`, shown: `Not run: your ${rule}` };
  if (by !== "headless") return { block: `Not run. ${reason}` };
  const unasked = "Not run: it needs approval, and nobody is there to give it.";
  return { block: `${unasked} ${stop} For the user: ${reason}`, shown: `${unasked} ${reason}` };
}
