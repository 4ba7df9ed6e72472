// Type-checks the request bodies that pith writes against the vendors' own SDK types.
//
//   npm install --prefix /tmp/sdks @anthropic-ai/sdk@latest openai@latest @google/genai@latest
//   bun test/checks/sdk-types.ts /tmp/sdks

import { join, resolve } from "node:path";
import { prepare } from "../../src/core/model/request.ts";
import { thinkingLevelsOf } from "../../src/core/model/thinking.ts";
import { toolCallsOf, userMessage } from "../../src/index.ts";
import { IMAGE, mock, modelsWith, resultFor, TOOL } from "../model/harness.ts";
import { root } from "../support/pith.ts";
import { cleanUp } from "../support/scratch.ts";

const folder = process.argv[2];
if (!folder) throw new Error("Give the folder in which the SDKs are installed.");

const HEAD = `import type Anthropic from "@anthropic-ai/sdk";
import type { Content, GenerationConfig, Tool } from "@google/genai";
import type OpenAI from "openai";
/** Google's SDK has enums where the wire has their strings. */
type Wire<T> = T extends string ? \`\${T}\` : T extends object ? { [K in keyof T]: Wire<T[K]> } : T;
type Gemini = Wire<{ contents: Content[]; systemInstruction?: Content; tools?: Tool[]; generationConfig?: GenerationConfig }>;
`;
const TYPES = {
  "openai-completions": "OpenAI.ChatCompletionCreateParamsStreaming",
  "openai-responses": "OpenAI.Responses.ResponseCreateParamsStreaming",
  "anthropic-messages": "Anthropic.MessageCreateParamsStreaming",
  "google-generative-ai": "Gemini",
};
const BETA = "Anthropic.Beta.Messages.MessageCreateParamsStreaming";

/** Images, parallel calls, an error result, another model's turn, and the model's own reasoning. */
async function historyFor(model) {
  const calls = [1, 2].map((number) => ({ name: "read", args: { path: `${number}.txt` } }));
  // OpenAI's own Chat Completions never sends reasoning.
  const thinking = model.api === "openai-completions" ? undefined : "Hm";
  const foreign = await mock(model.api, { thinking, text: "Reading", calls }).ask();
  const own = { ...foreign, provider: model.provider, model: model.id };
  const [first, second] = toolCallsOf(own);
  const results = [resultFor(first, [IMAGE]), resultFor(second, undefined, true)];
  return [
    userMessage([{ type: "text", text: "Look" }, IMAGE]),
    foreign,
    ...results,
    userMessage("Again"),
    own,
    ...results,
  ];
}

const known = modelsWith();
const chat = { ...known.find("openai", "gpt-6-luna"), api: "openai-completions" };
const bodies = [];
for (const model of [chat, ...["anthropic", "openai", "google"].flatMap((name) => known.modelsOf(name))]) {
  const request = {
    model,
    systemPrompt: "Be brief.",
    tools: [TOOL],
    messages: await historyFor(model),
    sessionId: "s",
  };
  for (const thinkingLevel of thinkingLevelsOf(model)) {
    const { payload, headers } = (await known.protocolOf(model)).encode(prepare({ ...request, thinkingLevel }));
    const type = headers["anthropic-beta"] ? BETA : TYPES[model.api];
    bodies.push(
      `// ${model.id}:${thinkingLevel}\nexport const body${bodies.length}: ${type} = ${JSON.stringify(payload, null, 1)};`,
    );
  }
}
await cleanUp();

const cwd = resolve(folder);
await Bun.write(join(cwd, "bodies.ts"), HEAD + bodies.join("\n"));
const flags = ["--strict", "--noEmit", "--skipLibCheck", "--module", "preserve", "--target", "esnext"];
const { exitCode } = Bun.spawnSync([join(root, "node_modules/.bin/tsc"), ...flags, "bodies.ts"], {
  cwd,
  stdout: "inherit",
  stderr: "inherit",
});
console.log(`${bodies.length} request bodies ${exitCode === 0 ? "type-check" : "were checked, with the errors above"}`);
process.exit(exitCode);
