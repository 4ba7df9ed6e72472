// Joins the terminal, the renderer and one component, and decides when to draw: at once after a key and for what follows
// from it, at most twenty times a second for anything else, and never when nothing asked for it.
//
//   CSI ?1049 h/l   the alternate screen, for an overlay      OSC 9    a desktop notification
//   OSC 2           the title                                 OSC 52   the clipboard, which also works over SSH

import { type Finished, messageOf, Renderer } from "../../../core.ts";
import type { Component } from "../../../shared/terminal/components.ts";
import type { Key } from "../../../shared/terminal/keys.ts";
import { oneLine } from "../../../shared/text.ts";
import type { Features } from "./features.ts";
import { pictureOf } from "./picture.ts";
import type { Tty } from "./tty.ts";

export const FRAME_MS = 50;
/** A picker, the pager or a completion comes a moment after its key, and should not wait out a whole frame. */
const FRAME_AFTER_KEY_MS = 2;

export function renderSafely(render: () => string[]): string[] {
  try {
    return render();
  } catch (error) {
    return [`[Could not draw this: ${messageOf(error)}]`];
  }
}

export class Screen {
  #renderer: Renderer;
  /** Lines for the next frame. A promise holds back everything behind it, which keeps the order. */
  readonly #queue: (Finished[] | Promise<void>)[] = [];
  #overlay: Component | undefined;
  #isOpen = false;
  #title = "";
  #timer: Timer | undefined;
  #lastFrame = -FRAME_MS;
  #lastKey = -FRAME_MS;

  constructor(
    private readonly tty: Tty,
    public root: Component,
    private readonly features: Features,
  ) {
    this.#renderer = this.#newRenderer();
  }

  get width(): number {
    return this.tty.size.columns;
  }

  get height(): number {
    return this.tty.size.rows;
  }

  open(): void {
    if (this.#isOpen) return;
    this.tty.open({ onKeys: (keys) => this.#handleKeys(keys), onResize: () => this.#resize() });
    this.#isOpen = true;
    this.#renderer = this.#newRenderer();
    if (this.#title) this.setTitle(this.#title);
    this.#draw();
  }

  /** Writes what is finished, removes the live area and restores the terminal. */
  async close(): Promise<void> {
    if (!this.#isOpen) return;
    this.setOverlay(undefined);
    this.#isOpen = false;
    this.tty.write(this.#renderer.frame(this.#takeFinished(), []));
    await this.tty.close();
  }

  print(lines: Finished[]): void {
    if (lines.length > 0) this.#queue.push(lines);
    this.redraw();
  }

  printImage(base64: string, placeholder: string): void {
    if (!this.features.pictures) this.print([placeholder]);
    else this.printWhenReady(pictureOf(base64, this.tty.size).then((picture) => [picture ?? placeholder]));
  }

  /** Keeps a place in the scrollback for lines that take a moment to make. The promise must not reject. */
  printWhenReady(lines: Promise<Finished[]>): void {
    const place: Promise<void> = lines.then((ready) => {
      this.#queue[this.#queue.indexOf(place)] = ready;
      this.redraw();
    });
    this.#queue.push(place);
  }

  setTitle(title: string): void {
    this.#title = title;
    this.#send(`\x1b]2;${oneLine(title)}\x1b\\`);
  }

  alert(message: string): void {
    this.#send(this.features.notifications ? `\x1b]9;${oneLine(message)}\x1b\\` : "\x07");
  }

  copy(text: string): void {
    this.#send(`\x1b]52;c;${Buffer.from(text).toString("base64")}\x1b\\`);
  }

  clear(): void {
    this.#draw();
    this.#renderer.clearScreen();
    this.redraw();
  }

  /** Shows a component on the alternate screen, or goes back. Finished lines wait meanwhile. */
  setOverlay(overlay: Component | undefined): void {
    const changes = Boolean(overlay) !== Boolean(this.#overlay);
    this.#overlay = overlay;
    if (changes) {
      this.#send(overlay ? `${this.#renderer.frame([], [])}\x1b[?1049h\x1b[H\x1b[?25h` : "\x1b[?1049l\x1b[?25h");
      this.#renderer = this.#newRenderer();
    }
    this.redraw();
  }

  redraw(now = false): void {
    if (now) this.#draw();
    else this.#timer ??= setTimeout(() => this.#draw(), this.#untilNextFrame());
  }

  #untilNextFrame(): number {
    const now = performance.now();
    const frame = now - this.#lastKey < FRAME_MS ? FRAME_AFTER_KEY_MS : FRAME_MS;
    return Math.max(0, this.#lastFrame + frame - now);
  }

  #draw(): void {
    if (this.#isOpen) {
      const live = renderSafely(() => (this.#overlay ?? this.root).render(this.width, Math.max(1, this.height - 1)));
      this.tty.write(this.#renderer.frame(this.#overlay ? [] : this.#takeFinished(), live));
    }
    // Last, since rendering may print, and that must not ask for yet another frame.
    clearTimeout(this.#timer);
    this.#timer = undefined;
    this.#lastFrame = performance.now();
  }

  #send(sequence: string): void {
    if (this.#isOpen) this.tty.write(sequence);
  }

  #takeFinished(): Finished[] {
    const waiting = this.#queue.findIndex((item) => item instanceof Promise);
    return this.#queue.splice(0, waiting < 0 ? Infinity : waiting).flatMap((item) => (Array.isArray(item) ? item : []));
  }

  #handleKeys(keys: Key[]): void {
    this.#lastKey = performance.now();
    for (const key of keys) (this.#overlay ?? this.root).handleKey(key);
    this.#draw();
  }

  #resize(): void {
    // The alternate screen is never rewrapped.
    this.#renderer.resize(this.tty.size, this.features.rewraps && !this.#overlay);
    this.#draw();
  }

  #newRenderer(): Renderer {
    return new Renderer(this.tty.size, this.features.color);
  }
}
