// A request for approval is an ordinary `select` dialog, which is all that an RPC client needs. Its `picker` field says
// more, so that the terminal can draw it apart from other lists and an editor can show it as a permission request.

import type { Dialog, DialogAnswer } from "../core.ts";

export interface ApprovalChoice {
  /** One of the dialog's `options`, and so the `value` that answers it. */
  label: string;
  /** What an "always" will cover, in full. */
  detail?: string;
  kind: "allow_once" | "allow_always" | "reject_once";
}

export interface Approval {
  /** Such as "Run this command?" */
  title: string;
  why: string;
  /** The whole command, diff or JSON, with control characters spelt out. */
  text?: string;
  format?: "command" | "diff";
  /** The first allows once, and the last refuses. */
  choices: ApprovalChoice[];
  /** For a question about a host, this is the command that is running. A job that connects between calls has none. */
  toolCallId?: string;
}

/** A refusal may come with the words that the user typed. */
export type ApprovalAnswer = DialogAnswer & { reason?: string };

export function approvalOf(dialog: Dialog): Approval | undefined {
  return dialog.method === "select" && dialog.picker && "approval" in dialog.picker
    ? (dialog.picker.approval as Approval)
    : undefined;
}

declare module "../core/app/hooks.ts" {
  interface Concern {
    /** The concern is only that the call reaches outside the sandbox, so a yes to a folder or a prefix can cover it. */
    isOutside?: boolean;
  }

  interface Hooks {
    /** Add the hosts to which the user has said "always". */
    remembered_hosts: { hosts: string[] };
    /** Sent once for each command, host and decision. Loopback is left out, and so is all while `net(*)` opens all. */
    host_decided: { host: string; port: number; command?: string; verdict: Decision };
    /** A command's connection waits for this. Without a `decision` it is refused. */
    host_approval: {
      host: string;
      why: string;
      command?: string;
      toolCallId?: string;
      signal: AbortSignal;
      decision?: Decision;
    };
  }
}
