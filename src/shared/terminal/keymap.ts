// Which keys mean which actions. Action names and key syntax are those of `keybindings.json`.

import { type Key, MODIFIERS, named } from "./keys.ts";

/** A handler that returns false declines the key. */
export type Handlers = Record<string, () => unknown>;

/** `/help` lists the actions that have a `help`, in this order. */
export const ACTIONS: Record<string, { keys: string[]; help?: string }> = {
  "tui.input.submit": { keys: ["enter"], help: "Send; while pith works, steer it" },
  "app.message.followUp": { keys: ["alt+enter"], help: "Queue a follow-up for when it is done" },
  "app.message.dequeue": { keys: ["alt+up"], help: "Take queued messages back" },
  "app.interrupt": { keys: ["escape"], help: "Interrupt; twice to go back to an earlier prompt" },
  "app.clipboard.pasteImage": { keys: ["ctrl+v"], help: "Attach the image on the clipboard" },
  "tui.input.newLine": { keys: ["ctrl+j", "shift+enter"], help: "New line (also \\ then Enter)" },
  "tui.input.tab": { keys: ["tab"], help: "Complete, or open a collapsed paste" },
  "app.history.search": { keys: ["ctrl+r"], help: "Search earlier prompts" },
  "app.editor.external": { keys: ["ctrl+g"], help: "Edit the draft in $EDITOR" },
  "tui.editor.undo": {
    keys: ["ctrl+-", "ctrl+_", "ctrl+/", "ctrl+shift+-", "ctrl+shift+_"],
    help: "Undo an edit of the draft",
  },
  "app.tools.expand": { keys: ["ctrl+o"], help: "Read the full transcript" },
  "app.thinking.toggle": { keys: ["ctrl+t"], help: "Show or hide thinking" },
  "app.thinking.cycle": { keys: ["shift+tab"], help: "Next thinking level" },
  "app.model.select": { keys: ["alt+m"], help: "Choose a model" },
  "app.repaint": { keys: ["ctrl+l"], help: "Clear the screen" },
  "app.clear": { keys: ["ctrl+c"], help: "Clear the draft; twice to quit" },
  "tui.editor.cursorUp": { keys: ["up", "ctrl+p"] },
  "tui.editor.cursorDown": { keys: ["down", "ctrl+n"] },
  "tui.editor.cursorLeft": { keys: ["left", "ctrl+b"] },
  "tui.editor.cursorRight": { keys: ["right", "ctrl+f"] },
  "tui.editor.cursorWordLeft": { keys: ["alt+b", "alt+left", "ctrl+left"] },
  "tui.editor.cursorWordRight": { keys: ["alt+f", "alt+right", "ctrl+right"] },
  "tui.editor.cursorLineStart": { keys: ["ctrl+a", "home"] },
  "tui.editor.cursorLineEnd": { keys: ["ctrl+e", "end"] },
  "tui.editor.deleteCharBackward": { keys: ["backspace", "shift+backspace", "ctrl+h"] },
  "tui.editor.deleteCharForward": { keys: ["delete", "ctrl+d"] },
  "tui.editor.deleteWordBackward": { keys: ["ctrl+w", "alt+backspace", "ctrl+backspace"] },
  "tui.editor.deleteWordForward": { keys: ["alt+d", "alt+delete", "ctrl+delete"] },
  "tui.editor.deleteToLineStart": { keys: ["ctrl+u"] },
  "tui.editor.deleteToLineEnd": { keys: ["ctrl+k"] },
  "tui.editor.yank": { keys: ["ctrl+y"] },
  "tui.select.up": { keys: ["up", "ctrl+p"] },
  "tui.select.down": { keys: ["down", "ctrl+n"] },
  "tui.select.pageUp": { keys: ["pageup"] },
  "tui.select.pageDown": { keys: ["pagedown"] },
  "tui.select.confirm": { keys: ["enter"] },
  "tui.select.cancel": { keys: ["escape", "ctrl+c"] },
  "app.exit": { keys: ["ctrl+d"] },
  "app.suspend": { keys: ["ctrl+z"] },
  "app.session.toggleScope": { keys: ["tab"] },
  "app.session.delete": { keys: ["ctrl+d"] },
  "app.tree.editLabel": { keys: ["ctrl+l"] },
  "app.tree.filter.noTools": { keys: ["ctrl+t"] },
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
  const modifiers = held.reduce((bits, [, bit]) => bits | bit, 0);
  return named(base, modifiers).name;
}

export class Keymap {
  /** The keys that keybindings.json gives, by action. */
  readonly #chosen = new Map<string, string[]>();

  /** Replaces the keys of the actions that `config` names, and returns what was wrong with it. */
  configure(config: Record<string, unknown>): string[] {
    const problems: string[] = [];
    this.#chosen.clear();
    for (const [action, value] of Object.entries(config)) {
      if (action === "$schema") continue;
      const keys = [value].flat().map((key) => (typeof key === "string" ? keyName(key) : undefined));
      if (!Object.hasOwn(ACTIONS, action)) problems.push(`there is no action "${action}"`);
      else if (keys.every((key) => key !== undefined)) this.#chosen.set(action, keys);
      else problems.push(`"${action}" needs keys such as "ctrl+x", not ${JSON.stringify(value)}`);
    }
    return problems;
  }

  /** Runs the first handler that is bound to the key and takes it. */
  dispatch(key: Key, handlers: Handlers): boolean {
    if (key.text !== undefined) return false;
    const bound = Object.entries(handlers).filter(([action]) => this.#keysOf(action).includes(key.name));
    return bound.some(([, run]) => run() !== false);
  }

  /** The action's first key, written for people: `Ctrl+O`. */
  label(action: string): string {
    const key = this.#keysOf(action)[0] ?? "unbound";
    return key.replace("escape", "esc").replace(/\b\w|(?<=page)\w/g, (letter) => letter.toUpperCase());
  }

  /** A key that is given a new action loses its old one. Lists and the editor never compete, so they may share keys. */
  #keysOf(action: string): string[] {
    const inList = (name: string): boolean => name.startsWith("tui.select.");
    const rivals = [...this.#chosen].filter(([other]) => inList(other) === inList(action));
    const taken = rivals.flatMap(([other, keys]) => keys.filter((key) => !ACTIONS[other]?.keys.includes(key)));
    return this.#chosen.get(action) ?? ACTIONS[action]?.keys.filter((key) => !taken.includes(key)) ?? [];
  }
}
