// Whether one call may run: by policy and rules where they settle it, and otherwise by asking.

import type { ToolCall } from "../../../model/types.ts";
import { judgeAll } from "../../../safety/approvals/judge.ts";
import type { Action } from "../../../safety/approvals/rules.ts";
import type { Decision } from "../../../safety/audit.ts";
import { holdsMask } from "../../../safety/secrets.ts";
import type { Core } from "../../core.ts";
import { type Workbench, workbenchOf } from "../tools/workbench.ts";
import { seekApproval } from "./approval.ts";

const MASK_REFUSAL = "It holds a [masked key], which only stands for the real one. Leave that text as it is.";

/** Where no sandbox can be had, this turns a command into one that asks to run without. */
export async function decide(
  core: Core,
  call: ToolCall,
  triggerPlaces: () => string[],
  signal: AbortSignal,
): Promise<Decision> {
  if (holdsMask(call.arguments)) return { decision: "denied", by: "policy", reason: MASK_REFUSAL };
  const bench = workbenchOf(core);
  const shells = await bench.shells();
  const policy = shells.refresh();
  const isConfined = policy.mode !== "off";
  const needsSandbox = isConfined && call.name === "bash" && !call.arguments.unsandboxed;
  const missing = needsSandbox ? await shells.whyNoSandbox() : undefined;
  if (missing) call.arguments.unsandboxed = true;

  const circumstances = { policy, permissions: core.settings.permissions, userHome: bench.userHome, triggerPlaces };
  const judgement = judgeAll(await actionsOf(bench, call, isConfined), circumstances);
  if (judgement.verdict !== "ask") {
    const decision = judgement.verdict === "allow" ? "allowed" : "denied";
    return { decision, by: judgement.rule ? "rule" : "policy", reason: judgement.rule };
  }
  const why = missing ? `There is no sandbox here: ${missing}. ${judgement.why}` : judgement.why;
  const wayOut = missing && "To run commands unconfined, start pith with --sandbox off.";
  return seekApproval(core, { call, action: judgement.action, why, wayOut, folder: policy.cwd }, signal);
}

async function actionsOf(bench: Workbench, call: ToolCall, isConfined: boolean): Promise<Action[]> {
  const { name, arguments: args } = call;
  if (name === "bash" && typeof args.command === "string") {
    return [{ name: args.unsandboxed && isConfined ? "unsandboxed" : name, kind: "command", subject: args.command }];
  }
  if (!["read", "write", "edit"].includes(name) || typeof args.path !== "string") {
    return [{ name, kind: "other", subject: name === "mcp" ? String(args.tool ?? "") : "" }];
  }
  const spelling = args.path;
  const subject = await bench.context.operations.resolve(spelling);
  bench.judgedPaths.set(call.id, subject);
  // An edit that fails shows the nearest lines, so it reads too.
  return (name === "edit" ? ["write", "read"] : [name]).map((name) => ({ name, kind: "path", subject, spelling }));
}
