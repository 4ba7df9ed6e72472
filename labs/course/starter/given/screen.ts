// The keyboard and the screen. It keeps the line that is being typed, and hands every frame to your renderer.

import { Renderer, type Size } from "../6-renderer.ts";

interface Handlers {
  status(): string;
  onLine(line: string): Promise<void>;
  onInterrupt(): void;
}

const [CTRL_C, CTRL_D, CTRL_U, BACKSPACE] = ["\x03", "\x04", "\x15", "\x7f"];

/** Once asked to, a terminal puts marks around pasted text, so that a line end in it is not taken for Enter. */
const [MARK_PASTES, STOP_MARKING_PASTES] = ["\x1b[?2004h", "\x1b[?2004l"];
const [PASTE_START, PASTE_END] = ["\x1b[200~", "\x1b[201~"];
/** An escape sequence, such as an arrow key sends, or else one character. "\r\n" counts as one. */
const KEY = /\x1b\[[\d;]*[@-~]|\x1bO[A-Z]|\r\n|./gsu;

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
    process.stdout.write(this.renderer.frame(this.draft ? linesOf(`Not sent: ${this.draft}`) : [], [""]));
    process.exit(0);
  }

  /** Takes over the keyboard, prints the greeting, and reads keys until the user quits. */
  async run(greeting: string): Promise<void> {
    if (process.stdin.isTTY) {
      process.stdin.setRawMode(true);
      process.stdout.write(MARK_PASTES);
      process.on("exit", () => process.stdout.write(STOP_MARKING_PASTES));
    }
    process.stdout.on("resize", () => {
      // The old renderer erases the rows that it drew. If the terminal has wrapped them again, the extra rows stay,
      // because not every terminal does that, and going further up could erase a finished line.
      process.stdout.write(`${this.renderer.frame([], [""])}\r\x1b[J`);
      this.renderer = new Renderer(size());
      this.draw();
    });
    this.print(greeting);
    let work: Promise<unknown> = Promise.resolve();
    let isPasting = false;
    for await (const typed of process.stdin.setEncoding("utf8")) {
      for (const [key] of typed.matchAll(KEY)) {
        const isLineEnd = key === "\r" || key === "\n" || key === "\r\n";
        if (key === PASTE_START || key === PASTE_END) isPasting = key === PASTE_START;
        else if (isLineEnd && isPasting) this.draft += "\n";
        else if (isLineEnd) work = Promise.all([work, this.submit()]);
        else if (key === CTRL_C || key === CTRL_D) this.handlers.onInterrupt();
        else if (key === CTRL_U) this.draft = "";
        else if (key === BACKSPACE) this.draft = [...this.draft].slice(0, -1).join("");
        else if (!key.startsWith("\x1b")) this.draft += linesOf(key).join("");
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
    const parts = [this.streaming, this.handlers.status(), `> ${this.draft}`].filter(Boolean);
    const wrap = (line: string): string[] =>
      Bun.wrapAnsi(line, size().columns - 1, { hard: true, trim: false }).split("\n");
    const rows = parts.flatMap(linesOf).flatMap(wrap);
    // Your renderer takes a character as one column, but 漢 has two. Writing the last row again puts the cursor after it.
    const last = rows.at(-1) ?? "";
    const again = Bun.stringWidth(last) === last.length ? "" : `\r${last}\x1b[K`;
    process.stdout.write(this.renderer.frame(finished, rows) + again);
  }
}
