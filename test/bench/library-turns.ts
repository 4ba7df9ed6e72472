// A program that embeds pith: runs N turns of a tool that does nothing, and prints how many ran and how long each took.

import { Type } from "@sinclair/typebox";
import { Agent, fauxProvider, textResult } from "../../src/index.ts";

const count = Number(process.argv[2]);
let ran = 0;
const tick = {
  name: "tick",
  description: "Counts.",
  parameters: Type.Object({ number: Type.Number() }),
  execute: async () => textResult(`tick ${++ran}`),
};
const calls = Array.from({ length: count }, (_, number) => ({ calls: [{ name: "tick", args: { number } }] }));
const { provider, model } = fauxProvider([...calls, "Done."]);

const startedAt = performance.now();
await new Agent({ provider, model, tools: [tick] }).prompt("Count");
console.log(JSON.stringify({ ran, turn: (performance.now() - startedAt) / count }));
