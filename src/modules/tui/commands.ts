// The terminal's own slash commands, and what the keys do that have no command.

import { type Message, plainText, type ToolSpec, widthOf } from "../../core.ts";
import { cycleLevel, lastReply, nextRequest, transcriptOf } from "../../shared/client.ts";
import { saveSetting } from "../../shared/json-edit.ts";
import { contextUsage, statsIn } from "../../shared/session-stats.ts";
import { blue, bold, dim } from "../../shared/style.ts";
import { ACTIONS } from "../../shared/terminal/keymap.ts";
import { hang, pad } from "../../shared/terminal/layout.ts";
import { dollars, oneLine, plural, shortCount } from "../../shared/text.ts";
import { trustedEnv } from "../../shared/trusted-env.ts";
import type { Client } from "./client.ts";
import { copyWithProgram } from "./clipboard.ts";
import { callsIn, imagePlaceholder, joinBlocks, storedLines } from "./views/message.ts";

type Row = [name: string, text: string];

/** Each with the event that a module must hear for it to work. */
const PREFIXES = [
  ["attach", "@path", "Attach a file or an image"],
  ["user_command", "!command", "Run it and share the output"],
  ["user_command", "!!command", "Run it and keep it from the model"],
] as const;

export async function quit({ pith, ended }: Client): Promise<void> {
  const { stopping } = await pith.fire("before_quit", { stopping: [] });
  if (stopping.length === 0 || (await pith.ui.confirm("Quit, and stop these?", stopping.join("\n")))) ended.resolve(0);
}

/** It waits for a run to end, since a compaction would stop it. Interrupting the run calls the compaction off too. */
export async function compact({ pith, transcript }: Client, instructions: string): Promise<void> {
  const { signal } = pith;
  if (signal) transcript.remark("pith will compact when this run ends.");
  await pith.idle();
  if (signal?.aborted) transcript.remark("Not compacted.");
  else await pith.compaction.compact(instructions || undefined);
}

/** The whole branch, with what compaction replaced and every line of output. */
export function readTranscript({ pith, host, transcript }: Client): void {
  const messages = transcriptOf(pith.session);
  const calls = callsIn(messages);
  const view = { ...transcript.view, full: true, hideThinking: false };
  const parts = messages.map((message) => (width: number) => storedLines(message, { ...view, width }, calls));
  host.showDocument({ title: "Transcript", parts, startAtEnd: true });
}

/** Lines in the scrollback cannot be taken back, so this is for the thinking still to come. */
export async function toggleThinking({ pith, transcript, keymap }: Client): Promise<void> {
  const hide = !pith.settings.hideThinkingBlock;
  const expandKey = keymap.label("app.tools.expand");
  transcript.remark(hide ? `Thinking is collapsed. ${expandKey} still shows it.` : "Thinking is shown.");
  // The choice holds for this run even if it cannot be saved, or a project's settings override it.
  await saveSetting(pith, "hideThinkingBlock", hide).finally(() => pith.settingLayers.set("hideThinkingBlock", hide));
}

export async function cycleThinking({ pith }: Client): Promise<void> {
  if (!pith.model?.reasoning) throw new Error("This model has no thinking levels.");
  await cycleLevel(pith);
}

export function help({ pith, keymap, transcript, output }: Client): void {
  const keys: Row[] = [
    ...Object.entries(ACTIONS).flatMap(([action, { help }]): Row[] => (help ? [[keymap.label(action), help]] : [])),
    ...[...pith.registered.shortcuts.byName()].map(([key, { description }]): Row => [key, description ?? ""]),
  ];
  const slashes = [...pith.prompts.commands()].map(([name, { description }]): Row => [`/${name}`, description ?? ""]);
  const prefixes = PREFIXES.filter(([event]) => pith.hears(event)).map(([, ...row]): Row => row);
  transcript.say(joinBlocks([slashes, prefixes, keys].map((rows) => columns(rows, output.width))));
}

export async function session({ pith, transcript, output }: Client): Promise<void> {
  const stats = statsIn(pith.session);
  const [totals, usage] = [await stats.count(), contextUsage(pith)];
  const calls = plural(totals.toolCalls, "tool call");
  const rows: Row[] = [
    ["Name", stats.name ?? "none (set one with /name)"],
    ["Id", stats.header.id],
    ["Messages", `${plural(totals.userMessages, "prompt")}, ${totals.assistantMessages} from the model, ${calls}`],
    ["Tokens", `${shortCount(totals.input)} in, ${shortCount(totals.output)} out`],
    ["Cache", `${shortCount(totals.cacheRead)} read, ${shortCount(totals.cacheWrite)} written`],
    ["Context", usage ? `${shortCount(usage.tokens)} of ${shortCount(usage.contextWindow)}` : "no model"],
    ["Cost", dollars(totals.cost)],
  ];
  transcript.say([...columns(rows, output.width), dim(plainText(stats.file ?? "This session is not saved."))]);
}

export async function context({ pith, host }: Client): Promise<void> {
  const { systemPrompt, tools, messages } = await nextRequest(pith);
  const sum = (parts: { tokens: number }[]): number => parts.reduce((total, part) => total + part.tokens, 0);
  const totals: Row[] = [
    ["System prompt", String(systemPrompt.tokens)],
    [plural(tools.length, "tool"), String(sum(tools))],
    [plural(messages.length, "message"), String(sum(messages))],
    ["In all", String(sum([systemPrompt, ...tools, ...messages]))],
  ];
  const part = (title: string, tokens: number, text: string) => (): string[] => [
    `${bold(oneLine(title))} ${dim(plural(tokens, "token"))}`,
    ...plainText(text).split("\n"),
  ];
  const describe = ({ description, parameters }: ToolSpec): string => `${description}\n${JSON.stringify(parameters)}`;
  const parts = [
    part("System prompt", systemPrompt.tokens, systemPrompt.text),
    ...tools.map(({ tool, tokens }) => part(`Tool ${tool.name}`, tokens, describe(tool))),
    ...messages.map(({ message, tokens }, index) => part(`${index + 1}. ${message.role}`, tokens, contentOf(message))),
  ];
  const summary = (width: number) => [bold("The next request, in estimated tokens"), ...columns(totals, width)];
  host.showDocument({ title: "Context", parts: [summary, ...parts] });
}

export async function copy({ pith, output, transcript }: Client): Promise<void> {
  const text = lastReply(pith.agent.state.messages);
  if (!text) throw new Error("There is no reply to copy yet.");
  // Pasted into a shell, a control character in the reply could act as a key.
  const clean = plainText(text);
  output.copy?.(clean);
  const byProgram = await copyWithProgram(clean, trustedEnv(pith));
  if (!output.copy && !byProgram) throw new Error("There is no clipboard here. Save the session with /export.");
  transcript.remark(byProgram ? "Copied the last reply." : "Asked the terminal to copy the last reply.");
}

function contentOf({ content }: Message): string {
  if (typeof content === "string") return content;
  const blocks = content.map((block) => {
    if (block.type === "toolCall") return `[call] ${block.name} ${JSON.stringify(block.arguments)}`;
    if (block.type === "thinking") return `[thinking] ${block.thinking}`;
    return block.type === "image" ? imagePlaceholder(block) : block.text;
  });
  return blocks.join("\n");
}

function columns(rows: Row[], width: number): string[] {
  const size = Math.min(14, Math.max(...rows.map(([name]) => widthOf(name))));
  return rows.flatMap(([name, text]) => hang(`${blue(pad(oneLine(name), size))}  `, oneLine(text), width));
}
