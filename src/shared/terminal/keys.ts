// The one key decoder, for legacy bytes, xterm's modifyOtherKeys and the Kitty keyboard protocol.
// Input may be split anywhere: what is incomplete waits for the next read, or for `flush`.

export interface Key {
  /** Such as `ctrl+alt+shift+x`, with the modifiers in that order. Typed text is `text` and a paste is `paste`. */
  name: string;
  text?: string;
  /** What the terminal sent, for a component that decodes keys itself. */
  bytes?: string;
}

export const MODIFIERS = { ctrl: 4, alt: 2, shift: 1, super: 8 };

const PASTE_START = "\x1b[200~";
const PASTE_END = "\x1b[201~";

/** With an optional Escape before it for Alt: a CSI sequence, an SS3 sequence, or one character. Or a run of text. */
const TOKEN = /[^\0-\x1f\x7f]+|\x1b?\x1b\[[0-?]*[ -/]*[@-~]|\x1b?\x1bO\d*[@-~]|\x1b[^\x1b]|./suy;
const UNFINISHED = /\x1b?\x1b(?:\[[0-?]*[ -/]*|O\d*)?$/y;
/** Nobody types Enter and more text within one read, so this is a paste from a terminal that does not mark them. */
const UNMARKED_PASTE = /^[^\x1b\r]*\r[\r\n\t]*[^\0-\x1f][^\x1b]*$/;

const BACKSPACE = { 8: "backspace", 127: "backspace" };
const BY_CODE: Record<number, string> = { ...BACKSPACE, 9: "tab", 13: "enter", 27: "escape", 32: "space" };
const BY_LETTER: Record<string, string> = {
  ...{ A: "up", B: "down", C: "right", D: "left", H: "home", F: "end", M: "enter" },
  ...{ P: "f1", Q: "f2", R: "f3", S: "f4" },
};
const BY_NUMBER: Record<number, string> = {
  ...{ 1: "home", 2: "insert", 3: "delete", 4: "end", 5: "pageup", 6: "pagedown", 7: "home", 8: "end" },
  ...Object.fromEntries([11, 12, 13, 14, 15, 17, 18, 19, 20, 21, 23, 24].map((code, index) => [code, `f${index + 1}`])),
};
const KITTY_KEYPAD_START = 57399;
const KITTY_KEYPAD = [
  ..."0123456789./*-+",
  ..."enter = , left right up down pageup pagedown home end insert delete".split(" "),
];

export class KeyDecoder {
  /** Whether the terminal has used an extended protocol, whose reports a shell would show as junk. */
  sawExtended = false;
  #pending = "";
  #paste: string[] | undefined;

  /** How long to wait for more before calling `flush`, if anything is incomplete. */
  get waitMs(): number | undefined {
    if (this.#paste) return 10_000;
    if (this.#pending === "") return undefined;
    return /^\x1b+[[O]?$/.test(this.#pending) ? 30 : 1000;
  }

  feed(data: string): Key[] {
    if (!this.#paste && !this.#pending && UNMARKED_PASTE.test(data)) return [pasted(data)];
    return this.#decode(this.#pending + data, false);
  }

  /** No more is coming: a lone Escape is the Escape key, and a paste that never ended is still a paste. */
  flush(): Key[] {
    return this.#decode(this.#pending + (this.#paste ? PASTE_END : ""), true);
  }

  #decode(input: string, final: boolean): Key[] {
    const keys: Key[] = [];
    let at = 0;
    while (at < input.length) {
      if (this.#paste) {
        const end = input.indexOf(PASTE_END, at);
        const safeEnd = end >= 0 ? end : Math.max(at, input.length - PASTE_END.length);
        this.#paste.push(input.slice(at, safeEnd));
        at = safeEnd;
        if (end < 0) break;
        keys.push(pasted(this.#paste.join("")));
        this.#paste = undefined;
        at += PASTE_END.length;
        continue;
      }
      if (!final && matchAt(UNFINISHED, input, at)) break;
      const token = matchAt(TOKEN, input, at);
      at += token.length;
      if (token.endsWith(PASTE_START)) this.#paste = [];
      else keys.push({ ...this.#keyOf(token), bytes: token });
    }
    this.#pending = input.slice(at);
    return keys.filter((key) => key.name !== "");
  }

  #keyOf(token: string, modifiers = 0): Key {
    if (token.length > 1 && token[0] === "\x1b") {
      if (token.length > 2 && token[1] === "[") return this.#controlSequence(token, modifiers);
      if (token.length > 2 && token[1] === "O") return singleShift(token, modifiers);
      return this.#keyOf(token.slice(1), MODIFIERS.alt);
    }
    const code = token.charCodeAt(0);
    if (code >= 32 && code !== 127 && modifiers === 0) return { name: "text", text: token };
    if (code >= 32 || BY_CODE[code]) return character(code, modifiers | (/[A-Z]/.test(token) ? MODIFIERS.shift : 0));
    const letter = code === 0 ? "space" : code === 31 ? "-" : String.fromCharCode(code + 64).toLowerCase();
    return named(letter, modifiers | MODIFIERS.ctrl);
  }

  #controlSequence(token: string, extraModifiers: number): Key {
    const final = token.slice(-1);
    if (token[2] === "?") return { name: final === "c" ? "device-attributes" : "" };
    const fields = token.slice(2, -1).split(";");
    const [[code = 0, shifted, base] = [], [state, event] = [], [third] = []] = fields.map((field) =>
      field.split(":").map(Number),
    );
    // Kitty's higher bits are Caps Lock and Num Lock, and event 3 is a release.
    const modifiers = (((state || 1) - 1) & 15) | extraModifiers;
    if (event === 3) return { name: "" };
    if (final === "Z") return named("tab", MODIFIERS.shift);
    if (final !== "u" && code !== 27) return named(final === "~" ? BY_NUMBER[code] : BY_LETTER[final], modifiers);
    this.sawExtended = true;
    if (final !== "u") return character(third ?? 0, modifiers);
    // A shortcut on a Cyrillic layout means the Latin letter on the same key.
    if (modifiers > MODIFIERS.shift) return character(code > 127 && base ? base : code, modifiers);
    return character(third || (modifiers && shifted) || code, modifiers);
  }
}

function matchAt(pattern: RegExp, input: string, at: number): string {
  pattern.lastIndex = at;
  return pattern.exec(input)?.[0] ?? "";
}

function pasted(text: string): Key {
  return { name: "paste", text: text.replace(/\r\n?/g, "\n"), bytes: PASTE_START + text + PASTE_END };
}

/** `ESC O` and a letter: cursor and function keys, and the keypad's characters moved up by 64. */
function singleShift(token: string, modifiers: number): Key {
  const final = token.slice(-1);
  if (final >= "j" && final <= "y") return character(final.charCodeAt(0) - 64, modifiers);
  return named(BY_LETTER[final], modifiers | ((Number(token.slice(2, -1)) || 1) - 1));
}

function character(code: number, modifiers: number): Key {
  const isPrintable = code >= 32 && code <= 0x10ffff && !(code >= 0xe000 && code <= 0xf8ff);
  const base = KITTY_KEYPAD[code - KITTY_KEYPAD_START] ?? BY_CODE[code];
  const text = base === "space" ? " " : (base ?? (isPrintable ? String.fromCodePoint(code) : ""));
  if (modifiers <= MODIFIERS.shift && [...text].length === 1) return { name: "text", text };
  return named(base ?? text.toLowerCase(), modifiers);
}

export function named(base: string | undefined, modifiers: number): Key {
  const held = Object.entries(MODIFIERS).flatMap(([name, bit]) => (modifiers & bit ? [name] : []));
  return { name: base ? [...held, base].join("+") : "" };
}
