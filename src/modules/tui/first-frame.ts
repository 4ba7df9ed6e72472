// The prompt, shown before pith is even built. It echoes what is typed and keeps every key for the real
// editor. It imports as little as it can, since each import here delays the first thing that the user sees.

import { CARET, type Env } from "../../core.ts";
import type { Key } from "../../shared/terminal/keys.ts";
import { featuresOf } from "./terminal/features.ts";
import { Screen } from "./terminal/screen.ts";
import { Tty } from "./terminal/tty.ts";

export type FirstFrame = { screen: Screen; keys: Key[] };

export function showFirstFrame(env: Env): FirstFrame {
  const keys: Key[] = [];
  const typed = (): string => keys.map((key) => (key.name === "text" ? key.text : "")).join("");
  const prompt = { render: () => ["", "", `┃ ${typed()}${CARET}`], handleKey: (key: Key) => keys.push(key) };
  const screen = new Screen(new Tty(), prompt, featuresOf(env));
  screen.open();
  process.on("exit", () => void screen.close());
  return { screen, keys };
}
