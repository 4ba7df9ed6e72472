// Syntax colours, one line at a time. Languages differ only in their comments and quotes, and share one list of
// keywords: rough, but it needs no grammar and never looks back.

import { blue, cyan, DIFF_STYLES, diffLineKind, dim, green, magenta, type Style } from "../../../../shared/style.ts";

const KEYWORDS = new Set(
  `abstract and as assert async await break case catch class const continue def default defer del do done elif else end
  enum esac except export extends fi final finally fn for from fun func function go if impl implements import in
  instanceof interface is lambda let local loop match mod module mut namespace new not of or override package pass
  private protected pub public raise readonly require return select self static struct super switch then this throw
  trait try type typeof unless use using val var void when where while with yield
  SELECT FROM WHERE JOIN ON GROUP ORDER BY INSERT INTO VALUES UPDATE SET DELETE CREATE TABLE AND OR NOT AS RUN COPY`.split(
    /\s+/,
  ),
);
const CONSTANT = /^(?:\d|(?:true|false|null|undefined|nil|none|True|False|None|NULL)$)/;

interface Syntax {
  names: string;
  comment: string;
  /** What may span lines: its opening, and its end. */
  blocks: Record<string, string>;
}

const C_COMMENT = { "/*": "*/" };
const SYNTAXES: Syntax[] = [
  { names: "js jsx mjs cjs javascript ts tsx typescript go", comment: "//", blocks: { ...C_COMMENT, "`": "`" } },
  {
    names: "c h cc cpp c++ cs csharp java kotlin kt swift scala dart php rust rs zig proto json jsonc json5 scss",
    comment: "//",
    blocks: C_COMMENT,
  },
  { names: "py python toml elixir ex", comment: "#", blocks: { '"""': '"""', "'''": "'''" } },
  {
    names: "sh bash zsh fish shell ruby rb perl r yaml yml ini make makefile dockerfile nix hcl",
    comment: "#",
    blocks: {},
  },
  { names: "sql lua haskell hs", comment: "--", blocks: C_COMMENT },
  { names: "css", comment: "/*", blocks: C_COMMENT },
  { names: "html xml svg vue svelte", comment: "<!--", blocks: { "<!--": "-->" } },
];

/** Longer lines are data or minified code. */
const MAX_LINE = 2000;

export class Highlighter {
  readonly #language: string;
  readonly #syntax: Syntax | undefined;
  readonly #tokens: RegExp;
  /** The opening of the comment or string that the last line left open. */
  #open = "";

  constructor(language: string) {
    this.#language = language;
    this.#syntax = SYNTAXES.find((syntax) => syntax.names.split(" ").includes(language));
    const blocks = Object.keys(this.#syntax?.blocks ?? {}).map((opening) => `${RegExp.escape(opening)}|`);
    const comment = `(?<![\\w$:])${RegExp.escape(this.#syntax?.comment ?? "")}.*`;
    this.#tokens = new RegExp(
      `${blocks.join("")}${comment}|"(?:\\\\.|[^"\\\\])*"|(?<![&<])'(?:\\\\.|[^'\\\\])*'|[\\w$]+`,
      "g",
    );
  }

  /** Colours a line that may still grow, without carrying its state over. */
  preview(line: string): string {
    const open = this.#open;
    const styled = this.next(line);
    this.#open = open;
    return styled;
  }

  next(line: string): string {
    if (this.#language === "diff" || this.#language === "patch") return DIFF_STYLES[diffLineKind(line)](line);
    if (!this.#syntax || line.length > MAX_LINE) return line;
    let at = this.#open ? this.#blockEnd(line, this.#open, 0) : 0;
    let styled = at > 0 ? this.#closeBlock(line.slice(0, at), 0) : "";
    while (at < line.length) {
      this.#tokens.lastIndex = at;
      const found = this.#tokens.exec(line);
      if (!found) break;
      const token = found[0];
      styled += line.slice(at, found.index);
      at = found.index + token.length;
      if (Object.hasOwn(this.#syntax.blocks, token)) {
        this.#open = token;
        at = this.#blockEnd(line, token, at);
        styled += this.#closeBlock(line.slice(found.index, at), token.length);
      } else {
        styled += styleOf(token, line[found.index - 1], line[at])(token);
      }
    }
    return styled + line.slice(at);
  }

  #blockEnd(line: string, opening: string, from: number): number {
    const end = this.#syntax?.blocks[opening] ?? "";
    const at = line.indexOf(end, from);
    return at < 0 ? line.length : at + end.length;
  }

  /** Styles a piece of the open block, and notes whether the block ends with it. */
  #closeBlock(piece: string, openingLength: number): string {
    const end = this.#syntax?.blocks[this.#open] ?? "";
    const style = end === this.#open ? green : dim;
    if (piece.slice(openingLength).endsWith(end)) this.#open = "";
    return style(piece);
  }
}

function styleOf(token: string, before: string | undefined, after: string | undefined): Style {
  if (/^["']/.test(token)) return after === ":" ? blue : green;
  if (!/^[\w$]/.test(token)) return dim;
  if (CONSTANT.test(token)) return cyan;
  if (KEYWORDS.has(token) && before !== "." && before !== "-") return magenta;
  return after === "(" ? blue : String;
}
