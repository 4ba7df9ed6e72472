// Decides whether a project's own settings, extensions, MCP servers, skills and prompts load.

import { relative } from "node:path";
import { messageOf } from "../../../io/errors.ts";
import { type Places, projectResources } from "../../../resources/project.ts";
import type { Core } from "../../core.ts";

const [NOT_NOW, YES, NEVER] = ["Not now", "Trust it", "Never for this project"];
const WHAT_IT_MEANS =
  "Extensions and MCP servers run with all your rights, so read them first. " +
  "AGENTS.md and CLAUDE.md load either way. Trust is not a sandbox.";

/** Whatever goes wrong, the answer is no. */
export async function decideTrust(core: Core, places: Places): Promise<boolean> {
  const { active, passive } = projectResources(places);
  const { approve } = core.options;
  if (approve || active.length + passive.length === 0) return approve === true;

  const trusted = approve !== false && (await storedOrAsked(core, places, active));
  if (trusted) return true;
  // A resumed session's prompt may still list skills that were trusted then.
  core.prefix.renew();
  const wayOut = core.ui.available && approve === undefined ? "Run /trust" : "Pass --approve";
  core.ui.notify(`This project is not trusted, so pith skipped ${named(places)}. ${wayOut} to change that.`, "warning");
  return false;
}

/** Stores the answer. Returns it, or nothing for "not now". */
export async function askForTrust(
  core: Core,
  places: Places,
  title = "Trust this project?",
): Promise<string | undefined> {
  if (!named(places)) throw new Error("This project has nothing that needs trust.");
  const { fingerprint, recordAnswer } = await import("../../../resources/trust.ts");
  // Taken before the question, so that what changes while it is open is not approved along with the rest.
  const sha256 = fingerprint(places.cwd, projectResources(places).active);
  const message = `${places.cwd} brings ${named(places)}.\n${WHAT_IT_MEANS}`;
  // The safe answer comes first: someone who is already typing a prompt may press Enter.
  const answer = await core.ui.select(title, [NOT_NOW, YES, NEVER], { message });
  if (answer !== YES && answer !== NEVER) return undefined;
  await recordAnswer(places, answer === YES ? sha256 : undefined);
  return answer;
}

async function storedOrAsked(core: Core, places: Places, active: string[]): Promise<boolean> {
  try {
    const standing = (await import("../../../resources/trust.ts")).standingOf(places, active);
    if (standing === "approved" || standing === "refused" || !core.ui.available) return standing === "approved";
    const title = standing === "changed" ? "This project changed since you trusted it. Trust it again?" : undefined;
    return (await askForTrust(core, places, title)) === YES;
  } catch (error) {
    core.ui.notify(`Cannot decide whether to trust this project: ${messageOf(error)}`, "error");
    return false;
  }
}

function named(places: Places): string {
  const { active, passive } = projectResources(places);
  return [...active, ...passive].map((path) => relative(places.cwd, path)).join(", ");
}
