// Puts one call before the user, with its exact command or diff.

import type { ToolCall } from "../../../model/types.ts";
import { isRemembered, remember } from "../../../safety/approvals/remembered.ts";
import type { Action } from "../../../safety/approvals/rules.ts";
import type { Decision } from "../../../safety/audit.ts";
import { visibleText } from "../../../text/visible.ts";
import { loadText, planEdits, planWrite } from "../../../tools/files/change.ts";
import type { Edit } from "../../../tools/files/match.ts";
import type { Core } from "../../core.ts";
import { type Workbench, workbenchOf } from "../tools/workbench.ts";

export interface Question {
  call: ToolCall;
  action: Action;
  why: string;
  project: string;
  /** How a user without a screen can say yes. */
  wayOut?: string;
}

const CHOICES = { once: "Yes, once", always: "Always for this project", no: "No", reason: "No, and say why" };

export async function seekApproval(core: Core, question: Question, signal: AbortSignal): Promise<Decision> {
  const { ui, options } = core;
  const { call, action, why, project } = question;
  if (isRemembered(options.home, project, action)) return { decision: "allowed", by: "remembered", reason: why };
  if (!ui.available)
    return { decision: "denied", by: "headless", reason: `${why} ${question.wayOut ?? ruleFor(action)}` };

  const title = `${action.kind === "command" ? "Run this command" : `Allow ${call.name} ${action.subject}`.trim()}? ${why}`;
  const message = visibleText(await exactly(workbenchOf(core), question));
  const choice = await ui.select(visibleText(title), Object.values(CHOICES), { message, signal });
  if (choice === CHOICES.always) await remember(options.home, project, action);
  if (choice === CHOICES.once || choice === CHOICES.always) return { decision: "allowed", by: "user", reason: why };
  const reason = choice === CHOICES.reason ? await ui.input("What should the model know?", undefined, { signal }) : "";
  return { decision: "denied", by: "user", reason: reason || undefined };
}

/** An edit that cannot apply throws here, and the user is spared the question. */
async function exactly({ ledger, context }: Workbench, { call, action }: Question): Promise<string> {
  if (action.kind === "command" || action.name === "read") return action.subject;
  const { content, edits } = call.arguments;
  const isBuiltIn = action.kind === "path" && (typeof content === "string" || Array.isArray(edits));
  if (!isBuiltIn) return JSON.stringify(call.arguments, null, 2);
  // In turn, so that the diff starts from what earlier calls of this reply make of the file.
  const file = await ledger.inTurn(call.id, action.subject, async (path) =>
    loadText(context.operations, path, await context.operations.stat(path)),
  );
  const change = await (call.name === "write" ? planWrite(file, String(content)) : planEdits(file, edits as Edit[]));
  return `--- ${action.subject}\n+++ ${action.subject}\n${change.details.diff}`;
}

function ruleFor({ name, subject }: Action): string {
  const rule = subject && subject.length < 200 ? `${name}(${subject})` : `${name}(*)`;
  return `To allow it, add ${JSON.stringify(rule)} to permissions.allow in settings.json.`;
}
