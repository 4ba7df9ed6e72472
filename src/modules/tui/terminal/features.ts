// What a terminal can do beyond text, judged from its environment variables, and the sequences that ask for it.

import { oneLine } from "../../../core/io/text.ts";
import type { Env } from "../../../core/io/values.ts";
import type { ScreenOptions } from "./screen.ts";

export interface Features extends ScreenOptions {
  /** The Kitty graphics protocol. */
  pictures: boolean;
  /** OSC 9, which other terminals ignore or take for something else. */
  notifications: boolean;
}

export function featuresOf(env: Env): Features {
  const name = `${env.TERM} ${env.TERM_PROGRAM}`.toLowerCase();
  const multiplexed = Boolean(env.TMUX || env.STY || env.ZELLIJ) || /^(tmux|screen)/.test(name);
  return {
    color: !env.NO_COLOR,
    rewraps: multiplexed || !(env.XTERM_VERSION || env.TERM === "linux"),
    pictures: !multiplexed && /kitty|ghostty|wezterm/.test(name),
    notifications: !multiplexed && /kitty|ghostty|wezterm|iterm|foot/.test(name),
  };
}

export function titleSequence(title: string): string {
  return `\x1b]2;${oneLine(title)}\x1b\\`;
}

/** A desktop notification where there are any, and the bell elsewhere. */
export function notifySequence(message: string, features: Features): string {
  return features.notifications ? `\x1b]9;${oneLine(message)}\x1b\\` : "\x07";
}

/** OSC 52, which also works over SSH. */
export function clipboardSequence(text: string): string {
  return `\x1b]52;c;${Buffer.from(text).toString("base64")}\x1b\\`;
}
