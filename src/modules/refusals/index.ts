// Gets past a server that refuses a request for its form. The refusal's wording picks one change (remedies.ts), the user
// is told in a line, and the request goes out again. A change that helped holds for that model for the rest of the
// session, and is stored in it. A change is never tried twice, so the retries end.
//
//   400 "This model only supports single tool-calls at once!"  →  { compat: { singleToolCalls: true } }

import type { Pith, Provider } from "../../core.ts";
import { isObject, nameOf } from "../../core.ts";
import type { Adjustments } from "./adjustments.ts";

/** The `customType` of an entry whose data is all the adjustments in force, by model. */
const ADJUSTMENTS = "pith.adjustments";

export default function refusals(pith: Pith): void {
  let byModel: Record<string, Adjustments> = {};

  function store(all: typeof byModel): void {
    if (Object.keys({ ...byModel, ...all }).length > 0)
      pith.session.append({ type: "custom", customType: ADJUSTMENTS, data: all });
    byModel = all;
  }

  pith.on("session_start", ({ reason }) => {
    // The user may have raised a limit or replaced the server.
    if (reason === "reload") return store({});
    const entry = pith.session.recent.findLast((one) => one.type === "custom" && one.customType === ADJUSTMENTS);
    byModel = entry?.type === "custom" && isObject(entry.data) ? (entry.data as typeof byModel) : {};
  });
  // A resumed session is read back only as far as its last checkpoint.
  pith.on("session_compact", () => store(byModel));

  // Compaction and the budgets go by the agent's model, so it must have the window too.
  pith.on("before_request", async () => {
    const { model } = pith.agent.state;
    const { contextWindow = Infinity } = byModel[nameOf(model)] ?? {};
    if (contextWindow < model.contextWindow) await pith.modelChoice.adopt({ model: { ...model, contextWindow } });
  });

  const withRemedies =
    (send: Provider): Provider =>
    async (request, sink) => {
      const name = nameOf(request.model);
      const known = byModel[name];
      for (let tried = known; ; ) {
        const sent = tried ? (await import("./adjustments.ts")).adjusted(request, tried) : request;
        const reply = await send(sent, sink);
        const { failure, errorMessage = "", content } = reply;
        const remedy =
          failure &&
          content.length === 0 &&
          (await import("./remedies.ts")).remedyFor({ failure, errorMessage, sent, tried });
        if (remedy) {
          pith.ui.warn(`${name} refused the request. Trying again ${remedy.how}.`);
          tried = remedy.adjustments;
          continue;
        }
        // A window that the server named is right even if the request is still too long for it.
        if (failure?.kind === "overflow")
          tried = tried?.contextWindow ? { ...known, contextWindow: tried.contextWindow } : known;
        else if (failure?.kind === "refused" || failure?.kind === "image") tried = known;
        if (tried && !Bun.deepEquals(tried, known)) store({ ...byModel, [name]: tried });
        return reply;
      }
    };
  pith.registerRequests("refusals", withRemedies);
}
