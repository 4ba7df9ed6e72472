// Gets past a server that refuses a request for its form. The refusal's wording picks one change (remedies.ts), the user
// is told in a line, and the request goes out again. A change that helped holds for that model for the rest of the
// session, and is stored in it. No change is tried twice for one request, so the retries end.
//
//   400 "This model only supports single tool-calls at once!"  →  { compat: { singleToolCalls: true } }

import type { AssistantMessage, ModelRequest, Pith, Provider, StreamSink } from "../../core.ts";
import { isObject, mergeFields, nameOf } from "../../core.ts";
import { type Adjustments, adjusted } from "./adjustments.ts";

/** The `customType` of an entry whose data is all the adjustments in force, by model. */
const ADJUSTMENTS = "pith.adjustments";

export default function refusals(pith: Pith): void {
  let byModel: Record<string, Adjustments> = {};

  function store(data: typeof byModel): void {
    const isEmpty = Object.keys({ ...byModel, ...data }).length === 0;
    if (!isEmpty) pith.session.append({ type: "custom", customType: ADJUSTMENTS, data });
    byModel = data;
  }

  async function sendUntilTaken(send: Provider, request: ModelRequest, sink: StreamSink): Promise<AssistantMessage> {
    const name = nameOf(request.model);
    const known = byModel[name];
    const changes: Adjustments[] = [];
    for (let tried = known; ; ) {
      const sent = tried ? adjusted(request, tried) : request;
      const reply = await send(sent, sink);
      const remedy = reply.failure && (await import("./remedies.ts")).remedyFor({ reply, sent, tried }, changes);
      if (!remedy) {
        const kept = worthKeeping(reply, known, tried);
        if (kept && kept !== known) store({ ...byModel, [name]: kept });
        return reply;
      }
      pith.ui.warn(`${name} refused the request. Trying again ${remedy.how}.`);
      changes.push(remedy.change);
      tried = mergeFields(tried ?? {}, remedy.change);
    }
  }
  pith.registerRequests("refusals", (send) => (request, sink) => sendUntilTaken(send, request, sink));

  pith.on("session_start", ({ reason }) => {
    // The user may have raised a limit or replaced the server.
    if (reason === "reload") return store({});
    const entry = pith.session.recent.findLast((one) => one.type === "custom" && one.customType === ADJUSTMENTS);
    byModel = entry?.type === "custom" && isObject(entry.data) ? (entry.data as typeof byModel) : {};
  });
  // A resumed session is read back only as far as its last checkpoint.
  pith.on("session_compact", () => store(byModel));

  // Compaction and the budgets go by the agent's model, so it must have the window too.
  pith.on("before_request", () => {
    const { model } = pith.agent.state;
    const { contextWindow = Infinity } = byModel[nameOf(model)] ?? {};
    if (contextWindow < model.contextWindow) return pith.modelChoice.adopt({ model: { ...model, contextWindow } });
  });
}

/** Changes that did not end the refusals are forgotten, except for a window that the server named. */
function worthKeeping(reply: AssistantMessage, known?: Adjustments, tried?: Adjustments): Adjustments | undefined {
  // Credit may have been added since. If the limit still stands, the server names it again.
  if (reply.stopReason === "length" && known?.maxTokens) return { ...tried, maxTokens: undefined };
  const kind = reply.failure?.kind;
  if (kind ? kind === "network" || kind === "rateLimit" : reply.stopReason !== "aborted") return tried;
  const contextWindow = tried?.contextWindow;
  return contextWindow === known?.contextWindow ? known : { ...known, contextWindow };
}
