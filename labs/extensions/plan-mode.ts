// Plan mode: the model may look but not change, until you accept its plan. Toggle it with /planning or Ctrl+Alt+P.
// It blocks calls and adds a message. Taking tools away would work too, but would throw away the prompt cache.

import type { ExtensionAPI, ExtensionContext } from "../../src/index.ts";

const HARMLESS_TOOLS = ["read", "todo"];
// This keeps a well-meaning model on track. It is not a boundary: for that, start pith with --sandbox read-only.
const LOOKS_ONLY = /^(ls|cat|head|tail|wc|pwd|grep|rg|git (status|log|diff|show|ls-files))( |$)/;
const DOES_MORE = /[;&<>`$\n]|--(pre|output|ext-diff|hostname-bin)/;

const PLANNING = "Plan mode is on. Read what you need, change nothing, and end with a numbered plan.";
const NOT_PLANNING = "Plan mode is off. You may change files again.";
const [STAY, CARRY_OUT] = ["Keep planning", "Carry out the plan"];

export default function (pi: ExtensionAPI): void {
  let planning = false;

  function show(ctx: ExtensionContext): void {
    ctx.ui.setStatus("plan-mode", planning ? "plan mode" : undefined);
  }

  function toggle(ctx: ExtensionContext): void {
    planning = !planning;
    pi.appendEntry("plan-mode", planning);
    if (!planning) pi.sendMessage({ customType: "plan-mode", content: NOT_PLANNING, display: false });
    show(ctx);
  }

  function restore(_event: unknown, ctx: ExtensionContext): void {
    const saved = ctx.sessionManager.getBranch().findLast((e) => e.type === "custom" && e.customType === "plan-mode");
    planning = saved?.type === "custom" && saved.data === true;
    show(ctx);
  }

  pi.registerCommand("planning", { description: "Turn plan mode on or off", handler: (_args, ctx) => toggle(ctx) });
  pi.registerShortcut("ctrl+alt+p", { description: "Turn plan mode on or off", handler: toggle });
  pi.on("session_start", restore);
  pi.on("session_tree", restore);

  pi.on("before_agent_start", () => {
    if (planning) return { message: { customType: "plan-mode", content: PLANNING, display: false } };
  });

  pi.on("tool_call", ({ toolName, input }) => {
    if (!planning || HARMLESS_TOOLS.includes(toolName)) return;
    if (toolName === "bash" && onlyLooks(String(input.command))) return;
    return { block: true, reason: "Plan mode allows only reading. Put this step into your plan." };
  });

  pi.on("agent_settled", async ({ halt }, ctx) => {
    if (!planning || halt || (await ctx.ui.select("What next?", [STAY, CARRY_OUT])) !== CARRY_OUT) return;
    toggle(ctx);
    pi.sendUserMessage("Carry out the plan.");
  });
}

function onlyLooks(command: string): boolean {
  return !DOES_MORE.test(command) && command.split("|").every((part) => LOOKS_ONLY.test(part.trim()));
}
