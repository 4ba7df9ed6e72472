// The core's Chat Completions, with one addition. A server without a reasoning parser leaves `<think>…</think>` at the
// start of the text, and that part becomes thinking. Tags anywhere else are the model talking about tags, and stay text.

import { decoder as plainDecoder } from "../../../core/model/chat-stream.ts";
import type { Decoder, Reply } from "../../../core.ts";

export { encode } from "../../../core/model/chat.ts";

const OPEN = "<think>";
const CLOSE = "</think>";

type State = "start" | "thinking" | "after" | "text";

export function decoder(reply: Reply): Decoder {
  return plainDecoder(reply, new ThinkTags(reply));
}

export class ThinkTags {
  #state: State = "start";
  /** What may yet turn out to be part of a tag. */
  #held = "";

  constructor(private readonly reply: Reply) {}

  add(delta: string): void {
    if (!delta) return;
    const text = this.#held + delta;
    this.#held = "";
    if (this.#state === "text") this.reply.add(this.reply.text(), text);
    else if (this.#state === "start") this.#readStart(text);
    else if (this.#state === "thinking") this.#readThinking(text);
    else if (text.trim()) this.#continueAs("text", text.trimStart());
  }

  /** Gives up the held text, once nothing can follow that would complete a tag. */
  flush(): void {
    const held = this.#held;
    if (!held) return;
    this.#held = "";
    if (this.#state === "thinking") this.#think(held);
    else if (held.trim()) this.#continueAs("text", held);
  }

  #readStart(text: string): void {
    const start = text.trimStart();
    if (start.startsWith(OPEN)) this.#continueAs("thinking", start.slice(OPEN.length));
    else if (OPEN.startsWith(start) && text.length < 100) this.#held = text;
    else this.#continueAs("text", text);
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
