// Every tool call passes here: it is judged and recorded before it runs, and its result is checked afterwards.

import type { AgentEvent, Halt, ToolResult } from "../../../agent/types.ts";
import { messageOf } from "../../../io/errors.ts";
import { textOf } from "../../../model/messages.ts";
import type { ToolCall } from "../../../model/types.ts";
import { brokenRule } from "../../../safety/approvals/rules.ts";
import { AuditLog, type Decision } from "../../../safety/audit.ts";
import { GitWatch } from "../../../safety/git-watch.ts";
import { denialNote, projectLimit } from "../../../safety/sandbox/describe.ts";
import type { BashDetails } from "../../../tools/index.ts";
import type { Core } from "../../core.ts";
import type { Shells } from "../tools/shells.ts";
import { type Workbench, workbenchOf } from "../tools/workbench.ts";
import { decide } from "./decide.ts";

type EventOf<Type> = Extract<AgentEvent, { type: Type }>;

const RENEWED = "[The sandbox was out of date. It is renewed, so first try again as before.]";

export class Gate {
  #core: Core;
  #bench: Workbench;
  #shells: Shells;
  #audit: AuditLog;
  #watch: GitWatch;
  /** By call id: its arguments, and its id in the audit record once it is there. */
  #calls = new Map<string, { args: Record<string, unknown>; recordId?: string }>();
  /** The model may carry on after a headless refusal, but a script must not take the run for a success. */
  unansweredApproval: Halt | undefined;
  #warned = new Set<string>();

  constructor(core: Core, shells: Shells) {
    this.#core = core;
    this.#bench = workbenchOf(core);
    this.#shells = shells;
    this.#audit = new AuditLog(core.options.home, (error) =>
      this.#warnOnce(`The audit record could not be written: ${messageOf(error)}`),
    );
    this.#watch = new GitWatch(shells.policy.cwd, this.#bench.userHome);
    this.#bench.afterJob = () => this.#reportChanges();
    const limit = projectLimit(shells.policy);
    if (limit) this.#warnOnce(limit);
  }

  onRunStart(): void {
    this.unansweredApproval = undefined;
    if (this.#shells.isIdle) this.#watch.pause();
  }

  onStart({ toolCallId, args }: EventOf<"tool_execution_start">): void {
    this.#calls.set(toolCallId, { args });
  }

  async admit(call: ToolCall, signal: AbortSignal): Promise<{ block: string } | undefined> {
    const broken = brokenRule(this.#core.settings.permissions);
    if (broken)
      this.#warnOnce(`"${broken}" in permissions is not a rule like bash(git push*), so every call needs approval.`);
    const decision = await decide(this.#core, call, () => this.#watch.places(), signal);
    this.#calls.set(call.id, { args: call.arguments, recordId: this.#record(call.name, call.arguments, decision) });
    if (decision.by === "headless") {
      const reason = `A ${call.name} call needed approval, and nobody could be asked. ${decision.reason}`;
      this.unansweredApproval ??= { kind: "error", reason };
    }
    if (decision.decision === "denied") return { block: refusal(decision) };
    if (call.name === "bash") this.#watch.begin();
    else if (this.#calls.size === 1 && this.#shells.isIdle) this.#watch.pause();
  }

  review(call: ToolCall, result: ToolResult): ToolResult {
    const notes = call.name === "bash" ? [this.#explainDenial(call, result), this.#reportChanges()] : [];
    const added = notes.flatMap((text) => (text ? [{ type: "text" as const, text }] : []));
    return this.#bench.mask({ ...result, content: [...result.content, ...added] });
  }

  onEnd({ toolCallId, toolName, result, isError, durationMs }: EventOf<"tool_execution_end">): void {
    const { args = {}, recordId } = this.#calls.get(toolCallId) ?? {};
    this.#calls.delete(toolCallId);
    this.#bench.judgedPaths.delete(toolCallId);
    const id =
      recordId ?? this.#record(toolName, args, { decision: "denied", by: "pipeline", reason: textOf(result.content) });
    const outcome = durationMs === undefined ? "not run" : isError ? "error" : "ok";
    const exitCode = toolName === "bash" ? (result.details as BashDetails | undefined)?.exitCode : undefined;
    this.#audit.end(id, { outcome, exitCode, durationMs });
  }

  #explainDenial(call: ToolCall, result: ToolResult): string | undefined {
    const { policy } = this.#shells;
    if (policy.mode === "off" || call.arguments.unsandboxed) return undefined;
    const note = denialNote(policy, textOf(result.content), result.isError === true);
    return note && this.#shells.refresh(true) !== policy ? `${note}\n${RENEWED}` : note;
  }

  #reportChanges(): string | undefined {
    const changed = this.#watch.changes();
    if (changed.length === 0) return undefined;
    const report = `A command changed what git or pith will run outside the sandbox: ${changed.slice(0, 20).join(", ")}`;
    this.#core.ui.notify(report, "warning");
    return `[${report}. The user has been told.]`;
  }

  #record(tool: string, args: Record<string, unknown>, decision: Decision): string {
    const { cwd, mode } = this.#shells.policy;
    const sandbox = tool === "bash" && args.unsandboxed ? "off" : mode;
    const session = this.#core.session.header.id;
    return this.#audit.begin(this.#bench.mask({ session, cwd, tool, arguments: args, ...decision, sandbox }));
  }

  #warnOnce(warning: string): void {
    if (!this.#warned.has(warning)) this.#core.ui.notify(warning, "warning");
    this.#warned.add(warning);
  }
}

/** What the model is told. */
function refusal({ by, reason }: Decision): string {
  const stop = "Do not try another way.";
  if (by === "user") return `Not run: the user said no. ${reason ? `Their reason: ${reason}` : stop}`;
  if (by === "rule") return `Not run: the user's rule "${reason}" forbids it. ${stop}`;
  if (by !== "headless") return `Not run. ${reason}`;
  return `Not run: it needs approval, and nobody is there to give it. ${stop} For the user: ${reason}`;
}
