// `/plan`: a mode in which the model may read and run commands, but change nothing in the project.
//
// The sandbox keeps commands from writing, and this module refuses the calls that the sandbox cannot see. The model learns
// of the mode from an appended message, so the system prompt and the tools, and with them the prompt cache, stay the same.

import type { AgentMessage, Handler, Hooks, Pith } from "../../core.ts";
import { messageOf, notice, userMessage } from "../../core.ts";
import type { Approval, ApprovalAnswer } from "../../shared/approval.ts";
import { SLASH_COMMAND } from "../../shared/usage.ts";

const ON =
  "Plan mode is on. Read files and run commands to understand the task, but change nothing: the project is read-only. " +
  "End with a plan that names each file and its change, and how to check the result. The user then decides.";
const OFF = "Plan mode is off. You may change files again.";
const OFFER: Approval = {
  title: "Carry out this plan?",
  why: "Plan mode ends with a yes. With any other answer, the model keeps planning.",
  choices: [
    { label: "Yes, carry it out", kind: "allow_once" },
    { label: "No, keep planning", kind: "reject_once" },
  ],
};

export default function plan(pith: Pith): void {
  let isOn = false;
  /** What the model's context last said of the mode. Undefined when the context has been replaced since. */
  let isToldOn: boolean | undefined;

  async function switchTo(wanted: boolean): Promise<void> {
    const { isEnforced } = await pith.fire("plan_mode_changed", { isOn: wanted });
    if (wanted && !isEnforced) {
      await pith.fire("plan_mode_changed", { isOn: false });
      throw new Error("Plan mode needs the sandbox to keep commands from writing, and there is none. See pith doctor.");
    }
    isOn = wanted;
    pith.ui.show({ method: "setStatus", statusKey: "plan", statusText: isOn ? "plan mode" : undefined });
  }

  const offerToCarryOut: Handler<"after_turn"> = async ({ more, nudge, message }) => {
    if (!isOn || more || nudge || message.stopReason !== "stop") return {};
    const options = OFFER.choices.map(({ label }) => label);
    const dialog = { method: "select", title: OFFER.title, options, picker: { approval: OFFER } } as const;
    const { value, reason }: ApprovalAnswer = await pith.ui.ask(dialog, { signal: pith.signal });
    if (reason) await takeAsPrompt(reason);
    if (value !== options[0]) return {};
    await switchTo(false);
    return { nudge: userMessage("Carry out the plan.") };
  };

  /** A command cannot run within the run that is asking, so it goes to the editor, like text that cannot be sent. */
  async function takeAsPrompt(text: string): Promise<void> {
    const giveBack = (): void => pith.ui.show({ method: "set_editor_text", text, keepDraft: true });
    if (SLASH_COMMAND.test(text)) return giveBack();
    await pith.prompts
      .send({ message: text, attach: true, literal: true, streamingBehavior: "steer" })
      .catch((error) => {
        pith.ui.notify(messageOf(error), "error");
        giveBack();
      });
  }

  pith.registerCommand("plan", {
    description: "Switch plan mode, in which nothing is changed; with a task, plan it",
    async handler(task) {
      await switchTo(task !== "" || !isOn);
      const state = isOn ? "Plan mode: the model can read and run commands, but change nothing." : "Plan mode is off.";
      if (task) await pith.prompts.send({ message: task, attach: true, literal: true, streamingBehavior: "steer" });
      else pith.ui.notify(state);
    },
  });
  pith.on("plan_mode", async ({ set }) => {
    if (set !== undefined) await switchTo(set);
    return { isOn };
  });

  for (const event of ["session_changed", "compaction_end"] as const) {
    pith.on(event, () => {
      isToldOn = undefined;
    });
  }
  pith.on("before_request", async () => {
    isToldOn ??= lastWordIsOn(pith.agent.state.messages);
    if (isOn !== isToldOn) await pith.tell(notice("plan", isOn ? ON : OFF, false));
    isToldOn = isOn;
  });
  pith.on("tool_approval", (event) => (isOn ? judge(event) : undefined), "early");
  pith.on("after_turn", offerToCarryOut, "late");
}

function lastWordIsOn(messages: AgentMessage[]): boolean {
  const last = messages.findLast((message) => message.role === "custom" && message.customType === "plan");
  return last?.role === "custom" && last.content === ON;
}

function judge({ effects, concerns }: Hooks["tool_approval"]): Partial<Hooks["tool_approval"]> | undefined {
  const { reads, writes, command, unsandboxed } = effects;
  const reason = "Plan mode is on, so nothing may be changed yet.";
  if (writes?.length || unsandboxed) return { decision: { decision: "denied", by: "policy", reason } };
  if (!reads && command === undefined)
    concerns.push({ about: "call", why: "Plan mode is on, and this tool may change things." });
}
