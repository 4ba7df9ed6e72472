// Emphasis, code spans and links within one line, parsed by Bun.

import { plainText } from "../../../core.ts";
import { blue, bold, dim, italic, strikethrough, underline } from "../../style.ts";
import { link } from "../layout.ts";

const MARKUP = /[*_`~[<&\\]|:\/\//;
/** Code spans and addresses, which need no help, and what models mean as written although markdown would not show it. */
const AS_WRITTEN = new RegExp(
  [
    /(?<kept>(?<!`)(?<ticks>`+)(?!`).*?\k<ticks>|:\/\/\S+)/,
    /\b__\w+__\b/, // __init__
    /(?:\b[A-Z]:|\\[a-zA-Z\d.][\w.-]*)(?:\\[\w.$-]*(?:\*(?=\.))?)+/, // C:\app\_build
    /(?<isEscape>\\[*_`~|$#<>])|\\/, // any other backslash, as in \d+\.\d
    /(?<=[\w)\]])\*+(?=[\w(])/, // 2**8 and a*b
    /(?<=\/)\*\*?(?=\/)|\*\*\/\*(?!\*)|(?<![^\s/("'])\*(?=\.\w)/, // src/**/*.ts and *.js
    /(?<!~)~(?!~)/, // 5~10
    /(?<=[\w)\]])\[(?=[^[\]]*\]\((?!https?:))/, // handlers[i](event)
  ]
    .map((part) => part.source)
    .join("|"),
  "g",
);
const OPTIONS = { noHtmlSpans: true, noHtmlBlocks: true, autolinks: { url: true } };

const CALLBACKS = {
  // An entity such as `&#27;` decodes to a control character.
  text: (text: string): string => plainText(text).replaceAll("\n", " "),
  strong: bold,
  emphasis: italic,
  strikethrough,
  codespan: blue,
  link: (text: string, { href }: { href: string }): string => linkTo(text, href),
  image: (text: string, { src }: { src: string }): string => linkTo(text || "image", src),
};

export function renderInline(text: string): string {
  if (!MARKUP.test(text)) return text;
  const escaped = text.replace(AS_WRITTEN, (found, kept, _ticks, isEscape) =>
    kept || isEscape ? found : found.replace(/[\\*_~[]/g, "\\$&"),
  );
  // The dots keep the parser from seeing a block, and from trimming the ends.
  return Bun.markdown.render(`. ${escaped} .`, CALLBACKS, OPTIONS).slice(2, -2);
}

export function hasOpenEmphasis(text: string): boolean {
  return /(?<![^\s(])(\*\*|[*_])\p{L}(?!.*[^\s*]\1)/u.test(text.replace(/`[^`]*`/g, "code"));
}

/** The address is always shown, so that a link cannot pass for another. Only web addresses can be clicked. */
function linkTo(text: string, address: string): string {
  const url = CALLBACKS.text(address);
  const label = /^https?:\/\//.test(url) ? link(underline(text), url) : underline(text);
  return Bun.stripANSI(text) === url || url === "" ? label : `${label} ${dim(`(${url})`)}`;
}

const SPAN_TOKENS = new RegExp(
  [
    /(?<ticks>`+)(?!`).*?\k<ticks>(?!`)/, // a code span
    /(?<marks>\*\*|__|~~|[*_])(?![*_\s]).*?\k<marks>/, // emphasis
    /\[[^\]]*\](?:\([^)]*\)|(?=[^(]))/, // a link, or brackets that are none
    /(?<gap>[ 。，])/,
    /(?<open>[`[]|(?<!\w)[*_~](?! ))/, // the start of a span that has no end yet
    /\\.|\w+/,
  ]
    .map((part) => part.source)
    .join("|"),
  "g",
);

/** The last place at which an unfinished line can be cut without parting a span, or 0. */
export function lastSafeCut(text: string): number {
  let cut = 0;
  for (const token of text.matchAll(SPAN_TOKENS)) {
    if (token.groups?.open) break;
    if (token.groups?.gap) cut = token.index;
  }
  return cut;
}
