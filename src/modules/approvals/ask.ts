// Puts one call before the user, with its exact command or diff, unless they have said "always" to it before.
// Those answers live in PITH_HOME, where neither the project nor a command can add one.

import { join } from "node:path";
import type { Decision, JsonObject, PendingCall, Pith, ToolCall } from "../../core.ts";
import { canonicalPath, readConfig } from "../../core.ts";
import { updateConfig } from "../../shared/json-edit.ts";
import type { Action } from "../../shared/rules.ts";
import { visibleText } from "../../shared/text.ts";

const CHOICES = { once: "Yes, once", always: "Always for this project", no: "No", reason: "No, and say why" };

export interface Question {
  decision: "ask";
  action: Action;
  /** Sentences for both the user and the model. */
  why: string;
  wayOut?: string;
}

export async function seekApproval(pith: Pith, { call, signal }: PendingCall, question: Question): Promise<Decision> {
  const { action, why, wayOut } = question;
  const { ui, place } = pith;
  // "Always" holds for the working folder, not the whole repository: `./deploy` is another program in each folder.
  // An entry is compared exactly, so a `*` in an approved command is no wildcard.
  const [file, folder] = [join(place.home, "approvals.json"), canonicalPath(place.cwd)];
  const entry = `${action.name} ${action.subject}`.trim();
  const entriesIn = (config: JsonObject): unknown[] => (Array.isArray(config[folder]) ? config[folder] : []);
  if (entriesIn(readConfig(file)).includes(entry)) return { decision: "allowed", by: "remembered", reason: why };
  if (!ui.available) return { decision: "denied", by: "headless", reason: `${why} ${wayOut ?? ruleFor(action)}` };

  const title = action.kind === "command" ? "Run this command" : `Allow ${call.name} ${action.subject}`.trim();
  const message = visibleText(await exactText(pith, call, action));
  const choice = await ui.select(visibleText(`${title}? ${why}`), Object.values(CHOICES), { message, signal });
  if (choice === CHOICES.always) {
    const withEntry = (config: JsonObject): unknown[] => [...new Set([...entriesIn(config), entry])];
    await updateConfig(file, (config) => Object.assign(config, { [folder]: withEntry(config) }));
  }
  if (choice === CHOICES.once || choice === CHOICES.always) return { decision: "allowed", by: "user", reason: why };
  const reason = choice === CHOICES.reason ? await ui.input("What should the model know?", undefined, { signal }) : "";
  return { decision: "denied", by: "user", reason: reason || undefined };
}

async function exactText(pith: Pith, call: ToolCall, { kind, name, subject }: Action): Promise<string> {
  const tool = pith.agent.state.tools.find((one) => one.name === call.name);
  // The error of an edit that does not apply may quote the file, which the model must not see before the user agrees.
  const diff = await tool?.preview?.(call.arguments).catch(() => undefined);
  if (diff) return `--- ${subject}\n+++ ${subject}\n${diff}`;
  return kind === "command" || (name === "read" && !tool?.preview) ? subject : JSON.stringify(call.arguments, null, 2);
}

function ruleFor({ name, subject }: Action): string {
  const rule = subject && subject.length < 200 ? `${name}(${subject})` : `${name}(*)`;
  return `To allow it, add ${JSON.stringify(rule)} to permissions.allow in settings.json.`;
}
