// Which keys mean which actions. Action names and key syntax are those of `keybindings.json`.

import { type Key, MODIFIERS, named } from "./keys.ts";

export type Bindings = Record<string, string[]>;

/** A handler that returns false declines the key. */
export type Handlers = Record<string, () => unknown>;

const TERMINAL_BINDINGS: Bindings = {
  "tui.editor.cursorUp": ["up", "ctrl+p"],
  "tui.editor.cursorDown": ["down", "ctrl+n"],
  "tui.editor.cursorLeft": ["left", "ctrl+b"],
  "tui.editor.cursorRight": ["right", "ctrl+f"],
  "tui.editor.cursorWordLeft": ["alt+b", "alt+left", "ctrl+left"],
  "tui.editor.cursorWordRight": ["alt+f", "alt+right", "ctrl+right"],
  "tui.editor.cursorLineStart": ["ctrl+a", "home"],
  "tui.editor.cursorLineEnd": ["ctrl+e", "end"],
  "tui.editor.deleteCharBackward": ["backspace", "shift+backspace", "ctrl+h"],
  "tui.editor.deleteCharForward": ["delete", "ctrl+d"],
  "tui.editor.deleteWordBackward": ["ctrl+w", "alt+backspace", "ctrl+backspace"],
  "tui.editor.deleteWordForward": ["alt+d", "alt+delete", "ctrl+delete"],
  "tui.editor.deleteToLineStart": ["ctrl+u"],
  "tui.editor.deleteToLineEnd": ["ctrl+k"],
  "tui.editor.yank": ["ctrl+y"],
  "tui.editor.undo": ["ctrl+-", "ctrl+_", "ctrl+/", "ctrl+shift+-", "ctrl+shift+_"],
  "tui.input.newLine": ["ctrl+j", "shift+enter"],
  "tui.input.submit": ["enter"],
  "tui.input.tab": ["tab"],
  "tui.select.up": ["up", "ctrl+p"],
  "tui.select.down": ["down", "ctrl+n"],
  "tui.select.pageUp": ["pageup"],
  "tui.select.pageDown": ["pagedown"],
  "tui.select.confirm": ["enter"],
  "tui.select.cancel": ["escape", "ctrl+c"],
};

const ALIASES: Record<string, string> = { esc: "escape", return: "enter" };
const BASE_KEY =
  /^(?:.|f\d\d?|escape|enter|tab|space|backspace|delete|insert|home|end|page(?:up|down)|up|down|left|right)$/u;

/** The decoder's name for a key as people write it, such as `Shift+Ctrl+P`. Undefined if there is no such key. */
export function keyName(written: string): string | undefined {
  const parts = written.toLowerCase().split(/\+(?!$)/);
  const last = parts.pop() ?? "";
  const base = ALIASES[last] ?? last;
  const held = Object.entries(MODIFIERS).filter(([name]) => parts.includes(name));
  if (held.length < parts.length || !BASE_KEY.test(base)) return undefined;
  return named(
    base,
    held.reduce((bits, [, bit]) => bits | bit, 0),
  ).name;
}

export class Keymap {
  readonly #defaults: Bindings;
  #bindings: Bindings;

  constructor(more: Bindings = {}) {
    this.#defaults = { ...TERMINAL_BINDINGS, ...more };
    this.#bindings = this.#defaults;
  }

  /** Replaces the keys of the actions that `config` names, and returns what was wrong with it. */
  configure(config: Record<string, unknown>): string[] {
    const problems: string[] = [];
    const chosen: Bindings = {};
    for (const [action, value] of Object.entries(config)) {
      if (action === "$schema") continue;
      const keys = [value].flat().map((key) => (typeof key === "string" ? keyName(key) : undefined));
      if (!Object.hasOwn(this.#defaults, action)) problems.push(`there is no action "${action}"`);
      else if (keys.every((key) => key !== undefined)) chosen[action] = keys;
      else problems.push(`"${action}" needs keys such as "ctrl+x", not ${JSON.stringify(value)}`);
    }
    this.#bindings = { ...this.#withoutKeysOf(chosen), ...chosen };
    return problems;
  }

  /** Runs the first handler that is bound to the key and takes it. */
  dispatch(key: Key, handlers: Handlers): boolean {
    if (key.text !== undefined) return false;
    return Object.entries(handlers).some(
      ([action, run]) => this.#bindings[action]?.includes(key.name) && run() !== false,
    );
  }

  /** The action's first key, written for people: `Ctrl+O`. */
  label(action: string): string {
    const key = this.#bindings[action]?.[0] ?? "unbound";
    return key.replace("escape", "esc").replace(/\b\w/g, (letter) => letter.toUpperCase());
  }

  /** A key that is given a new job loses its old one. Lists and the editor never compete, so they may share keys. */
  #withoutKeysOf(chosen: Bindings): Bindings {
    const inList = (action: string): boolean => action.startsWith("tui.select.");
    const isTaken = (key: string, from: string): boolean =>
      Object.entries(chosen).some(
        ([action, keys]) =>
          inList(action) === inList(from) && keys.includes(key) && !this.#defaults[action]?.includes(key),
      );
    return Object.fromEntries(
      Object.entries(this.#defaults).map(([action, keys]) => [action, keys.filter((key) => !isTaken(key, action))]),
    );
  }
}
