// Your six files, joined into an agent. Start it with the course's `run` command, and change it as you like.
//
// With no settings, a scripted model answers. For a real one, set OPENAI_BASE_URL to any Chat Completions server, with
// OPENAI_MODEL and, if the server wants one, OPENAI_API_KEY. CONTEXT_WINDOW is its window in tokens.
// There is no sandbox, so the tools in given/tools.ts are harmless. A tool that you add runs with all your rights.

import { appendFileSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { Agent } from "./2-queues.ts";
import { type Entry, Tree } from "./3-tree.ts";
import { buildContext, compact } from "./4-compaction.ts";
import { chatServer } from "./given/chat.ts";
import { Screen } from "./given/screen.ts";
import { startScriptedServer } from "./given/scripted-server.ts";
import { tools } from "./given/tools.ts";
import { type Item, type Message, tokensOf } from "./types.ts";

const HELP = `Enter sends a prompt, or steers during a run. Ctrl+C interrupts, or quits.
/later TEXT  queue a follow-up      /tree     list the places to go back to
/compact     summarise now          /go N     go to one of them
/new         start afresh`;

// The model. given/chat.ts reads its replies with your decoder (stage 5).
const { OPENAI_BASE_URL: baseUrl, OPENAI_MODEL: modelId = "default", OPENAI_API_KEY: apiKey } = process.env;
const server = chatServer(baseUrl ? { baseUrl, modelId, apiKey } : { baseUrl: startScriptedServer(), modelId });
const contextWindow = Number(process.env.CONTEXT_WINDOW ?? 8000);
if (!(contextWindow > 0)) {
  console.error("CONTEXT_WINDOW must be a number of tokens, such as 8000.");
  process.exit(1);
}

// The screen. given/screen.ts draws it with your renderer (stage 6).
const screen = new Screen({ status, onLine, onInterrupt });

// The session (stage 3). The next start goes on where this one ends.
const file = join(import.meta.dir, "session.jsonl");
appendFileSync(file, "", { mode: 0o600 });
const tree = new Tree(new TextDecoder().decode(readFileSync(file)), (text) => appendFileSync(file, text));

/** After a damaged line, the path may start with results whose calls are lost, and a server refuses those. */
function items(): Item[] {
  const all = tree.path().map((entry) => entry.item);
  const start = all.findIndex((item) => item.role !== "tool");
  return start === -1 ? [] : all.slice(start);
}

function describe(item: Item): string {
  if (item.role === "user") return `> ${item.text}`;
  if (item.role === "tool") return `  ${item.isError ? "error" : "result"}: ${item.text.split("\n", 1)[0]}`;
  if (item.role === "checkpoint") return `Compacted. The summary: ${item.summary}`;
  const calls = item.calls.map((call) => `* ${call.name} ${call.arguments}`);
  return [item.text, ...calls, item.truncated ? "(cut off at the output limit)" : ""].filter(Boolean).join("\n");
}

function append(item: Item): void {
  tree.append(item);
  screen.print(describe(item));
}

// Compaction (stage 4). It happens before a request, when the context has filled three quarters of the window.
const contextTokens = (): number => buildContext(items()).reduce((sum, message) => sum + tokensOf(message), 0);

async function compactTo(keepTokens: number, signal: AbortSignal): Promise<boolean> {
  const checkpoint = await compact(items(), keepTokens, (earlier, older) => server.summarize(earlier, older, signal));
  if (checkpoint) append(checkpoint);
  return checkpoint !== undefined;
}

async function context(signal: AbortSignal): Promise<Message[]> {
  if (contextTokens() > contextWindow * 0.75) await compactTo(contextWindow / 4, signal);
  return buildContext(items());
}

// The loop and the queues (stages 1 and 2).
const agent = new Agent({
  model: (messages, signal) => server.reply(messages, tools, signal, (text) => screen.stream(text)),
  tools,
  append,
  context,
});

async function prompt(text: string): Promise<void> {
  const ending = await agent.prompt(text);
  if (ending.kind !== "finished") screen.print(ending.kind === "failed" ? `Failed: ${ending.reason}` : "Interrupted.");
  screen.putBack(agent.takeQueued());
}

// The commands.
let compacting: AbortController | undefined;

async function compactNow(): Promise<void> {
  compacting = new AbortController();
  try {
    if (!(await compactTo(0, compacting.signal))) screen.print("There is nothing to compact.");
  } finally {
    compacting = undefined;
  }
}

/** Before each prompt of this branch, and at the end of every branch. */
function places(): { label: string; id: string | null }[] {
  const preview = ({ item }: Entry): string => describe(item).replaceAll("\n", " ").slice(0, 60);
  const path = tree.path();
  const before = (entry: Entry) => ({
    label: `before ${preview(entry)}`,
    id: entry === path[0] ? null : entry.parentId,
  });
  return [
    ...path.filter(({ item }) => item.role === "user").map(before),
    ...tree.tips().map((entry) => ({ label: `the end of a branch: ${preview(entry)}`, id: entry.id })),
  ];
}

function showTree(): void {
  const lines = places().map(({ label }, index) => `${index + 1}. ${label}`);
  screen.print(lines.join("\n") || "The tree is empty.");
}

function go(number: string): void {
  const place = places()[Number(number) - 1];
  if (place) tree.moveTo(place.id);
  screen.print(place ? `You are now at ${number}, ${place.label}` : "/go takes a number that /tree lists.");
}

function startAfresh(): void {
  tree.moveTo(null);
  screen.print("This is a new conversation. /tree still lists the others.");
}

/** A crash during a tool leaves calls without results, and a server refuses those. */
function answerOpenCalls(): void {
  const path = items();
  const replyAt = path.findLastIndex((item) => item.role !== "tool");
  const reply = path[replyAt];
  const open = reply?.role === "assistant" ? reply.calls.slice(path.length - replyAt - 1) : [];
  for (const { id } of open) append({ role: "tool", callId: id, text: "The agent was stopped.", isError: true });
}

async function onLine(line: string): Promise<void> {
  const [, command, rest = line] = line.match(/^(\/[a-z]+)(?:\s+|$)(.*)/s) ?? [];
  const isMessage = command === undefined || (command === "/later" && rest !== "");
  if (command === "/tree") return showTree();
  if (!isMessage && !["/go", "/new", "/compact"].includes(command)) return screen.print(HELP);
  if (isMessage && agent.running) {
    if (command) agent.followUp(rest);
    else agent.steer(rest);
    return screen.note(`(queued as ${command ? "a follow-up" : "steering"}: ${rest})`);
  }
  if (agent.running || compacting) {
    screen.note("Wait until the agent is idle, or press Ctrl+C.");
    return screen.putBack([line]);
  }
  if (command === "/go") return go(rest);
  if (command === "/new") return startAfresh();
  answerOpenCalls();
  await (isMessage ? prompt(rest) : compactNow());
}

function onInterrupt(): void {
  if (compacting) compacting.abort();
  else if (agent.running) agent.abort();
  else screen.quit();
}

function status(): string {
  const activity = compacting ? "compacting" : agent.running ? "working" : "idle";
  return `[${activity}, ${contextTokens()} of ${contextWindow} tokens]`;
}

const [first] = tree.path();
const greeting = [
  HELP,
  baseUrl ? `The model is ${modelId}.` : 'The model is a script. Try "add 2 and 3", or "wait 10" and steer it.',
  first && `Going on from ${tree.path().length} saved entries. /new starts afresh.`,
  first?.parentId && "A line of session.jsonl is damaged. /tree lists what came before it as a branch.",
];
await screen.run(greeting.filter(Boolean).join("\n"));
