// Keeps the keys that pith knows from the model and from commands. A key becomes a mask in all that tools return,
// and a mask is never let back into a file.

import { type Env, type Handler, MASK, maskKeys, type Operations, type Pith } from "../../core.ts";

const MASK_REFUSAL = "It holds a [masked key], which only stands for the real one. Leave that text as it is.";

export default function secrets(pith: Pith): void {
  /** The list grows as key commands run and tokens are renewed, so it is asked for each time. */
  const knownKeys = (): string[] => pith.models.keys.secrets(pith.models.keyHolders()).filter(looksReal);

  /** What holds no key is returned as it is. */
  function mask<Value>(value: Value): Value {
    const keys = knownKeys();
    if (keys.length === 0 || !someText(value, (text) => maskKeys(text, keys) !== text)) return value;
    return JSON.parse(JSON.stringify(value), (_, part) => (typeof part === "string" ? maskKeys(part, keys) : part));
  }

  /** Without the providers' variables, or any other that holds a known key. */
  function withoutKeys(env: Env): Env {
    const [names, keys] = [pith.models.keys.variables(pith.models.keyHolders()), knownKeys()];
    const safe = Object.entries(env).filter(
      ([name, value]) => !names.includes(name) && !keys.some((key) => value?.includes(key)),
    );
    return Object.fromEntries(safe);
  }

  const withSafeVariables = (inner: Operations): Operations => ({
    ...inner,
    spawn: (request) => inner.spawn({ ...request, env: withoutKeys(request.env ?? pith.options.env) }),
  });
  const refuseMasks: Handler<"tool_approval"> = ({ call }) => {
    if (!someText(call.arguments, (text) => MASK.test(text))) return undefined;
    return { decision: { decision: "denied", by: "policy", reason: MASK_REFUSAL } };
  };

  pith.registerMask("keys", mask);
  pith.registerOperations("secrets", withSafeVariables, "late");
  pith.on("tool_approval", refuseMasks, "early");
}

/** Local servers take stand-ins such as `ollama` or `not-needed`, which are also ordinary words. */
function looksReal(key: string): boolean {
  return key.length >= 16 || /\d/.test(key);
}

function someText(value: unknown, test: (text: string) => boolean): boolean {
  if (typeof value === "string") return test(value);
  return typeof value === "object" && value !== null && Object.values(value).some((part) => someText(part, test));
}
