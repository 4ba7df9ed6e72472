// Keeps secrets from the model, and so from sessions, logs, exports and the audit record. Each becomes a mask. They are
// found by their shape (shapes.ts) and by their value (values.ts), which is learnt from where they are kept (places.ts).

import type { Handler, Pith } from "../../core.ts";
import { ANY_MASK } from "./masker.ts";
import { MASK_REFUSAL, maskedOperations } from "./operations.ts";
import { Secrets } from "./secrets.ts";

const TYPED_NOTICE = "A secret in your message was masked. The model can still put it into files and commands.";

export default function secrets(pith: Pith): void {
  let state: Secrets | undefined;
  function current(): Secrets {
    state ??= new Secrets(pith);
    return state.refresh();
  }

  const maskPrompt: Handler<"input"> = ({ text }) => {
    state?.markStale();
    const { masker, typed } = current();
    const masked = masker.maskText(text, typed);
    if (masked === text) return undefined;
    pith.ui.notify(TYPED_NOTICE);
    return { action: "transform", text: masked };
  };
  const refuseMasks: Handler<"tool_approval"> = ({ call, effects }) => {
    const masks = JSON.stringify(call.arguments).match(ANY_MASK);
    if (!masks) return undefined;
    // A tool that can preview its change works through the operations, which turn a mask back or refuse it.
    const isFileTool = effects.writes && pith.agent.state.tools.find(({ name }) => name === call.name)?.preview;
    if (isFileTool || (effects.command && masks.every((mask) => current().typed.has(mask)))) return undefined;
    return { decision: { decision: "denied", by: "policy", reason: MASK_REFUSAL } };
  };

  pith.registerMask("secrets", (value) => current().masker.maskValue(value));
  pith.registerOperations("secrets", (inner) => maskedOperations(inner, current), "late");
  pith.on("load", () => state?.markStale(), "early");
  pith.on("secrets_found", ({ values }) => current().places.learnVariables(values));
  pith.on("input", maskPrompt, "late");
  pith.on("tool_approval", refuseMasks, "early");
}
