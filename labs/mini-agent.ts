// A whole coding agent on pith's core, in six steps. Run it with `bun labs/mini-agent.ts [SESSION.jsonl]`.
//
// Set OPENAI_API_KEY and OPENAI_MODEL for a real model, and OPENAI_BASE_URL and CONTEXT_WINDOW for another server.
// Without them, a scripted model answers. Type while it works to steer it. Ctrl+C interrupts, and quits when idle.
// There is no sandbox and no approval here: those are modules.

import { homedir } from "node:os";
import { Agent } from "../src/core/agent/agent.ts";
import { plainText } from "../src/core/io/text.ts";
import { budgetFor } from "../src/core/model/budget.ts";
import { fauxProvider } from "../src/core/model/faux.ts";
import { textOf } from "../src/core/model/messages.ts";
import { Models } from "../src/core/model/models.ts";
import { CARET, Renderer, type Size } from "../src/core/renderer/renderer.ts";
import { commitCompaction, planCompaction } from "../src/core/session/compaction/plan.ts";
import { measureContext } from "../src/core/session/compaction/size.ts";
import { summarize } from "../src/core/session/compaction/summarize.ts";
import { newHeader } from "../src/core/session/entries.ts";
import { FileStore } from "../src/core/session/file-store.ts";
import { Session } from "../src/core/session/session.ts";
import { fourTools, plainOperations } from "../src/core/tools/index.ts";

// 1. The model. A provider is one function from a request to a reply. The key stays out of the commands' variables.
const { OPENAI_API_KEY: apiKey, ...env } = process.env;
const { OPENAI_BASE_URL: baseUrl, OPENAI_MODEL: id = "gpt-5.4-mini", CONTEXT_WINDOW = "128000" } = env;
const models = new Models({ home: `${homedir()}/.mini-agent`, env });
const maxTokensField = baseUrl ? "max_tokens" : "max_completion_tokens";
const listed = { id, contextWindow: Number(CONTEXT_WINDOW), compat: { maxTokensField } } as const;
models.registerProvider("mine", { baseUrl: baseUrl ?? "https://api.openai.com/v1", apiKey, models: [listed] });
const faux = fauxProvider(({ messages }) =>
  messages.at(-1)?.role === "user" ? { calls: [{ name: "read", args: { path: "." } }] } : "I am a script, and looked.",
);
const { provider, model } =
  apiKey || baseUrl ? { provider: models.provider, model: await models.exact("mine", id) } : faux;

// 2. The tools: read, write, edit and bash. They reach this machine only through `operations`.
const cwd = process.cwd();
const { reserve, toolOutputBytes } = budgetFor(model);
const operations = plainOperations(cwd, homedir(), () => ({ cwd, env }));
const tools = fourTools({ operations, logFolder: "", outputBytes: () => toolOutputBytes, timeoutSeconds: () => 120 });

// 3. The session. Each message is one line of the file, and the next start goes on from there.
const session = new Session(new FileStore(process.argv[2] ?? "mini-agent.jsonl", newHeader(cwd), console.error));

// 4. The loop. Before each request, a context that nears the window is replaced by a summary and its latest messages.
const systemPrompt = `You are a coding agent in ${cwd}. Read before you edit, and check your work.`;
const { messages } = session.buildContext();
const agent = new Agent({ provider, model, tools, systemPrompt, messages, beforeRequest: compactIfFull });

async function compactIfFull(signal: AbortSignal): Promise<undefined> {
  const isFull = measureContext(session, agent.state.messages).tokens > model.contextWindow - reserve;
  const plan = isFull && planCompaction(session, model.contextWindow);
  if (!plan) return;
  const plainRequest = { model, tools: [], thinkingLevel: "off" as const, signal };
  const summary = await summarize(plan, (request) => provider({ ...request, ...plainRequest }, () => {}));
  commitCompaction(session, plan, summary, tools);
  agent.state.messages = session.buildContext().messages;
  draw("(compacted)");
}

// 5. The screen. Finished text goes into the terminal's scrollback once, and only the live lines below it are redrawn.
const size = (): Size => ({ columns: process.stdout.columns || 80, rows: process.stdout.rows || 24 });
const renderer = new Renderer(size());
process.stdout.on("resize", () => renderer.resize(size(), true));
let reply = "";
let draft = "";

function draw(finished = ""): void {
  const linesOf = (text: string): string[] => (text ? plainText(text).split("\n") : []);
  const status = agent.running ? "working, type to steer" : model.id;
  const wrapped = (text: string): string[] => linesOf(Bun.wrapAnsi(text, size().columns, { hard: true, trim: false }));
  const typing = `${wrapped(`[${status}] > ${draft}`).join("\n")}${CARET}`;
  const live = [...wrapped(reply), ...typing.split("\n")];
  process.stdout.write(renderer.frame(linesOf(finished), live));
}

agent.subscribe((event) => {
  const delta = event.type === "message_update" ? event.assistantMessageEvent : undefined;
  if (delta?.type === "text_delta") reply += delta.delta;
  if (event.type === "tool_execution_start") return draw(`* ${event.toolName} ${JSON.stringify(event.args)}`);
  if (event.type === "agent_settled") return draw(event.halt?.reason);
  if (event.type !== "message_end") return draw();
  const { message } = event;
  session.appendMessage(message);
  reply = "";
  if (message.role === "user") draw(`> ${textOf(message.content)}`);
  if (message.role === "assistant") draw(textOf(message.content));
});

// 6. The keyboard. Enter starts a run. During a run it steers: the message enters after the current tool calls.
let run: Promise<unknown> | undefined;

function submit(text: string): void {
  if (agent.running) agent.steer(text);
  else run = agent.prompt(text);
}

/** What was still queued goes back into the draft, so that it does not steer some later task. */
function interrupt(): void {
  const queued = agent.clearQueues().steering.filter((message) => message.role === "user");
  draft = [...queued.map(({ content }) => textOf(content)), draft].join(" ");
  agent.abort();
}

process.stdin.setRawMode?.(true);
draw(messages.length > 0 ? `(going on from ${session.file})` : "");
typing: for await (const typed of process.stdin.setEncoding("utf8")) {
  for (const key of Bun.stripANSI(typed)) {
    const isEnter = key === "\r" || key === "\n";
    if ((key === "\x03" || key === "\x04") && !agent.running) break typing;
    if (key === "\x03") interrupt();
    if (isEnter && draft.trim()) submit(draft);
    if (key === "\x7f") draft = [...draft].slice(0, -1).join("");
    else draft = isEnter ? "" : draft + plainText(key);
  }
  draw();
}
await run;
session.close();
process.stdout.write(renderer.erase());
