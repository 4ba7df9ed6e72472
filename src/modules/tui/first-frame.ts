// The prompt, shown before the app's code is even loaded. It echoes what is typed and keeps every key for the real
// editor. It imports as little as it can, since each import here delays the first thing that the user sees.

import type { Env } from "../../core/io/values.ts";
import { CARET } from "../../core/renderer/renderer.ts";
import { featuresOf } from "./terminal/features.ts";
import type { Key } from "./terminal/keys.ts";
import { type Component, Screen } from "./terminal/screen.ts";
import { Tty } from "./terminal/tty.ts";

export class FirstFrame implements Component {
  readonly screen: Screen;
  readonly keys: Key[] = [];

  constructor(env: Env) {
    this.screen = new Screen(new Tty(), this, featuresOf(env));
    this.screen.open();
    process.on("exit", () => void this.screen.close());
  }

  /** Undefined for a terminal that gets the plain line mode. */
  static async show(env: Env): Promise<FirstFrame | undefined> {
    if (env.TERM === "dumb") return undefined;
    const frame = new FirstFrame(env);
    // Loading the app blocks for a while, so first read what was typed ahead.
    await Bun.sleep(1);
    return frame;
  }

  render(): string[] {
    return ["", "", `┃ ${this.keys.map((key) => (key.name === "text" ? key.text : "")).join("")}${CARET}`];
  }

  handleKey(key: Key): void {
    this.keys.push(key);
  }
}
