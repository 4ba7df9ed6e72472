// The commands that only tell: /help, /session, /context and /copy.

import type { Message } from "../../../model/types.ts";
import { hang, pad, widthOf } from "../../../terminal/layout.ts";
import { bold, cyan, dim } from "../../../terminal/style.ts";
import { oneLine } from "../../../text/excerpt.ts";
import { plainText } from "../../../text/plain.ts";
import { KEY_HELP } from "../bindings.ts";
import type { Client } from "../client.ts";
import { compact, dollars, plural } from "../views/format.ts";
import { imagePlaceholder, joinBlocks } from "../views/message.ts";

type Row = [name: string, text: string];

export function help({ commands, keymap, shortcuts, transcript, host }: Client): void {
  const keys: Row[] = [
    ...Object.entries(KEY_HELP).map(([action, text]): Row => [keymap.label(action), text]),
    ...[...shortcuts.values()].map(({ key, description }): Row => [key, description ?? ""]),
  ];
  const prefixes: Row[] = [
    ["@path", "Attach a file or an image"],
    ["!command", "Run it and share the output"],
    ["!!command", "Run it and keep it from the model"],
  ];
  const slashes = commands.map(({ name, description }): Row => [`/${name}`, description ?? ""]);
  transcript.say(joinBlocks([slashes, prefixes, keys].map((rows) => columns(rows, host.width))));
}

export async function session({ app, transcript, host, status }: Client): Promise<void> {
  const { tokens, contextUsage, ...stats } = await app.send({ type: "get_session_stats" });
  const rows: Row[] = [
    ["Name", status.state?.sessionName ?? "none (set one with /name)"],
    ["Id", stats.sessionId],
    [
      "Messages",
      `${plural(stats.userMessages, "prompt")}, ${stats.assistantMessages} from the model, ${plural(stats.toolCalls, "tool call")}`,
    ],
    ["Tokens", `${compact(tokens.input)} in, ${compact(tokens.output)} out`],
    ["Cache", `${compact(tokens.cacheRead)} read, ${compact(tokens.cacheWrite)} written`],
    [
      "Context",
      contextUsage ? `${compact(contextUsage.tokens)} of ${compact(contextUsage.contextWindow)}` : "no model",
    ],
    ["Cost", dollars(stats.cost)],
  ];
  transcript.say([...columns(rows, host.width), dim(plainText(stats.sessionFile ?? "This session is not saved."))]);
}

export async function context({ app, host }: Client): Promise<void> {
  const { systemPrompt, tools, messages } = await app.send({ type: "get_context" });
  const sum = (parts: { tokens: number }[]): number => parts.reduce((total, part) => total + part.tokens, 0);
  const totals: Row[] = [
    ["System prompt", String(systemPrompt.tokens)],
    [plural(tools.length, "tool"), String(sum(tools))],
    [plural(messages.length, "message"), String(sum(messages))],
    ["In all", String(sum([systemPrompt, ...tools, ...messages]))],
  ];
  const part = (title: string, tokens: number, text: string) => (): string[] => [
    `${bold(cyan(oneLine(title)))} ${dim(plural(tokens, "token"))}`,
    ...plainText(text).split("\n"),
  ];
  const parts = [
    part("System prompt", systemPrompt.tokens, systemPrompt.text),
    ...tools.map(({ tool, tokens }) =>
      part(`Tool ${tool.name}`, tokens, `${tool.description}\n${JSON.stringify(tool.parameters)}`),
    ),
    ...messages.map(({ message, tokens }, index) => part(`${index + 1}. ${message.role}`, tokens, contentOf(message))),
  ];
  const summary = (width: number): string[] => [
    bold("The next request, in estimated tokens"),
    ...columns(totals, width),
  ];
  host.read({ title: "Context", parts: [summary, ...parts] });
}

export async function copy({ app, host, transcript }: Client): Promise<void> {
  const { text } = await app.send({ type: "get_last_assistant_text" });
  if (!text) throw new Error("There is no reply to copy yet.");
  // Pasted into a shell, a control character in the reply could act as a key.
  const clean = plainText(text);
  const byTerminal = host.copy(clean);
  const byProgram = await copyWithProgram(clean, app.options.env);
  if (!byTerminal && !byProgram) throw new Error("There is no clipboard here. Save the session with /export.");
  transcript.remark(byProgram ? "Copied the last reply." : "Asked the terminal to copy the last reply.");
}

/** For terminals that ignore OSC 52. */
async function copyWithProgram(text: string, env: Record<string, string | undefined>): Promise<boolean> {
  const programs = [
    ["pbcopy"],
    env.WAYLAND_DISPLAY && ["wl-copy"],
    env.DISPLAY && ["xclip", "-selection", "clipboard"],
    env.TMUX && ["tmux", "load-buffer", "-w", "-"],
  ];
  const command = programs.find((program) => program && Bun.which(program[0] ?? "", { PATH: env.PATH ?? "" }));
  if (!command) return false;
  return (await Bun.spawn(command, { env, stdio: [new Blob([text]), "ignore", "ignore"], timeout: 3000 }).exited) === 0;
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
  return rows.flatMap(([name, text]) => hang(`${cyan(pad(oneLine(name), size))}  `, oneLine(text), width));
}
