// Keeps secrets from the model, and so from sessions, logs, exports and the audit record. Each becomes a mask. They are
// found by their shape (shapes.ts) and by their value (values.ts), which is learnt from where they are kept (places.ts).

import type { Handler, Pith } from "../../core.ts";
import { STANDS_IN } from "./file-masks.ts";
import { maskUntilJobEnds } from "./kept-log.ts";
import { ANY_MASK, toBytes } from "./masker.ts";
import { maskedOperations } from "./operations.ts";
import { Secrets } from "./secrets.ts";

const TYPED_NOTICE = "A secret in your message was masked. The model can still put it into files and commands.";
const NOT_HERE = `${STANDS_IN} Only write and edit turn it back. A command can use the value through its variable or file.`;

if (process.argv[2] === "--mask-kept-job") await maskUntilJobEnds();

export default function secrets(pith: Pith): void {
  let state: Secrets | undefined;
  function current(): Secrets {
    state ??= new Secrets(pith);
    return state.refresh();
  }

  function maskTyped(text: string): string {
    state?.markStale();
    const { masker, typed } = current();
    const masked = masker.maskText(text);
    if (masked === text) return text;
    for (const secret of masker.secretsIn(toBytes(text))) typed.set(masker.maskOf(secret), secret);
    pith.ui.notify(TYPED_NOTICE);
    return masked;
  }

  const maskPrompt: Handler<"input"> = ({ text }) => {
    const masked = maskTyped(text);
    return masked === text ? undefined : { action: "transform", text: masked };
  };
  const refuseMasks: Handler<"tool_approval"> = ({ call, effects }) => {
    const masks = JSON.stringify(call.arguments).match(ANY_MASK);
    if (!masks) return undefined;
    // A tool that can preview its change works through the operations, which turn a mask back or refuse it.
    const isFileTool = effects.writes && pith.agent.state.tools.find(({ name }) => name === call.name)?.preview;
    if (isFileTool || (effects.command && masks.every((mask) => current().typed.has(mask)))) return undefined;
    return { decision: { decision: "denied", by: "policy", reason: NOT_HERE } };
  };
  const noteOldTexts: Handler<"tool_approval"> = ({ call, effects }) => {
    const [{ edits }, path] = [call.arguments, effects.writes?.[0]];
    if (!path || !Array.isArray(edits)) return;
    const texts = current().oldTexts.getOrInsert(path, []);
    for (const edit of edits) texts.push(String(Object(edit).oldText));
  };

  pith.registerMask("secrets", (value) => current().masker.maskValue(value));
  pith.registerOperations("secrets", (inner) => maskedOperations(inner, current), "late");
  pith.on("load", () => state?.markStale(), "early");
  pith.on("secrets_found", ({ values }) => current().places.learnVariables(values));
  pith.on("input", maskPrompt, "late");
  pith.on("words_typed", ({ text }) => ({ text: maskTyped(text) }));
  pith.on("tool_approval", refuseMasks, "early");
  pith.on("tool_approval", noteOldTexts, "early");
  pith.on("turn_end", () => state?.oldTexts.clear());
}
