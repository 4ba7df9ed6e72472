// Syntax colours, one line at a time. Languages differ only in their comments and quotes, and share one list of
// keywords: rough, but it needs no grammar and never looks back.

import { blue, DIFF_STYLES, diffLineKind, dim, green, magenta, type Style } from "../../style.ts";

const KEYWORD_LIST = `abstract and as assert async await break case catch class const continue def default defer del do
  done elif else end enum esac except export extends fi final finally fn for from fun func function go if impl
  implements import in instanceof interface is lambda let local loop match mod module mut namespace new not of or
  override package pass private protected pub public raise readonly require return select self static struct super
  switch then this throw trait try type typeof unless use using val var void when where while with yield
  SELECT FROM WHERE JOIN ON GROUP ORDER BY INSERT INTO VALUES UPDATE SET DELETE CREATE TABLE AND OR NOT AS RUN COPY`;
const KEYWORDS = new Set(KEYWORD_LIST.split(/\s+/));
const CONSTANT = /^(?:\d|(?:true|false|null|undefined|nil|none|True|False|None|NULL)$)/;

interface Syntax {
  names: string;
  comment: string;
  /** What may span lines: its opening, and its end. */
  blocks: Record<string, string>;
}

const C_COMMENT = { "/*": "*/" };
const LIKE_C = "c h cc cpp c++ cs csharp java kotlin kt swift scala dart php rust rs zig proto json jsonc json5 scss";
const LIKE_SHELL = "sh bash zsh fish shell ruby rb perl r yaml yml ini make makefile dockerfile nix hcl";
const SYNTAXES: Syntax[] = [
  { names: "js jsx mjs cjs javascript ts tsx typescript go", comment: "//", blocks: { ...C_COMMENT, "`": "`" } },
  { names: LIKE_C, comment: "//", blocks: C_COMMENT },
  { names: "py python toml elixir ex", comment: "#", blocks: { '"""': '"""', "'''": "'''" } },
  { names: LIKE_SHELL, comment: "#", blocks: {} },
  { names: "sql lua haskell hs", comment: "--", blocks: C_COMMENT },
  { names: "css", comment: "/*", blocks: C_COMMENT },
  { names: "html xml svg vue svelte", comment: "<!--", blocks: { "<!--": "-->" } },
];

const STRING_OR_WORD = /"(?:\\.|[^"\\])*"|(?<![&<])'(?:\\.|[^'\\])*'|[\w$]+/;
/** Longer lines are data or minified code. */
const MAX_LINE = 2000;

/** Each is compiled once, however many blocks of code there are. */
const tokenPatterns = new Map<Syntax, RegExp>();

export class Highlighter {
  readonly #blocks: Syntax["blocks"];
  readonly #tokens: RegExp | undefined;
  /** The opening of the comment or string that the last line left open. */
  #open = "";

  constructor(private readonly language: string) {
    const syntax = SYNTAXES.find(({ names }) => names.split(" ").includes(language));
    this.#blocks = syntax?.blocks ?? {};
    this.#tokens = syntax && tokenPatterns.getOrInsertComputed(syntax, tokenPattern);
  }

  /** Colours a line that may still grow, without carrying its state over. */
  preview(line: string): string {
    const open = this.#open;
    const styled = this.next(line);
    this.#open = open;
    return styled;
  }

  next(line: string): string {
    if (this.language === "diff" || this.language === "patch") return DIFF_STYLES[diffLineKind(line)](line);
    if (!this.#tokens || line === "" || line.length > MAX_LINE) return line;
    // A block that is still open is matched like a new one, by putting its opening before the line.
    const carried = this.#open;
    const text = carried + line;
    return text.replace(this.#tokens, (token, at: number) => {
      const [opening, end] = Object.entries(this.#blocks).find(([start]) => token.startsWith(start)) ?? [];
      if (!opening || !end) return styleOf(token, text[at - 1], text[at + token.length])(token);
      this.#open = token.slice(opening.length).endsWith(end) ? "" : opening;
      return (end === opening ? green : dim)(at === 0 ? token.slice(carried.length) : token);
    });
  }
}

/** A token is a block up to its end or the line's end, a comment, a string or a word. */
function tokenPattern({ blocks, comment }: Syntax): RegExp {
  const spans = Object.entries(blocks).map(([start, end]) => `${RegExp.escape(start)}.*?(?:${RegExp.escape(end)}|$)`);
  return new RegExp([...spans, `(?<![\\w$:])${RegExp.escape(comment)}.*`, STRING_OR_WORD.source].join("|"), "gs");
}

function styleOf(token: string, before: string | undefined, after: string | undefined): Style {
  if (/^["']/.test(token)) return after === ":" ? blue : green;
  if (!/^[\w$]/.test(token)) return dim;
  if (CONSTANT.test(token)) return blue;
  if (KEYWORDS.has(token) && before !== "." && before !== "-") return magenta;
  return after === "(" ? blue : String;
}
