// Puts every tool call on record before it runs, and its outcome afterwards. A command's hosts count as calls of `net`.

import { canonicalPath, type Decision, type Handler, type JsonObject, type Pith, textOf } from "../../core.ts";
import type {} from "../../shared/approval.ts";
import { appendRecord } from "./log.ts";

export default function audit(pith: Pith): void {
  const idPrefix = Math.random().toString(36).slice(2, 10);
  let callCount = 0;
  /** By call id: the call's arguments, and its id in the record once it is there. */
  const calls = new Map<string, { args?: JsonObject; recordId?: string }>();

  function recordCall(tool: string, args: JsonObject, decision: Decision, unsandboxed?: boolean): string {
    const id = `${idPrefix}-${++callCount}`;
    const where = { session: pith.session.header.id, cwd: canonicalPath(pith.place.cwd) };
    const sandbox = unsandboxed ? "off" : pith.settings.sandbox;
    appendRecord(pith, id, pith.mask({ ...where, tool, arguments: args, ...decision, sandbox }));
    return id;
  }

  /** For a part of a call's work, which has no end of its own. */
  function recordPart(tool: string, args: JsonObject, verdict: Decision, unsandboxed?: boolean): void {
    const outcome = verdict.decision === "allowed" ? "ok" : "not run";
    appendRecord(pith, recordCall(tool, args, verdict, unsandboxed), { outcome });
  }

  const onDecided: Handler<"tool_decided"> = ({ call, effects: { unsandboxed }, verdict }) => {
    if (calls.has(call.id))
      calls.set(call.id, { recordId: recordCall(call.name, call.arguments, verdict, unsandboxed) });
    else recordPart(call.name, call.arguments, verdict, unsandboxed);
  };
  const onEnd: Handler<"tool_execution_end"> = ({ toolCallId, toolName, result, isError, durationMs }) => {
    const { args = {}, recordId } = calls.get(toolCallId) ?? {};
    calls.delete(toolCallId);
    const id =
      recordId ?? recordCall(toolName, args, { decision: "denied", by: "pipeline", reason: textOf(result.content) });
    const outcome = durationMs === undefined ? "not run" : isError ? "error" : "ok";
    const { exitCode } = Object(result.details);
    appendRecord(pith, id, { outcome, exitCode: typeof exitCode === "number" ? exitCode : undefined, durationMs });
  };

  pith.on("tool_execution_start", ({ toolCallId, args }) => void calls.set(toolCallId, { args }), "early");
  pith.on("tool_decided", onDecided, "early");
  pith.on("host_decided", ({ host, port, command, verdict }) => recordPart("net", { host, port, command }, verdict));
  pith.on("tool_execution_end", onEnd, "early");
  pith.registerSubcommand("audit", {
    description: "list the tool calls on record",
    run: async (args) => (await import("./subcommand.ts")).listCalls(args, pith.place),
  });
}
