// Messages, sessions on disk, and an orchestrator with a scripted model.

import { readFileSync } from "node:fs";
import { join } from "node:path";
import { Type } from "@sinclair/typebox";
import { emptyUsage } from "../../src/core/model/messages.ts";
import { App, FileStore, fauxProvider, newHeader, Session, textOf, userMessage } from "../../src/index.ts";
import { CountingStore } from "../../src/shared/session-stats.ts";
import { afterTest, scratch } from "../support/scratch.ts";

export const user = userMessage;

export function reply(content, more = {}) {
  const blocks = typeof content === "string" ? [{ type: "text", text: content }] : content;
  const usage = { ...emptyUsage(), input: 10, output: 1, cost: { ...emptyUsage().cost, total: 0.5 } };
  const stopReason = blocks.some((block) => block.type === "toolCall") ? "toolUse" : "stop";
  const origin = { api: "openai-completions", provider: "mock", model: "m" };
  return { role: "assistant", content: blocks, ...origin, usage, stopReason, timestamp: 1, ...more };
}

export const toolCall = (id, name = "bash", args = { command: id }) => ({
  type: "toolCall",
  id,
  name,
  arguments: args,
});

export function result(toolCallId, text, more = {}) {
  const content = [{ type: "text", text }];
  return { role: "toolResult", toolCallId, toolName: "bash", content, isError: false, timestamp: 1, ...more };
}

export const textsOf = (messages) => messages.map((message) => message.summary ?? textOf(message.content));
export const contextOf = (session) => textsOf(session.buildContext().messages);
export const say = (session, ...texts) => texts.map((text) => session.appendMessage(user(text)));

export const newPath = () => join(scratch(), "session.jsonl");
export const linesOf = (path) => readFileSync(path, "utf8").trimEnd().split("\n");
export const recordsOf = (path) => linesOf(path).map((line) => JSON.parse(line));

/** As the history module opens one, with its name and totals. */
export const sessionOver = (store) => new Session(new CountingStore(store));

export function open(path, warnings = []) {
  const session = sessionOver(new FileStore(path, newHeader("/project"), (warning) => warnings.push(warning)));
  afterTest(() => session.close());
  return session;
}

export function reopen(session, warnings) {
  session.close();
  return open(session.file, warnings);
}

/** A file from entries without a place: each gets the id `e1`, `e2`... and the one before as its parent. */
export function fileOf(entries, header = {}) {
  const timestamp = "2026-01-01T00:00:00.000Z";
  const placed = entries.map((entry, index) => ({
    id: `e${index + 1}`,
    parentId: index > 0 ? `e${index}` : null,
    timestamp,
    ...(entry.role ? { type: "message", message: entry } : entry),
  }));
  const records = [{ type: "session", version: 3, id: "from-pi", timestamp, cwd: "/project", ...header }, ...placed];
  return join(scratch({ "pi.jsonl": records.map((record) => `${JSON.stringify(record)}\n`).join("") }), "pi.jsonl");
}

export const isSummaryRequest = (request) =>
  textOf(request.messages.at(-1).content).includes("Write one summary of all the above");
export const sentText = (request) => textsOf(request.messages).join("\n");

/** Returns about `bytes` of text. */
const filler = {
  name: "fill",
  description: "Returns text.",
  parameters: Type.Object({ bytes: Type.Number(), tag: Type.String() }),
  execute: async (_id, { bytes, tag }) => ({
    content: [{ type: "text", text: `${tag} `.padEnd(bytes, "lorem ipsum ") }],
  }),
};
export const fill = (bytes, tag) => ({ name: "fill", args: { bytes, tag: String(tag) } });

/** With `stubs: false`, a full window is summarised at once, as in a build without that module. */
export async function start(script, { model, stubs = true, ...options } = {}) {
  const faux = fauxProvider(script, { model });
  const place = { cwd: options.cwd ?? scratch(), home: options.home ?? scratch() };
  const app = new App({
    ...place,
    env: { HOME: place.home, PITH_LOCAL_SERVERS: "" },
    mode: "rpc",
    model: faux.model,
    provider: faux.provider,
    customTools: [filler],
    tools: ["fill"],
    ...options,
  });
  afterTest(() => app.close());
  if (!stubs) app.on("context_full", () => ({ checkpoint: undefined }), "late");
  const events = [];
  app.subscribe((event) => void events.push(event));
  await app.start();
  const send = (type, fields) => app.send({ type, ...fields });
  const all = (type) => events.filter((event) => event.type === type);
  return {
    app,
    place,
    send,
    all,
    faux,
    requests: faux.requests,
    notices: () =>
      all("extension_ui_request")
        .map((event) => event.message)
        .join("\n"),
    context: async () => textsOf((await send("get_messages")).messages),
    file: async () => (await send("get_state")).sessionFile,
    /** Returns why the run ended early, if it did. */
    async ask(...messages) {
      for (const message of messages) {
        await send("prompt", { message });
        await send("wait_for_idle");
      }
      return all("agent_settled").at(-1)?.halt;
    },
  };
}
