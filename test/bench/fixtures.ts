// Generated inputs. They are the same on every run and for every contender.

const WORDS = `the a request handler parses each line before it writes result to buffer so that later calls can reuse
  value without reading file again when cache is cold we fall back on index and keep order stable`.split(/\s+/);

export function sentence(seed, length = 14) {
  const word = (_, index) => WORDS[Bun.hash.crc32(`${seed}:${index}`) % WORDS.length];
  return `Then ${Array.from({ length }, word).join(" ")}.`;
}

/** Joins `piece(0)`, `piece(1)`... until the text is at least `bytes` long. */
function repeatTo(bytes, piece) {
  let text = "";
  for (let index = 0; text.length < bytes; index++) text += piece(index);
  return text;
}

const codeBlock = (index) => `export function step${index}(items: string[]): string {
  // ${sentence(index, 8)}
  const kept = items.filter((item) => item.length > ${index % 97});
  return kept.join("\\n");
}

`;

export const sourceCode = (bytes) => repeatTo(bytes, codeBlock);

const markdownSection = (index) => `## Step ${index}

${sentence(index, 24)} It calls \`step${index}\` **once**. ${sentence(-index, 30)}

- ${sentence(index + 0.1, 9)}
- *Note:* ${sentence(index + 0.2, 12)}

\`\`\`ts
${codeBlock(index).trim()}
\`\`\`

${index % 5 === 0 ? `| Name | Cost |\n|---|---|\n| read | ${index} |\n| write | ${index * 2} |\n\n` : ""}`;

export const markdown = (bytes) => repeatTo(bytes, markdownSection);

export function projectFiles(count = 20) {
  const code = sourceCode(1000);
  const file = (_, index) => [`src/part${Math.floor(index / 50)}/module${index}.ts`, `// Module ${index}\n${code}`];
  return { "README.md": markdown(1000), ...Object.fromEntries(Array.from({ length: count }, file)) };
}

const COST = { input: 0, output: 0, cacheRead: 0, cacheWrite: 0, total: 0 };
const USAGE = { input: 1000, output: 100, cacheRead: 0, cacheWrite: 0, totalTokens: 1100, cost: COST };
const TIME = Date.UTC(2026, 0, 1);
const text = (value) => [{ type: "text", text: value }];

/** Four messages: a question, a call, its result and an answer that ends in `answer-NUMBER`. */
function exchange(number, resultBytes) {
  const call = { type: "toolCall", id: `call_${number}`, name: "bash", arguments: { command: `cat part${number}.ts` } };
  const assistant = {
    role: "assistant",
    api: "openai-completions",
    provider: "mock",
    model: "m",
    thinkingLevel: "off",
    usage: USAGE,
  };
  const result = { role: "toolResult", toolCallId: call.id, toolName: "bash", isError: false };
  const sections = [1, 2, 3].map((part) => markdownSection(number * 3 + part));
  return [
    { role: "user", content: text(`question-${number}: ${sentence(number)}`) },
    { ...assistant, content: [call], stopReason: "toolUse" },
    { ...result, content: text(sourceCode(resultBytes)) },
    { ...assistant, content: text(`${sections.join("")}answer-${number}.`), stopReason: "stop" },
  ].map((message) => ({ ...message, timestamp: TIME }));
}

const systemMessage = {
  role: "system",
  content: "",
  sections: { preamble: "You are a coding agent." },
  toolsAdded: ["read", "bash", "edit", "write"].map((name) => ({ name, description: name, parameters: {} })),
  timestamp: TIME,
};

export const SUMMARY = "The summary of all earlier work.";

/** A session file as Pi writes it. Before every `compactEvery`th exchange, a compaction keeps only the last one. */
export function sessionFile({ cwd, exchanges, resultBytes = 2000, compactEvery = Infinity, id = crypto.randomUUID() }) {
  const timestamp = new Date(TIME).toISOString();
  const lines = [JSON.stringify({ type: "session", version: 3, id, timestamp, cwd })];
  const idOf = (line) => line.toString(16).padStart(8, "0");
  const append = (type, fields) => {
    const parentId = lines.length > 1 ? idOf(lines.length - 1) : null;
    lines.push(JSON.stringify({ type, id: idOf(lines.length), parentId, timestamp, ...fields }));
  };
  append("model_change", { provider: "mock", modelId: "m" });
  append("thinking_level_change", { thinkingLevel: "off" });
  append("message", { message: systemMessage });
  for (let number = 0; number < exchanges; number++) {
    if (number > 0 && number % compactEvery === 0) {
      const firstKeptEntryId = idOf(lines.length - 4);
      append("compaction", { summary: SUMMARY, tokensBefore: 150_000, firstKeptEntryId, systemMessage });
    }
    for (const message of exchange(number, resultBytes)) append("message", { message });
  }
  return `${lines.join("\n")}\n`;
}
