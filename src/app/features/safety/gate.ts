// Every tool call passes here: it is judged and recorded before it runs, and its result is checked afterwards.

import type { AgentEvent, Halt, ToolResult } from "../../../agent/types.ts";
import { messageOf } from "../../../io/errors.ts";
import { textOf } from "../../../model/messages.ts";
import type { ToolCall } from "../../../model/types.ts";
import { AuditLog, type Decision } from "../../../safety/audit.ts";
import { changedTriggers, GitWatch, type Triggers } from "../../../safety/git-watch.ts";
import { denialNote, projectLimit } from "../../../safety/sandbox/describe.ts";
import type { BashDetails } from "../../../tools/index.ts";
import type { Core } from "../../core.ts";
import type { Shells } from "../tools/shells.ts";
import type { Workbench } from "../tools/workbench.ts";
import { type Court, decide } from "./decide.ts";

type EventOf<Type> = Extract<AgentEvent, { type: Type }>;

export class Gate {
  #court: Court;
  #audit: AuditLog;
  #watch: GitWatch;
  #triggers: Triggers | undefined;
  /** By call id: its arguments, and its id in the audit record once it is there. */
  #calls = new Map<string, { args: Record<string, unknown>; recordId?: string }>();
  #unanswered: string | undefined;
  #warned = new Set<string>();

  constructor(core: Core, bench: Workbench, shells: Shells) {
    this.#audit = new AuditLog(core.options.home);
    this.#watch = new GitWatch(shells.policy.cwd, bench.userHome);
    const triggerPlaces = (): string[] => this.#watch.places();
    this.#court = { core, bench, shells, triggerPlaces, warnOnce: (warning) => this.#warnOnce(warning) };
    bench.afterJob = () => this.#reportTriggers();
    const limit = projectLimit(shells.policy);
    if (limit) this.#warnOnce(limit);
  }

  onRunStart(): void {
    this.#unanswered = undefined;
    this.#forgetTriggers();
  }

  onStart({ toolCallId, args }: EventOf<"tool_execution_start">): void {
    this.#calls.set(toolCallId, { args });
  }

  async admit(call: ToolCall, signal: AbortSignal): Promise<{ block: string } | undefined> {
    const decision = await decide(this.#court, call, signal);
    this.#calls.set(call.id, { args: call.arguments, recordId: this.#record(call.name, call.arguments, decision) });
    if (decision.decision === "denied") return { block: this.#refusal(call, decision) };
    if (call.name === "bash") this.#triggers ??= this.#watch.look();
    else if (this.#calls.size === 1) this.#forgetTriggers();
  }

  review(call: ToolCall, result: ToolResult): ToolResult {
    const { shells } = this.#court;
    const { policy } = shells;
    const isCommand = call.name === "bash";
    const wasConfined = isCommand && policy.mode !== "off" && !call.arguments.unsandboxed;
    const denial = wasConfined && denialNote(policy, textOf(result.content), result.isError === true);
    const isRenewed = denial && shells.refresh(true) !== policy;
    const notes = [
      denial,
      isRenewed &&
        "[The sandbox was older than a file in the home folder. It is renewed, so first try again as before.]",
      isCommand && this.#reportTriggers(),
    ].flatMap((text) => (text ? [{ type: "text" as const, text }] : []));
    return this.#court.bench.mask({ ...result, content: [...result.content, ...notes] });
  }

  onEnd({ toolCallId, toolName, result, isError, durationMs }: EventOf<"tool_execution_end">): void {
    const { args = {}, recordId } = this.#calls.get(toolCallId) ?? {};
    this.#calls.delete(toolCallId);
    this.#court.bench.judgedPaths.delete(toolCallId);
    const id =
      recordId ?? this.#record(toolName, args, { decision: "denied", by: "pipeline", reason: textOf(result.content) });
    const outcome = durationMs === undefined ? "not run" : isError ? "error" : "ok";
    const exitCode = toolName === "bash" ? (result.details as BashDetails | undefined)?.exitCode : undefined;
    this.#tryAudit(() => this.#audit.end(id, { outcome, exitCode, durationMs }));
  }

  /** The model may carry on after a headless refusal, but a script must not take the run for a success. */
  unansweredApproval(): Halt | undefined {
    return this.#unanswered ? { kind: "error", reason: this.#unanswered } : undefined;
  }

  #refusal(call: ToolCall, { by, reason }: Decision): string {
    if (by === "user")
      return `Not run: the user said no.${reason ? ` Their reason: ${reason}` : " Do not try another way."}`;
    if (by === "rule") return `Not run: the user's rule "${reason}" forbids it. Do not try another way.`;
    if (by !== "headless") return `Not run. ${reason}`;
    this.#unanswered ??= `A ${call.name} call needed approval, and nobody could be asked. ${reason}`;
    return `Not run: it needs approval, and nobody is there to give it. Do not try another way. For the user: ${reason}`;
  }

  /** While no command runs, a change is the user's own, or one that they approved. */
  #forgetTriggers(): void {
    if (this.#court.shells.isIdle) this.#triggers = undefined;
  }

  #reportTriggers(): string | undefined {
    if (!this.#triggers) return undefined;
    const now = this.#watch.look();
    const changed = changedTriggers(this.#triggers, now);
    this.#triggers = now;
    if (changed.length === 0) return undefined;
    const report = `A command changed what git or pith will run outside the sandbox: ${changed.slice(0, 20).join(", ")}`;
    this.#court.core.ui.notify(report, "warning");
    return `[${report}. The user has been told.]`;
  }

  #record(tool: string, args: Record<string, unknown>, decision: Decision): string {
    const { policy } = this.#court.shells;
    const sandbox = tool === "bash" && args.unsandboxed ? "off" : policy.mode;
    const entry = {
      session: this.#court.core.session.header.id,
      cwd: policy.cwd,
      tool,
      arguments: args,
      ...decision,
      sandbox,
    };
    return this.#tryAudit(() => this.#audit.begin(this.#court.bench.mask(entry))) ?? "";
  }

  #tryAudit<T>(write: () => T): T | undefined {
    try {
      return write();
    } catch (error) {
      this.#warnOnce(`The audit record could not be written: ${messageOf(error)}`);
    }
  }

  #warnOnce(warning: string): void {
    if (!this.#warned.has(warning)) this.#court.core.ui.notify(warning, "warning");
    this.#warned.add(warning);
  }
}
