// An editor for tests: the official SDK's client, talking to the compiled binary. Each line that pith writes is checked
// against the protocol's schema, and a test fails if one does not fit.

import { expect } from "bun:test";
import * as acp from "@agentclientprotocol/sdk";
import schema from "@agentclientprotocol/sdk/schema/v1/schema.json";
import Ajv from "ajv/dist/2020";
import { afterTest } from "../support/scratch.ts";

const ajv = new Ajv({ strict: false, validateFormats: false }).addSchema(schema, "acp");

/** The schema takes any object as an extension's message, so each message is checked as the type of its own method. */
function problemIn(message, methodOfRequest) {
  const method = message.method ?? methodOfRequest;
  const isType = ([name, type]) => type["x-method"] === method && name.endsWith("Response") === !message.method;
  const name = message.error ? "Error" : Object.entries(schema.$defs).find(isType)?.[0];
  const fits = name && ajv.validate(`acp#/$defs/${name}`, message.error ?? message.params ?? message.result);
  return message.jsonrpc === "2.0" && fits
    ? undefined
    : `${JSON.stringify(message)} is no ${name}: ${ajv.errorsText()}`;
}

/** `choose` gets each permission request, and gives the option to pick or nothing for `cancelled`. */
export async function editor(space, { args = [], choose = () => {}, clientCapabilities = {} } = {}) {
  const child = space.spawn(["--mode", "acp", ...args], { stdin: "pipe" });
  const [received, asked, problems, methods] = [[], [], [], new Map()];
  const input = new WritableStream({
    write(bytes) {
      const { id, method } = JSON.parse(Buffer.from(bytes));
      if (method) methods.set(id, method);
      child.stdin.write(bytes);
      child.stdin.flush();
    },
  });
  async function* checkedLines() {
    let rest = "";
    for await (const text of child.stdout.pipeThrough(new TextDecoderStream())) {
      const lines = (rest + text).split("\n");
      rest = lines.pop();
      for (const line of lines) {
        const message = line.startsWith("{") ? JSON.parse(line) : { line };
        received.push(message);
        problems.push(problemIn(message, methods.get(message.id)));
        yield Buffer.from(`${line}\n`);
      }
    }
  }
  afterTest(() => expect(problems.filter(Boolean)).toEqual([]));

  async function requestPermission({ params }) {
    asked.push(params);
    const option = await choose(params);
    return { outcome: option ? { outcome: "selected", optionId: option.optionId } : { outcome: "cancelled" } };
  }
  const { agent } = acp
    .client({ name: "test" })
    .onRequest("session/request_permission", requestPermission)
    .onNotification("session/update", () => {})
    .connect(acp.ndJsonStream(input, ReadableStream.from(checkedLines())));
  const request = (method, params) => agent.request(method, params);
  const updates = (kind, sessionId) =>
    received.flatMap(({ params }) =>
      params?.update?.sessionUpdate.match(kind) && (sessionId ?? params.sessionId) === params.sessionId
        ? params.update
        : [],
    );

  /** Opens a session with `session/new`, or with another method for a stored one. */
  async function open(params = {}, method = "session/new") {
    const response = await request(method, { cwd: space.cwd, mcpServers: [], ...params });
    const { sessionId } = { ...params, ...response };
    const blocks = (prompt) => (typeof prompt === "string" ? [{ type: "text", text: prompt }] : prompt);
    return {
      ...response,
      sessionId,
      prompt: async (prompt) => (await request("session/prompt", { sessionId, prompt: blocks(prompt) })).stopReason,
      cancel: () => agent.notify("session/cancel", { sessionId }),
      set: (configId, value) => request("session/set_config_option", { sessionId, configId, value }),
      text: (kind = "agent_message_chunk") =>
        updates(kind, sessionId)
          .map(({ content }) => content.text)
          .join(""),
    };
  }
  const about = await request("initialize", { protocolVersion: 1, clientCapabilities });
  return { child, about, received, asked, request, updates, open };
}
