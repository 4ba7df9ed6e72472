// Each core folder works in another project, with only `io` and the type files beside it.

import { expect, test } from "bun:test";
import { cpSync, mkdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { chatServer } from "./support/chat-server.ts";
import { root } from "./support/pith.ts";
import { scratch } from "./support/scratch.ts";

const MODEL_TYPES = ["model/types.ts", "model/messages.ts", "model/budget.ts"];

/** Bundling first proves that the late imports resolve too. */
async function runLifted(parts, program, packages = []) {
  const project = scratch({ "main.ts": program });
  for (const part of ["io", ...parts]) cpSync(join(root, "src/core", part), join(project, part), { recursive: true });
  mkdirSync(join(project, "node_modules"));
  for (const name of packages) symlinkSync(join(root, "node_modules", name), join(project, "node_modules", name));
  const everyFile = [...new Bun.Glob(`${parts[0]}/**/*.ts`).scanSync({ cwd: project, absolute: true })];
  await Bun.build({ entrypoints: everyFile, target: "bun" });
  const child = Bun.spawn([process.execPath, "--no-install", "main.ts"], { cwd: project, env: {}, stderr: "pipe" });
  expect(await child.stderr.text()).toBe("");
  return (await child.stdout.text()).trim();
}

test("agent/ runs a tool for a provider of one's own", async () => {
  const program = `
    import { Agent } from "./agent/agent.ts";
    import { pendingReply, textOf } from "./model/messages.ts";

    async function provider({ model, messages }) {
      const last = messages.at(-1);
      const call = { type: "toolCall", id: "1", name: "shout", arguments: { text: textOf(last.content) } };
      const content = last.role === "user" ? [call] : last.content;
      return { ...pendingReply(model), content, stopReason: last.role === "user" ? "toolUse" : "stop" };
    }
    const shout = {
      name: "shout",
      parameters: { type: "object", properties: { text: { type: "string" } } },
      execute: async (_, { text }) => ({ content: [{ type: "text", text: text.toUpperCase() }] }),
    };
    const agent = new Agent({ provider, model: { id: "mine" }, tools: [shout] });
    await agent.prompt("hello");
    console.log(textOf(agent.state.messages.at(-1).content));`;
  expect(await runLifted(["agent", ...MODEL_TYPES], program, ["@sinclair"])).toBe("HELLO");
});

test("model/ gets a reply from a server", async () => {
  const config = { baseUrl: chatServer(["over the wire"]).baseUrl, api: "openai-completions" };
  const program = `
    import { textOf, userMessage } from "./model/messages.ts";
    import { Models } from "./model/models.ts";

    const models = new Models({ home: ".", env: { PITH_LOCAL_SERVERS: "" } });
    models.registerProvider("mine", ${JSON.stringify(config)});
    const request = { systemPrompt: "", messages: [userMessage("hi")], tools: [], thinkingLevel: "off" };
    const reply = await models.provider({ ...request, model: models.find("mine", "m") }, () => {});
    console.log(textOf(reply.content));`;
  expect(await runLifted(["model"], program, ["@sinclair"])).toBe("over the wire");
});

test("session/ stores a conversation and reads it back", async () => {
  const program = `
    import { userMessage } from "./model/messages.ts";
    import { newHeader } from "./session/entries.ts";
    import { FileStore } from "./session/file-store.ts";
    import { Session } from "./session/session.ts";

    const open = () => new Session(new FileStore("talk.jsonl", newHeader(".")));
    const first = open();
    first.appendMessage(userMessage("kept"));
    first.close();
    console.log(open().buildContext().messages[0].content);`;
  expect(await runLifted(["session", "agent/types.ts", "agent/messages.ts", ...MODEL_TYPES], program)).toBe("kept");
});

test("renderer/ draws a frame", async () => {
  const program = `
    import { Renderer } from "./renderer/renderer.ts";

    console.log(Bun.stripANSI(new Renderer({ columns: 20, rows: 5 }).frame(["finished"], ["live"])));`;
  expect(await runLifted(["renderer"], program)).toMatch(/^finished\s+live$/);
});
