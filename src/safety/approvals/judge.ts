// Decides whether a call runs, is refused, or needs a person's yes. It asks nobody and changes nothing.

import { basename, relative } from "node:path";
import { isWithin } from "../../io/paths.ts";
import { accessTo, type Policy } from "../sandbox/policy.ts";
import { irreversibleEffect } from "./commands.ts";
import { type Action, brokenRule, matchingRule, type Permissions, patternOf } from "./rules.ts";

export interface Circumstances {
  policy: Policy;
  permissions: Permissions;
  userHome: string;
  /** The canonical places of git's hooks and settings, and of the project's `.pith`. */
  triggerPlaces(): string[];
}

type Judgement =
  | { verdict: "allow"; rule?: string }
  | { verdict: "deny"; rule: string }
  /** `why` is a sentence for both the user and the model. */
  | { verdict: "ask"; why: string };

const ENV_FILE = /^\.env(rc|\..+)?$/i;
const ENV_TEMPLATE = /\.(example|sample|template|dist|defaults)$/i;

/** A call may be several actions. The strictest verdict holds, and comes with the action that drew it. */
export function judgeAll(actions: Action[], circumstances: Circumstances): Judgement & { action: Action } {
  const strictness = ({ verdict }: Judgement): number => ["allow", "ask", "deny"].indexOf(verdict);
  const judgements = actions.map((action) => ({ ...judge(action, circumstances), action }));
  return judgements.reduce((worst, next) => (strictness(next) > strictness(worst) ? next : worst));
}

function judge(action: Action, circumstances: Circumstances): Judgement {
  const { policy, permissions, userHome } = circumstances;
  const [deny, ask, allow] = (["deny", "ask", "allow"] as const).map((list) =>
    matchingRule(permissions, list, action, { bases: [policy.cwd, policy.project], userHome }),
  );
  if (deny) return { verdict: "deny", rule: deny };
  if (brokenRule(permissions)) return { verdict: "ask", why: "One of the rules in permissions cannot be read." };
  if (ask && ask.length >= (allow?.length ?? 0)) return { verdict: "ask", why: `The rule "${ask}" asks first.` };
  // A blanket rule such as `bash` only saves questions that other rules raise. pith's own take a pattern.
  if (allow && patternOf(allow)) return { verdict: "allow", rule: allow };
  const why = action.kind === "path" ? pathConcern(action, circumstances) : commandConcern(action);
  return why ? { verdict: "ask", why } : { verdict: "allow", rule: allow };
}

function commandConcern({ name, kind, subject }: Action): string | undefined {
  if (kind !== "command") return undefined;
  const effect = irreversibleEffect(subject);
  const concerns = [name === "unsandboxed" && "It would run outside the sandbox.", effect && `It ${effect}.`];
  return concerns.filter(Boolean).join(" ") || undefined;
}

function pathConcern(
  { name, subject: path, spelling = path }: Action,
  { policy, triggerPlaces }: Circumstances,
): string | undefined {
  const access = accessTo(policy, path);
  if (access === "none") return "It may hold credentials or pith's own records.";
  // The file tools run inside pith, which the kernel does not keep from itself or from other processes.
  if (policy.mode !== "off" && /^\/proc\/\d+\//.test(path)) return "It shows the inside of a running process.";
  if (name === "read") return [path, spelling].some(isEnvFile) ? "Such files often hold secrets." : undefined;
  if (access !== "write") return `The sandbox (${policy.mode}) does not allow writing there.`;
  const inConfigFolder = /(^|\/)\.(git|pith)(\/|$)/i.test(relative(policy.project, path));
  const isTrigger =
    inConfigFolder || triggerPlaces().some((place) => isWithin(path, place) && !isWithin(policy.project, place));
  return isTrigger ? "It can make git or pith run code outside the sandbox." : undefined;
}

function isEnvFile(path: string): boolean {
  return ENV_FILE.test(basename(path)) && !ENV_TEMPLATE.test(path);
}
