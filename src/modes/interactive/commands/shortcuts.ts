// What the keys do that have no slash command.

import type { Client } from "../client.ts";
import { callsIn, storedLines } from "../views/message.ts";

/** The whole branch, with what compaction replaced and every line of output. */
export async function readTranscript({ app, host }: Client): Promise<void> {
  const { messages } = await app.send({ type: "get_transcript" });
  const { cwd } = app.options;
  const calls = callsIn(messages);
  const parts = messages.map((message) => (width: number) => storedLines(message, { width, cwd, full: true }, calls));
  host.read({ title: "Transcript", parts, startAtEnd: true });
}

/** Lines in the scrollback cannot be taken back, so this is for the thinking still to come. */
export async function toggleThinking({ app, transcript, keymap }: Client): Promise<void> {
  transcript.hideThinking = !transcript.hideThinking;
  const hidden = `Thinking is collapsed. ${keymap.label("app.tools.expand")} still shows it.`;
  transcript.remark(transcript.hideThinking ? hidden : "Thinking is shown.");
  await app.send({ type: "set_setting", key: "hideThinkingBlock", value: transcript.hideThinking });
}

export async function cycleThinking({ app, status }: Client): Promise<void> {
  if (!status.state?.model?.reasoning) throw new Error("This model has no thinking levels.");
  await app.send({ type: "cycle_thinking_level" });
}
