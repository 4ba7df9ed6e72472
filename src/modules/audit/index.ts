// Puts every tool call on record before it runs, and its outcome afterwards.

import type { Pith } from "../../core/app/app.ts";
import type { Decision } from "../../core/app/hooks.ts";
import { canonicalPath } from "../../core/io/paths.ts";
import { type JsonObject, messageOf } from "../../core/io/values.ts";
import { textOf } from "../../core/model/messages.ts";
import { AuditLog } from "./log.ts";

export default function audit(pith: Pith): void {
  const log = new AuditLog(pith.place.home, (error) =>
    pith.ui.warnOnce(`The audit record could not be written: ${messageOf(error)}`),
  );
  /** By call id: its arguments, and its id in the record once it is there. */
  const calls = new Map<string, { args: JsonObject; recordId?: string }>();

  function record(tool: string, args: JsonObject, decision: Decision, unsandboxed?: boolean): string {
    const where = { session: pith.session.header.id, cwd: canonicalPath(pith.place.cwd) };
    const sandbox = unsandboxed ? "off" : pith.settings.sandbox;
    return log.begin(pith.mask({ ...where, tool, arguments: args, ...decision, sandbox }));
  }

  pith.on("tool_execution_start", ({ toolCallId, args }) => void calls.set(toolCallId, { args }), "early");
  pith.on(
    "tool_decided",
    ({ call, effects, verdict }) => {
      calls.set(call.id, {
        args: call.arguments,
        recordId: record(call.name, call.arguments, verdict, effects.unsandboxed),
      });
    },
    "early",
  );
  pith.on(
    "tool_execution_end",
    ({ toolCallId, toolName, result, isError, durationMs }) => {
      const { args = {}, recordId } = calls.get(toolCallId) ?? {};
      calls.delete(toolCallId);
      const id =
        recordId ?? record(toolName, args, { decision: "denied", by: "pipeline", reason: textOf(result.content) });
      const outcome = durationMs === undefined ? "not run" : isError ? "error" : "ok";
      const { exitCode } = Object(result.details);
      log.end(id, { outcome, exitCode: typeof exitCode === "number" ? exitCode : undefined, durationMs });
    },
    "early",
  );

  pith.registerSubcommand("audit", {
    description: "list the tool calls on record",
    run: async (args) => (await import("./subcommand.ts")).listCalls(args, pith.place),
  });
}
