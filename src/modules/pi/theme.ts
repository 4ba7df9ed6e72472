// Pi's colours and keys. Each colour becomes one of the terminal's own palette, and no background is ever set.

import type { Theme, Tui } from "../../shared/extension-api.ts";
import { bold, cyan, dim, green, inverse, italic, red, strikethrough, underline, yellow } from "../../shared/style.ts";
import { keyOf } from "../../shared/terminal/foreign.ts";
import { Keymap, keyName } from "../../shared/terminal/keymap.ts";
import { host } from "./host.ts";

const COLOURS = { accent: cyan, success: green, added: green, error: red, removed: red, warning: yellow, muted: dim };
const STYLES = { bold, italic, underline, inverse, strikethrough };
export const COSMETIC_METHODS = ["setBgFn", "setCustomBgFn", "setPaddingX", "setAutocompleteProvider", "addToHistory"];
const unchanged = (_colour: string, text: string): string => text;
function fg(colour: string, text: string): string {
  const [, paint] = Object.entries({ ...COLOURS, dim }).find(([name]) => colour.toLowerCase().endsWith(name)) ?? [];
  return paint?.(text) ?? text;
}
const bg = (colour: string, text: string): string => (colour === "selectedBg" ? inverse(text) : text);
export const THEME: Theme = { ...STYLES, fg, bg, getFgAnsi: () => "", getBgAnsi: () => "" };
const unstyled = Object.fromEntries(Object.keys(STYLES).map((name) => [name, String]));
export const PLAIN_THEME: Theme = { ...THEME, ...unstyled, fg: unchanged, bg: unchanged };

export const tui: Tui = {
  requestRender: () => host().terminal?.redraw(),
  get terminal() {
    return { columns: host().terminal?.width ?? 80, rows: host().terminal?.height ?? 24 };
  },
};

export const keymap = (): Keymap => host().terminal?.keymap ?? new Keymap();
export const keybindings = {
  matches: (bytes: string, action: string): boolean => keymap().dispatch(keyOf(bytes), { [action]: () => true }),
};
export const hints = {
  keyText: (action: string): string => keymap().label(action),
  keyHint: (action: string, words: string): string => dim(`${keymap().label(action)} ${words}`),
};

function parseKey(bytes: string): string {
  const { name, text = "" } = keyOf(bytes);
  if (name !== "text") return name.replace("pageup", "pageUp").replace("pagedown", "pageDown");
  return text === " " ? "space" : text.replace(/^[A-Z]$/, "shift+$&").toLowerCase();
}
const holding = (modifiers: string) => (key: string) => `${modifiers.replace(/[A-Z]/g, "+$&").toLowerCase()}+${key}`;
const SYMBOLS = `backtick \` hyphen - equals = leftbracket [ rightbracket ] backslash \\ semicolon ; quote ' comma ,
  period . slash / exclamation ! at @ hash # dollar $ percent % caret ^ ampersand & asterisk * leftparen ( rightparen )
  underscore _ plus + pipe | tilde ~ leftbrace { rightbrace } colon : lessthan < greaterthan > question ?`.split(/\s+/);
const plainKey = (name: string) => (SYMBOLS.includes(name) ? SYMBOLS[SYMBOLS.indexOf(name) + 1] : name);

export const keys = {
  parseKey,
  matchesKey: (bytes: string, key: string): boolean => parseKey(bytes).toLowerCase() === keyName(key),
  decodePrintableKey: (bytes: string): string | undefined => keyOf(bytes).text,
  isKeyRelease: (): boolean => false,
  getKeybindings: () => keybindings,
  /** `Key.up` is "up", `Key.slash` is "/", and `Key.ctrlAlt("p")` is "ctrl+alt+p". */
  Key: new Proxy({}, { get: (_, key: string) => (/^(ctrl|shift|alt|super)/.test(key) ? holding(key) : plainKey(key)) }),
};
