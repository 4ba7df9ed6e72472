// `pi.on`: pith's events with the few fields that Pi's have on top, and the answers that only Pi's API knows.

import type { Dispose, EventName, EventOf, Handler, Pith, Tier } from "../../core.ts";
import type { BuildSystemPromptOptions, ExtensionActions } from "../../shared/extension-api.ts";
import { customMessage, refuseOptions } from "../../shared/extension-checks.ts";
import { followReply } from "../../shared/reply-so-far.ts";
import type {} from "../../shared/resource-paths.ts";

/** A handler of these can only watch, so it is taken, though pith never sends them. */
export const SILENT_EVENTS = ["provider_stream_event", "ui_prompt_start", "ui_prompt_end", "mcp_servers_change"];
/** Pi lets these notifications return something. */
const LACKING_ANSWERS: Record<string, string[]> = { message_end: ["message"], turn_end: ["entries", "continue"] };

export function createListener(pith: Pith, actions: ExtensionActions) {
  const replySoFar = followReply(pith);
  let turnIndex = -1;
  let systemPromptOptions: BuildSystemPromptOptions | undefined;

  function startRun(): void {
    const commands = actions.getCommands().filter(({ source }) => source === "skill");
    const skills = commands.map(({ name, description, sourceInfo }) => {
      return { name: name.replace("skill:", ""), description, filePath: sourceInfo.path };
    });
    systemPromptOptions = { cwd: pith.place.cwd, selectedTools: actions.getActiveTools(), skills, sections: {} };
    turnIndex = -1;
  }
  const withSections: Handler<"before_agent_start"> = ({ systemPrompt }) => ({
    systemPrompt: [systemPrompt, ...Object.values(systemPromptOptions?.sections ?? {})].filter(Boolean).join("\n\n"),
  });
  pith.on("before_agent_start", startRun, "early");
  pith.on("before_agent_start", withSections, "late");
  pith.on("turn_start", () => void turnIndex++, "early");

  function moreFields(event: EventOf<EventName>): object | undefined {
    if (event.type === "turn_start" || event.type === "turn_end") return { turnIndex, timestamp: Date.now() };
    if (event.type === "message_update") return { message: replySoFar() };
    if (event.type === "before_agent_start") return { systemPromptOptions };
    if (event.type === "find_resources") return { cwd: pith.place.cwd };
    if ("preparation" in event) return { preparation: { turnPrefixMessages: [], ...event.preparation } };
  }

  return (api: Pith, name: string, handler: (event: object, context?: object) => unknown, tier?: Tier): Dispose => {
    if (SILENT_EVENTS.includes(name)) return () => {};
    async function translated(event: EventOf<EventName>, context?: object): Promise<object> {
      const answer = Object(await handler(Object.assign(event, moreFields(event)), context));
      refuseOptions(`the result of ${name}`, answer, LACKING_ANSWERS[name]);
      if ("systemPrompt" in event && answer.message) event.messages.push(pith.mask(customMessage(answer.message)));
      if ("skills" in event) event.skills.push(...(answer.skillPaths ?? []).map(String));
      if ("prompts" in event) event.prompts.push(...(answer.promptPaths ?? []).map(String));
      return answer;
    }
    const ownName = (name === "resources_discover" ? "find_resources" : name) as EventName;
    return api.on(ownName, typeof handler === "function" ? translated : handler, tier);
  };
}
