// Joins a device, the renderer and one component, and decides when to draw: at once after a key, at most twenty times a
// second for anything else, and never when nothing asked for it.
//
//   CSI ?1049 h/l   the alternate screen, for a component that covers everything

import { messageOf } from "../../../core/io/values.ts";
import { type Finished, Renderer } from "../../../core/renderer/renderer.ts";
import type { Key } from "./keys.ts";
import type { Device } from "./tty.ts";

export interface Component {
  /** `height` is the room there is. Lines that are too wide or too many are clipped. */
  render(width: number, height: number): string[];
  handleKey(key: Key): void;
}

export interface ScreenOptions {
  color: boolean;
  /** Whether the terminal rewraps its rows when it narrows. */
  rewraps: boolean;
}

export const FRAME_MS = 50;

export function renderSafely(render: () => string[]): string[] {
  try {
    return render();
  } catch (error) {
    return [`[Could not draw this: ${messageOf(error)}]`];
  }
}

export class Screen {
  readonly #device: Device;
  readonly #options: ScreenOptions;
  #renderer: Renderer;
  /** Lines for the next frame. A promise holds back everything behind it, which keeps the order. */
  readonly #queue: (Finished[] | Promise<void>)[] = [];
  #cover: Component | undefined;
  #isOpen = false;
  #timer: Timer | undefined;
  #lastFrame = -FRAME_MS;

  constructor(
    device: Device,
    public root: Component,
    options: ScreenOptions,
  ) {
    this.#device = device;
    this.#options = options;
    this.#renderer = this.#newRenderer();
  }

  get width(): number {
    return this.#device.size.columns;
  }

  get height(): number {
    return this.#device.size.rows;
  }

  open(): void {
    if (this.#isOpen) return;
    this.#device.open({ onKeys: (keys) => this.#handleKeys(keys), onResize: () => this.#resize() });
    this.#isOpen = true;
    this.#renderer = this.#newRenderer();
    this.draw();
  }

  /** Writes what is finished, removes the live area and restores the terminal. */
  async close(): Promise<void> {
    if (!this.#isOpen) return;
    this.setCover(undefined);
    this.#isOpen = false;
    this.#device.write(this.#renderer.frame(this.#takeFinished(), []));
    await this.#device.close();
  }

  print(lines: Finished[]): void {
    if (lines.length > 0) this.#queue.push(lines);
    this.requestFrame();
  }

  /** Keeps a place in the scrollback for lines that take a moment to make. The promise must not reject. */
  printWhenReady(lines: Promise<Finished[]>): void {
    const place: Promise<void> = lines.then((ready) => {
      this.#queue[this.#queue.indexOf(place)] = ready;
      this.requestFrame();
    });
    this.#queue.push(place);
  }

  /** Sends a sequence that draws nothing, such as a title. */
  send(sequence: string): void {
    if (this.#isOpen) this.#device.write(sequence);
  }

  clear(): void {
    this.draw();
    this.#renderer.clearScreen();
    this.requestFrame();
  }

  /** Shows a component on the alternate screen, or goes back. Finished lines wait meanwhile. */
  setCover(cover: Component | undefined): void {
    const changes = Boolean(cover) !== Boolean(this.#cover);
    this.#cover = cover;
    if (changes) {
      this.send(cover ? `${this.#renderer.frame([], [])}\x1b[?1049h\x1b[H\x1b[?25h` : "\x1b[?1049l\x1b[?25h");
      this.#renderer = this.#newRenderer();
    }
    this.requestFrame();
  }

  requestFrame(): void {
    this.#timer ??= setTimeout(() => this.draw(), Math.max(0, this.#lastFrame + FRAME_MS - performance.now()));
  }

  draw(): void {
    if (this.#isOpen) {
      const live = renderSafely(() => (this.#cover ?? this.root).render(this.width, Math.max(1, this.height - 1)));
      this.#device.write(this.#renderer.frame(this.#cover ? [] : this.#takeFinished(), live));
    }
    // Last, since rendering may print, and that must not ask for yet another frame.
    clearTimeout(this.#timer);
    this.#timer = undefined;
    this.#lastFrame = performance.now();
  }

  #takeFinished(): Finished[] {
    const waiting = this.#queue.findIndex((item) => item instanceof Promise);
    return this.#queue.splice(0, waiting < 0 ? Infinity : waiting).flatMap((item) => (Array.isArray(item) ? item : []));
  }

  #handleKeys(keys: Key[]): void {
    for (const key of keys) (this.#cover ?? this.root).handleKey(key);
    this.draw();
  }

  #resize(): void {
    // The alternate screen is never rewrapped.
    this.#renderer.resize(this.#device.size, this.#options.rewraps && !this.#cover);
    this.draw();
  }

  #newRenderer(): Renderer {
    return new Renderer(this.#device.size, this.#options.color);
  }
}
