import { Type } from "@sinclair/typebox";
import { Agent, fauxProvider, textOf, textResult } from "../../src/index.ts";

export const calls = (...names) => ({ calls: names.map((name) => ({ name, args: {} })) });

/** A tool without arguments. `run` may return the result's text. */
export function tool(name, run = () => `${name} done`, more = {}) {
  const execute = async (...args) => textResult((await run(...args)) ?? "");
  return { name, description: name, parameters: Type.Object({}), execute, ...more };
}

export function scriptedAgent(replies, options = {}) {
  const { provider, model, requests } = fauxProvider(replies);
  const agent = new Agent({ provider, model, ...options });
  const events = [];
  agent.subscribe((event) => void events.push(event));
  const texts = (role) => agent.state.messages.filter((m) => m.role === role).map((m) => textOf(m.content));
  const on = (type, listener) => agent.subscribe((event) => (event.type === type ? listener(event) : undefined));
  return { agent, requests, events, texts, on };
}
