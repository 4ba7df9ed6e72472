// What pith is doing right now, as the line above the editor. It ticks only while there is something to show.

import type { AppEvent } from "../../core/app/events.ts";
import { oneLine } from "../../core/io/text.ts";
import { duration, shortCount } from "../../shared/format.ts";
import { cyan, dim } from "../../shared/style.ts";

const SPINNER = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏";
const TICK_MS = 120;

export class Activity {
  readonly #onTick: () => void;
  /** What is under way, by kind. The latest is the one that shows. */
  readonly #tasks = new Map<string, { since: number; label: () => string }>();
  #ticker: Timer | undefined;
  #step = "Working";
  #callCharacters = 0;

  constructor(onTick: () => void) {
    this.#onTick = onTick;
  }

  get busy(): boolean {
    return this.#tasks.size > 0;
  }

  get isRunning(): boolean {
    return this.#tasks.has("run");
  }

  /** How long the run has taken so far. */
  get runMs(): number {
    return performance.now() - (this.#tasks.get("run")?.since ?? performance.now());
  }

  async during<T>(label: string, work: Promise<T>): Promise<T> {
    this.#begin(label, () => label);
    return work.finally(() => this.#end(label));
  }

  /** What a module says that it is doing. Undefined ends it. */
  announce(label: string | undefined): void {
    if (label) this.#begin("announced", () => oneLine(label));
    else this.#end("announced");
  }

  handle(event: AppEvent): void {
    switch (event.type) {
      case "agent_start":
        this.#begin("run", () => this.#stepLabel());
        break;
      case "message_update": {
        const update = event.assistantMessageEvent;
        if (update.type === "toolcall_delta") this.#callCharacters += update.delta.length;
        else if (update.type === "toolcall_start") this.#setStep(`Preparing ${oneLine(update.toolName)}`);
        else if (update.type === "thinking_start") this.#setStep("Thinking");
        else if (update.type === "text_start") this.#setStep("Writing");
        break;
      }
      case "message_end":
        this.#setStep("Working");
        break;
      case "auto_retry_start":
        this.#countDown(`Retry ${event.attempt} of ${event.maxAttempts}`, performance.now() + event.delayMs);
        break;
      case "message_start":
      case "auto_retry_end":
        this.#end("retry");
        break;
      case "compaction_start":
        this.#begin("compaction", () => "Compacting");
        break;
      case "compaction_end":
        this.#end("compaction");
        break;
      case "agent_settled":
        this.#end("retry");
        this.#end("run");
    }
  }

  lines(hint: string): string[] {
    const tasks = [...this.#tasks.values()];
    const [first, last] = [tasks[0], tasks.at(-1)];
    if (!first || !last) return [];
    const elapsed = performance.now() - first.since;
    const spinner = SPINNER.charAt(Math.floor(elapsed / TICK_MS) % SPINNER.length);
    return [`${cyan(spinner)} ${last.label()} ${dim(`${duration(elapsed)} · ${hint}`)}`];
  }

  stop(): void {
    for (const kind of this.#tasks.keys()) this.#end(kind);
  }

  #stepLabel(): string {
    return this.#callCharacters > 1000 ? `${this.#step} (${shortCount(this.#callCharacters)}B)` : this.#step;
  }

  #setStep(step: string): void {
    this.#step = step;
    this.#callCharacters = 0;
  }

  #countDown(label: string, until: number): void {
    this.#begin("retry", () =>
      until > performance.now() ? `${label} in ${duration(until - performance.now() + 999)} ·` : label,
    );
  }

  #begin(kind: string, label: () => string): void {
    this.#tasks.set(kind, { since: this.#tasks.get(kind)?.since ?? performance.now(), label });
    this.#ticker ??= setInterval(this.#onTick, TICK_MS);
    this.#onTick();
  }

  #end(kind: string): void {
    if (this.#tasks.delete(kind)) this.#onTick();
    if (this.busy) return;
    clearInterval(this.#ticker);
    this.#ticker = undefined;
  }
}
