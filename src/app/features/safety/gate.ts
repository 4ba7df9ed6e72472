// Every tool call passes here: it is judged and recorded before it runs, and its result is checked afterwards.

import type { AgentEvent, Halt, ToolResult } from "../../../agent/types.ts";
import { messageOf } from "../../../io/errors.ts";
import { textOf } from "../../../model/messages.ts";
import type { ToolCall } from "../../../model/types.ts";
import { judge } from "../../../safety/approvals/judge.ts";
import { type Action, isWellFormed } from "../../../safety/approvals/rules.ts";
import { AuditLog, type Decision } from "../../../safety/audit.ts";
import { changedTriggers, GitWatch, type Triggers } from "../../../safety/git-watch.ts";
import { denialNote } from "../../../safety/sandbox/describe.ts";
import { holdsMask } from "../../../safety/secrets.ts";
import type { BashDetails } from "../../../tools/index.ts";
import type { Core } from "../../core.ts";
import type { Shells } from "../tools/shells.ts";
import type { Workbench } from "../tools/workbench.ts";
import { seekApproval } from "./approval.ts";

type EventOf<Type> = Extract<AgentEvent, { type: Type }>;

const MASK_REFUSAL = "It holds a [masked key], which only stands for the real one. Leave that text as it is.";

export class Gate {
  #audit: AuditLog;
  #watch: GitWatch;
  #triggers: Triggers | undefined;
  /** By call id: its arguments, and its id in the audit record once it is there. */
  #calls = new Map<string, { args: Record<string, unknown>; recordId?: string }>();
  #unanswered: string | undefined;
  #warned = new Set<string>();

  constructor(
    private readonly core: Core,
    private readonly bench: Workbench,
    private readonly shells: Shells,
  ) {
    this.#audit = new AuditLog(core.options.home);
    this.#watch = new GitWatch(shells.policy.project, bench.userHome);
  }

  onRunStart(): void {
    this.#unanswered = undefined;
  }

  onStart({ toolCallId, args }: EventOf<"tool_execution_start">): void {
    this.#calls.set(toolCallId, { args });
  }

  async admit(call: ToolCall, signal: AbortSignal): Promise<{ block: string } | undefined> {
    const decision = await this.#decide(call, signal);
    this.#calls.set(call.id, { args: call.arguments, recordId: this.#record(call.name, call.arguments, decision) });
    if (decision.decision === "denied") return { block: this.#refusal(call, decision) };
    // While nothing of pith's runs, a change is the user's own.
    const isQuiet = this.shells.isIdle && this.#calls.size === 1;
    if (call.name === "bash" && (isQuiet || !this.#triggers)) this.#triggers = this.#watch.look();
  }

  review(call: ToolCall, result: ToolResult): ToolResult {
    const { policy } = this.shells;
    const isCommand = call.name === "bash";
    const wasConfined = isCommand && policy.mode !== "off" && !call.arguments.unsandboxed;
    const notes = [
      wasConfined && denialNote(policy, textOf(result.content), result.isError === true),
      isCommand && this.#reportTriggers(),
    ].flatMap((text) => (text ? [{ type: "text" as const, text }] : []));
    return this.bench.mask({ ...result, content: [...result.content, ...notes] });
  }

  onEnd({ toolCallId, toolName, result, isError, durationMs }: EventOf<"tool_execution_end">): void {
    const { args = {}, recordId } = this.#calls.get(toolCallId) ?? {};
    this.#calls.delete(toolCallId);
    this.bench.judgedPaths.delete(toolCallId);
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

  async #decide(call: ToolCall, signal: AbortSignal): Promise<Decision> {
    const { content, edits, command, path } = call.arguments;
    if (holdsMask([content, edits, command])) return { decision: "denied", by: "policy", reason: MASK_REFUSAL };
    const { policy } = this.shells;
    const needsSandbox = call.name === "bash" && policy.mode !== "off" && !call.arguments.unsandboxed;
    const missing = needsSandbox ? await this.shells.whyNoSandbox() : undefined;
    if (missing) call.arguments.unsandboxed = true;

    const action = await this.#actionOf(call);
    const judgement = judge(action, {
      policy,
      permissions: this.#permissions(),
      userHome: this.bench.userHome,
      triggerPlaces: () => this.#watch.places(),
      spelling: typeof path === "string" ? path : undefined,
    });
    if (judgement.verdict !== "ask") {
      const decision = judgement.verdict === "allow" ? "allowed" : "denied";
      return { decision, by: judgement.rule ? "rule" : "policy", reason: judgement.rule };
    }
    const why = missing ? `There is no sandbox here: ${missing}. ${judgement.why}` : judgement.why;
    const wayOut = missing && "To run commands unconfined, start pith with --sandbox off.";
    return seekApproval(this.core, { call, action, why, wayOut, project: policy.project }, signal);
  }

  async #actionOf({ id, name, arguments: args }: ToolCall): Promise<Action> {
    if (name === "bash" && typeof args.command === "string") {
      const leaves = args.unsandboxed && this.shells.policy.mode !== "off";
      return { name: leaves ? "unsandboxed" : name, kind: "command", subject: args.command };
    }
    if (["read", "write", "edit"].includes(name) && typeof args.path === "string") {
      const subject = await this.bench.context.operations.resolve(args.path);
      this.bench.judgedPaths.set(id, subject);
      return { name: name === "read" ? name : "write", kind: "path", subject };
    }
    return { name, kind: "other", subject: name === "mcp" ? String(args.tool ?? "") : "" };
  }

  #permissions(): Core["settings"]["permissions"] {
    const { permissions } = this.core.settings;
    const broken = [...permissions.deny, ...permissions.ask].find((rule) => !isWellFormed(rule));
    if (!broken) return permissions;
    this.#warnOnce(
      `"${broken}" in permissions is not a rule like bash(git push*). Until it is, every call needs approval.`,
    );
    return { ...permissions, allow: [], ask: ["*"] };
  }

  #refusal(call: ToolCall, { by, reason }: Decision): string {
    if (by === "user")
      return `Not run: the user said no.${reason ? ` Their reason: ${reason}` : " Do not try another way."}`;
    if (by === "rule") return `Not run: the user's rule "${reason}" forbids it. Do not try another way.`;
    if (by !== "headless") return `Not run. ${reason}`;
    this.#unanswered ??= `A ${call.name} call needed approval, and nobody could be asked. ${reason}`;
    return `Not run: it needs approval, and nobody is there to give it. Do not try another way. For the user: ${reason}`;
  }

  #reportTriggers(): string | undefined {
    const now = this.#watch.look();
    const changed = changedTriggers(this.#triggers ?? now, now);
    this.#triggers = now;
    if (changed.length === 0) return undefined;
    const report = `A command changed what git or pith will run outside the sandbox: ${changed.slice(0, 20).join(", ")}`;
    this.core.ui.notify(report, "warning");
    return `[${report}. The user has been told.]`;
  }

  #record(tool: string, args: Record<string, unknown>, decision: Decision): string {
    const { policy } = this.shells;
    const sandbox = tool === "bash" && args.unsandboxed ? "off" : policy.mode;
    const entry = {
      session: this.core.session.header.id,
      cwd: policy.project,
      tool,
      arguments: args,
      ...decision,
      sandbox,
    };
    return this.#tryAudit(() => this.#audit.begin(this.bench.mask(entry))) ?? "";
  }

  #tryAudit<T>(write: () => T): T | undefined {
    try {
      return write();
    } catch (error) {
      this.#warnOnce(`The audit record could not be written: ${messageOf(error)}`);
    }
  }

  #warnOnce(warning: string): void {
    if (!this.#warned.has(warning)) this.core.ui.notify(warning, "warning");
    this.#warned.add(warning);
  }
}
