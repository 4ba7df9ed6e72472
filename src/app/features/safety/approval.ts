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
  /** Where "always" holds. Not the whole repository: `./deploy` means another program in each folder. */
  folder: string;
  /** How a user without a screen can say yes. */
  wayOut?: string;
}

const CHOICES = { once: "Yes, once", always: "Always for this project", no: "No", reason: "No, and say why" };

export async function seekApproval(core: Core, question: Question, signal: AbortSignal): Promise<Decision> {
  const { ui, options } = core;
  const { call, action, why, folder } = question;
  if (isRemembered(options.home, folder, action)) return { decision: "allowed", by: "remembered", reason: why };
  if (!ui.available)
    return { decision: "denied", by: "headless", reason: `${why} ${question.wayOut ?? ruleFor(action)}` };

  const title = `${action.kind === "command" ? "Run this command" : `Allow ${call.name} ${action.subject}`.trim()}? ${why}`;
  const message = visibleText(await exactly(workbenchOf(core), question));
  const choice = await ui.select(visibleText(title), Object.values(CHOICES), { message, signal });
  if (choice === CHOICES.always) await remember(options.home, folder, action);
  if (choice === CHOICES.once || choice === CHOICES.always) return { decision: "allowed", by: "user", reason: why };
  const reason = choice === CHOICES.reason ? await ui.input("What should the model know?", undefined, { signal }) : "";
  return { decision: "denied", by: "user", reason: reason || undefined };
}

async function exactly(bench: Workbench, { call, action }: Question): Promise<string> {
  if (action.kind === "command" || call.name === "read") return action.subject;
  // Why an edit does not apply may quote the file, so the model must not learn it before the user has agreed.
  const diff = action.kind === "path" && (await diffOf(bench, call, action.subject).catch(() => undefined));
  return diff ? `--- ${action.subject}\n+++ ${action.subject}\n${diff}` : JSON.stringify(call.arguments, null, 2);
}

/** In turn, so that the diff starts from what earlier calls of this reply make of the file. */
function diffOf({ ledger, context: { operations } }: Workbench, call: ToolCall, path: string): Promise<string> {
  return ledger.inTurn(call.id, path, async () => {
    const file = await loadText(operations, path, await operations.stat(path));
    const { content, edits } = call.arguments;
    const change = await (call.name === "write"
      ? planWrite(file, content as string)
      : planEdits(file, edits as Edit[]));
    return change.details.diff;
  });
}

function ruleFor({ name, subject }: Action): string {
  const rule = subject && subject.length < 200 ? `${name}(${subject})` : `${name}(*)`;
  return `To allow it, add ${JSON.stringify(rule)} to permissions.allow in settings.json.`;
}
