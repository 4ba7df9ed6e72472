// The keyboard and the screen. It keeps the line that is being typed, and hands every frame to your renderer.

import { Renderer, type Size } from "../6-renderer.ts";

interface Handlers {
  status(): string;
  onLine(line: string): Promise<void>;
  onInterrupt(): void;
}

const [CTRL_C, CTRL_D, CTRL_U, BACKSPACE] = ["\x03", "\x04", "\x15", "\x7f"];

const size = (): Size => ({ columns: process.stdout.columns || 80, rows: process.stdout.rows || 24 });

/** Text from a model must not be able to send commands to the terminal. */
function linesOf(text: string): string[] {
  return text.split("\n").map((line) => line.replaceAll("\t", "  ").replace(/\p{Cc}/gu, ""));
}

export class Screen {
  private renderer = new Renderer(size());
  private streaming = "";
  private draft = "";

  constructor(private readonly handlers: Handlers) {}

  /** Shows the reply so far in the live area. */
  stream(text: string): void {
    this.streaming = text;
    this.draw();
  }

  /** Prints finished lines in the place of the reply that was streaming. */
  print(text: string): void {
    this.streaming = "";
    this.note(text);
  }

  /** Prints finished lines above the reply that is streaming. */
  note(text: string): void {
    this.draw(linesOf(text));
  }

  /** Returns messages that were never sent to the line that is being typed. */
  putBack(texts: string[]): void {
    this.draft = [...texts, this.draft].filter(Boolean).join(" ");
    this.draw();
  }

  quit(): never {
    process.stdout.write(this.renderer.frame([], [""]));
    process.exit(0);
  }

  async readKeys(): Promise<void> {
    process.stdin.setRawMode?.(true);
    process.stdout.on("resize", () => {
      // The terminal may have wrapped the old live area again, so leave it, and start a new one below.
      process.stdout.write("\r\n");
      this.renderer = new Renderer(size());
      this.draw();
    });
    let work: Promise<unknown> = Promise.resolve();
    for await (const typed of process.stdin.setEncoding("utf8")) {
      for (const key of Bun.stripANSI(typed)) {
        if (key === "\r" || key === "\n") work = Promise.all([work, this.submit()]);
        else if (key === CTRL_C || key === CTRL_D) this.handlers.onInterrupt();
        else if (key === CTRL_U) this.draft = "";
        else if (key === BACKSPACE) this.draft = [...this.draft].slice(0, -1).join("");
        else this.draft += linesOf(key).join("");
      }
      this.draw();
    }
    // Input from a pipe ends before its answer has come.
    await work;
    this.quit();
  }

  private async submit(): Promise<void> {
    const line = this.draft.trim();
    this.draft = "";
    if (line) await this.handlers.onLine(line).catch((error: Error) => this.print(`Failed: ${error.message}`));
    this.draw();
  }

  private draw(finished: string[] = []): void {
    const lines = [...(this.streaming ? linesOf(this.streaming) : []), this.handlers.status(), `> ${this.draft}`];
    const wrap = (line: string) => Bun.wrapAnsi(line, size().columns - 1, { hard: true, trim: false }).split("\n");
    process.stdout.write(this.renderer.frame(finished, lines.flatMap(wrap)));
  }
}
