// Whether one call may run: by policy and rules where they settle it, and otherwise by asking.

import type { ToolCall } from "../../../model/types.ts";
import { judgeAll } from "../../../safety/approvals/judge.ts";
import { type Action, isWellFormed, type Permissions } from "../../../safety/approvals/rules.ts";
import type { Decision } from "../../../safety/audit.ts";
import { holdsMask } from "../../../safety/secrets.ts";
import type { Core } from "../../core.ts";
import type { Shells } from "../tools/shells.ts";
import type { Workbench } from "../tools/workbench.ts";
import { seekApproval } from "./approval.ts";

export interface Court {
  core: Core;
  bench: Workbench;
  shells: Shells;
  triggerPlaces(): string[];
  warnOnce(warning: string): void;
}

const MASK_REFUSAL = "It holds a [masked key], which only stands for the real one. Leave that text as it is.";

/** Where no sandbox can be had, this turns a command into one that asks to run without. */
export async function decide(court: Court, call: ToolCall, signal: AbortSignal): Promise<Decision> {
  const { core, bench, shells, triggerPlaces } = court;
  if (holdsMask(call.arguments)) return { decision: "denied", by: "policy", reason: MASK_REFUSAL };
  const policy = shells.refresh();
  const needsSandbox = call.name === "bash" && policy.mode !== "off" && !call.arguments.unsandboxed;
  const missing = needsSandbox ? await shells.whyNoSandbox() : undefined;
  if (missing) call.arguments.unsandboxed = true;

  const { path } = call.arguments;
  const spelling = typeof path === "string" ? path : undefined;
  const circumstances = {
    policy,
    permissions: permissionsOf(court),
    userHome: bench.userHome,
    triggerPlaces,
    spelling,
  };
  const judgement = judgeAll(await actionsOf(court, call), circumstances);
  if (judgement.verdict !== "ask") {
    const decision = judgement.verdict === "allow" ? "allowed" : "denied";
    return { decision, by: judgement.rule ? "rule" : "policy", reason: judgement.rule };
  }
  const why = missing ? `There is no sandbox here: ${missing}. ${judgement.why}` : judgement.why;
  const wayOut = missing && "To run commands unconfined, start pith with --sandbox off.";
  return seekApproval(core, { call, action: judgement.action, why, wayOut, project: policy.cwd }, signal);
}

async function actionsOf(
  { bench, shells }: Court,
  { id, name, arguments: args }: ToolCall,
): Promise<[Action, ...Action[]]> {
  if (name === "bash" && typeof args.command === "string") {
    const leaves = args.unsandboxed && shells.policy.mode !== "off";
    return [{ name: leaves ? "unsandboxed" : name, kind: "command", subject: args.command }];
  }
  if (!["read", "write", "edit"].includes(name) || typeof args.path !== "string") {
    return [{ name, kind: "other", subject: name === "mcp" ? String(args.tool ?? "") : "" }];
  }
  const subject = await bench.context.operations.resolve(args.path);
  bench.judgedPaths.set(id, subject);
  const onFile = (verb: string): Action => ({ name: verb, kind: "path", subject });
  // An edit that fails shows the nearest lines, so it reads too.
  return name === "edit" ? [onFile("write"), onFile("read")] : [onFile(name)];
}

function permissionsOf({ core, warnOnce }: Court): Permissions {
  const { permissions } = core.settings;
  const broken = [...permissions.deny, ...permissions.ask].find((rule) => !isWellFormed(rule));
  if (!broken) return permissions;
  warnOnce(`"${broken}" in permissions is not a rule like bash(git push*). Until it is, every call needs approval.`);
  return { allow: [], ask: ["*"], deny: permissions.deny.filter(isWellFormed) };
}
