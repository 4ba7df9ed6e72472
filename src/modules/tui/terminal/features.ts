// What a terminal can do beyond text, judged from its environment variables.

import type { Env } from "../../../core.ts";

export type Features = ReturnType<typeof featuresOf>;

export function featuresOf(env: Env) {
  const name = `${env.TERM} ${env.TERM_PROGRAM}`.toLowerCase();
  const multiplexed = Boolean(env.TMUX || env.STY || env.ZELLIJ) || /^(tmux|screen)/.test(name);
  return {
    color: !env.NO_COLOR,
    /** Whether the terminal rewraps its rows when it narrows. */
    rewraps: multiplexed || !(env.XTERM_VERSION || env.TERM === "linux"),
    /** The Kitty graphics protocol. */
    pictures: !multiplexed && /kitty|ghostty|wezterm/.test(name),
    /** OSC 9, which other terminals ignore or take for something else. */
    notifications: !multiplexed && /kitty|ghostty|wezterm|iterm|foot/.test(name),
  };
}
