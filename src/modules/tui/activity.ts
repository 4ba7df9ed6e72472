// What pith is doing right now, as the line above the editor. It ticks only while there is something to show.

import { type AppEvent, parseJson, type StreamEvent } from "../../core.ts";
import { cyan, dim } from "../../shared/style.ts";
import { duration, oneLine, shortCount } from "../../shared/text.ts";

const SPINNER = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏";
const TICK_MS = 120;
/** Arguments that are still arriving cannot be parsed, so the path is picked from their start. */
const PATH_ARGUMENT = /"(?:file_?)?path"\s*:\s*("(?:\\.|[^"\\])*")/i;
const PATH_REACH = 2000;

const stepOf = (name: string) => ({ name, start: "", characters: 0 });

export class Activity {
  /** What is under way, by kind. The latest is the one that shows. */
  readonly #tasks = new Map<string, { since: number; label: () => string }>();
  #ticker: Timer | undefined;
  /** What the run is doing, and of a call that is still arriving, the start and the length of its arguments. */
  #step = stepOf("Working");

  constructor(private readonly onTick: () => void) {}

  get busy(): boolean {
    return this.#tasks.size > 0;
  }

  /** How long the run has taken so far. Undefined when there is no run. */
  get runMs(): number | undefined {
    const run = this.#tasks.get("run");
    return run && performance.now() - run.since;
  }

  async during<T>(label: string, work: Promise<T>): Promise<T> {
    this.#begin(label, () => label);
    return work.finally(() => this.#end(label));
  }

  handle(event: AppEvent): void {
    const { type } = event;
    if (type === "message_update") this.#noteStep(event.assistantMessageEvent);
    else if (type === "message_end") this.#step = stepOf("Working");
    else if (type === "agent_start") this.#begin("run", () => this.#stepLabel());
    else if (type === "agent_settled") this.#end("retry", "run");
    else if (type === "auto_retry_start") this.#begin("retry", retryLabel(event));
    else if (type === "auto_retry_end" || type === "message_start") this.#end("retry");
    else if (type === "compaction_start") this.#begin("compaction", () => "Compacting");
    else if (type === "compaction_end") this.#end("compaction");
    else if (type === "extension_ui_request" && event.method === "setWorkingMessage") {
      if (event.message) this.#begin("module", () => oneLine(event.message ?? ""));
      else this.#end("module");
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
    this.#end(...this.#tasks.keys());
  }

  #noteStep(update: StreamEvent): void {
    if (update.type === "toolcall_delta") {
      if (this.#step.characters < PATH_REACH) this.#step.start += update.delta;
      this.#step.characters += update.delta.length;
    }
    if (update.type === "toolcall_start") this.#step = stepOf(`Preparing ${oneLine(update.toolName)}`);
    if (update.type === "thinking_start") this.#step = stepOf("Thinking");
    if (update.type === "text_start") this.#step = stepOf("Writing");
  }

  #stepLabel(): string {
    const { name, characters, start } = this.#step;
    const path = parseJson(PATH_ARGUMENT.exec(start.slice(0, PATH_REACH))?.[1] ?? '""') ?? "";
    return [name, oneLine(String(path), 60), characters > 1000 && `(${shortCount(characters)}B)`]
      .filter(Boolean)
      .join(" ");
  }

  #begin(kind: string, label: () => string): void {
    this.#tasks.set(kind, { since: this.#tasks.get(kind)?.since ?? performance.now(), label });
    this.#ticker ??= setInterval(this.onTick, TICK_MS);
    this.onTick();
  }

  #end(...kinds: string[]): void {
    for (const kind of kinds) if (this.#tasks.delete(kind)) this.onTick();
    if (this.busy) return;
    clearInterval(this.#ticker);
    this.#ticker = undefined;
  }
}

/** The label counts down to the retry. */
function retryLabel({ attempt, maxAttempts, delayMs }: Extract<AppEvent, { type: "auto_retry_start" }>): () => string {
  const label = `Retry ${attempt} of ${maxAttempts}`;
  const due = performance.now() + delayMs;
  return () => (due > performance.now() ? `${label} in ${duration(due - performance.now() + 999)} ·` : label);
}
