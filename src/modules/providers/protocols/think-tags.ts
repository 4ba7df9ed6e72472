// A server without a reasoning parser leaves `<think>…</think>` at the start of the text, and that part becomes thinking.
// Many templates write `<think>` themselves, so the reply holds only `</think>`. All before it is then reasoning too,
// though the first time it has already streamed as text, unless the model's name gave it away. Later replies start as
// reasoning.
// Tags anywhere else are the model talking about tags, and stay text.

import { isSelfHosted, type Model, type Reply } from "../../../core.ts";

const OPEN = "<think>";
const CLOSE = "</think>";
/** After a blank or a quote, the tag is a word in a sentence. */
const LONE_CLOSE = /[^ `'"(]<\/think>/;

/** Open models that cannot stop thinking, and whose templates write the opening tag. */
const ALWAYS_THINKS = /qwq|deepseek.*r1|qwen.*thinking|minimax-m2/i;

/** By model, what its last reply showed. */
const omitsOpenTag = new Map<string, boolean>();
const keyOf = ({ baseUrl, id }: Model): string => `${baseUrl} ${id}`;

/** `unsure` is text that a lone closing tag may yet turn into reasoning. */
type State = "start" | "unsure" | "thinking" | "after" | "text";

export class ThinkTags {
  #state: State = "start";
  /** What may yet turn out to be part of a tag. */
  #held = "";
  /** The end of the text so far, since a tag can span deltas. */
  #tail = "";
  /** Whether the reply is taken for reasoning only because this model's earlier ones began so. */
  #isAssumed = false;

  constructor(private readonly reply: Reply) {}

  add(delta: string): void {
    if (!delta) return;
    const text = this.#held + delta;
    this.#held = "";
    if (this.#state === "text") this.reply.add(this.reply.text(), text);
    else if (this.#state === "unsure") this.#readUnsure(text);
    else if (this.#state === "start") this.#readStart(text);
    else if (this.#state === "thinking") this.#readThinking(text);
    else if (text.trim()) this.#continueAs("text", text.trimStart());
  }

  /** Gives up the held text, once nothing can follow that would complete a tag. */
  flush(): void {
    const held = this.#held;
    this.#held = "";
    if (this.#state === "thinking") this.#think(held);
    else if (held.trim()) this.#continueAs("text", held);
    if (this.#state !== "thinking" || !this.#isAssumed) return;
    // No closing tag came, so it was the answer after all.
    omitsOpenTag.set(keyOf(this.reply.model), false);
    const { block } = this.reply.thinking();
    const answer = block.thinking;
    Object.assign(block, { thinking: "", thinkingSignature: undefined });
    this.#continueAs("text", answer);
  }

  #readStart(text: string): void {
    const start = text.trimStart();
    if (start.startsWith(OPEN)) this.#continueAs("thinking", start.slice(OPEN.length));
    else if (start.startsWith(CLOSE)) this.#continueAs("after", start.slice(CLOSE.length));
    else if ((OPEN.startsWith(start) || CLOSE.startsWith(start)) && text.length < 100) this.#held = text;
    else if (this.reply.message.content.length > 0) this.#continueAs("text", text);
    else {
      const { model } = this.reply;
      this.#isAssumed = omitsOpenTag.get(keyOf(model)) ?? (ALWAYS_THINKS.test(model.id) && isSelfHosted(model.baseUrl));
      this.#continueAs(this.#isAssumed ? "thinking" : "unsure", text);
    }
  }

  #readUnsure(text: string): void {
    const part = this.reply.text();
    const seen = this.#tail + text;
    const found = seen.search(LONE_CLOSE);
    const end = found < 0 ? text.length : found + 1 + CLOSE.length - this.#tail.length;
    this.reply.add(part, text.slice(0, end));
    this.#tail = seen.slice(-CLOSE.length);
    if (found < 0) return;
    const thinking = part.block.text.slice(0, -CLOSE.length);
    const isInCodeBlock = thinking.split("```").length % 2 === 0;
    const isReasoning = !isInCodeBlock && !thinking.includes(OPEN);
    if (isReasoning) {
      omitsOpenTag.set(keyOf(this.reply.model), true);
      this.reply.end(part);
      this.reply.message.content[part.contentIndex] = { type: "thinking", thinking, thinkingSignature: "tags" };
    }
    this.#continueAs(isReasoning ? "after" : "text", text.slice(end));
  }

  #readThinking(text: string): void {
    const close = text.indexOf(CLOSE);
    if (close >= 0) {
      this.#think(text.slice(0, close));
      this.#continueAs("after", text.slice(close + CLOSE.length));
      return;
    }
    const bracket = text.lastIndexOf("<");
    if (bracket >= 0 && CLOSE.startsWith(text.slice(bracket))) this.#held = text.slice(bracket);
    this.#think(text.slice(0, text.length - this.#held.length));
  }

  #continueAs(state: State, rest: string): void {
    this.#state = state;
    this.add(rest);
  }

  #think(text: string): void {
    if (!text) return;
    const part = this.reply.thinking();
    part.block.thinkingSignature = "tags";
    this.reply.add(part, text);
  }
}
