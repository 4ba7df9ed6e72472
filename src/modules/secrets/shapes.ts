// Finds secrets by how they look: a vendor's prefix, a password in a URL, a private key, or a value after a telling name.

import { assignments, isStandIn, looksRandom } from "./named-values.ts";
import type { Span } from "./values.ts";

const TOKEN = new RegExp(
  `\\b(?:${[
    /gh[pousr]_\w{20,}|github_pat_\w{20,}|gl(?:pat|rt|dt|ptt)-[\w-]{20,}/,
    /sk-[\w-]{20,}|[sr]k_(?:live|test)_\w{16,}|whsec_\w{20,}|xox[abeprs]-[\w-]{16,}|xapp-\d-[\w-]{16,}/,
    /A[KS]IA[A-Z\d]{16}\b|AIza[\w-]{30,}|AGE-SECRET-KEY-1\w{40,}|ya29\.[\w-]{20,}|GOCSPX-[\w-]{20,}|SG\.[\w-]{16,}\.[\w-]{16,}/,
    /(?:npm|hf|gsk|dop_v1|shpat|lin_api|sbp)_[A-Za-z\d]{30,}|(?:pypi-Ag|dckr_pat_|hvs\.|xai-)[\w-]{24,}/,
    /(?:bot)?\d{8,10}:AA[\w-]{33}\b|eyJ\w{8,}\.eyJ[\w-]{8,}\.[\w-]{8,}/,
  ]
    .map(({ source }) => source)
    .join("|")})`,
  "g",
);
/** A password, a token in the place of a user, or the path of a chat service's webhook. */
const IN_URL =
  /:\/\/(?:([^\0- /:@"']*):([^\0- /"'`<>]{3,200})@(?=[\w[])|(\w{20,200})@|(?:hooks\.slack\.com\/services|discord\.com\/api\/webhooks)\/([\w/-]{24,}))/dg;
/** The group of each is a secret. Each starts with a fixed text, which a search can skip to, so they stay apart. */
const IN_OWN_SYNTAX = [
  /curl\b[^\n]{0,500}? (?:-[a-zA-Z]{0,4}u ?|--(?:proxy-)?user[ =])["']?[^\s:"']*:([^\s"'`\\]{3,})/dg,
  // The same, on a later line of the command. Docker has `-u 1000:1000` there.
  /-u(?<=^[ \t]{1,16}--?u)(?:ser)? ["']?[^\s:"']+:(?!\d+\s)([^\s"'`\\]{3,})/dgm,
  /mysql\w{0,6} (?:[^\n]{0,200}? )?-p["']?([^\s"'`\\]{4,})/dg,
  /sshpass -p ?["']?([^\s"'`\\]{4,})/dg,
  / login (?:[^\n]{0,200}? )?-p ["']?([^\s"'`\\]{4,})/dg,
  /redis-cli (?:[^\n]{0,200}? )?-a ["']?([^\s"'`\\]{4,})/dg,
  /IDENTIFIED (?:WITH \w+ )?BY '([^\n']{4,200})'/dg,
  // In Go, a MySQL server's address has no scheme: `app:password@tcp(db)/app`.
  /@tcp\((?<=\w:([^\s"'`:]{4,100})@tcp\()/dg,
  // What makes a link to a cloud's storage work without a login.
  /[?&](?:sig|(?:X-Amz-|X-Goog-)?Signature)=([\w%+/=-]{24,})/dg,
];
/** A header, curl's option, or a line of a cookie jar. */
const COOKIES = /(?:cookie["']?[: ]| -b ["']|\t(?:TRUE|FALSE)\t\d+\t)[^\n]{16,8000}/gi;
const COOKIE_VALUE = /(?<=\w[=\t])[\w%.+/|:~-]{16,}=*/g;
export const KEY_HEADER = /-----BEGIN [A-Z\d ]{0,20}PRIVATE KEY(?: BLOCK)?-----/g;
const KEY_FOOTER = /-----END [A-Z\d ]{0,20}PRIVATE KEY(?: BLOCK)?-----/g;
export const MAX_KEY_LENGTH = 16 * 1024;
const MIN_KEY_LINE = 32;
/** A line of a key may stand in JSON, in quotes or after grep's prefix. Only the last one is short. */
const KEY_LINE = /\\[nr]|([A-Za-z\d+/]{32,}=*)/g;
const LAST_KEY_LINE = /^[^\n]{0,8}?(?:\\n|\n)[^\n]{0,200}?([A-Za-z\d+/]{1,31}=*)(?:\\[nr]|["'\r\n]|$)/d;

/** In a file that is known to hold secrets, any value after a telling name counts, however plain it looks. */
export function findShapes(text: string, isSecretFile = false): Span[] {
  // Most texts are short and match nothing, and a plain search costs far less than setting up `matchAll`.
  const has = (pattern: RegExp): boolean => text.search(pattern) >= 0;
  return [
    ...(has(TOKEN) ? tokens(text) : []),
    ...(has(IN_URL) ? inUrls(text) : []),
    ...IN_OWN_SYNTAX.filter(has).flatMap((pattern) => [...captured(text, pattern)]),
    ...(has(COOKIES) ? cookies(text) : []),
    ...(has(KEY_HEADER) ? privateKeys(text) : []),
    ...(has(KEY_FOOTER) ? endsOfPrivateKeys(text) : []),
    ...assignments(text, isSecretFile),
  ];
}

/** A real token has a digit or mixed case, unlike the class `sk-loading-spinner-large` or the sample `ghp_xxxx…`. */
function* tokens(text: string): Generator<Span> {
  for (const { 0: token, index } of text.matchAll(TOKEN)) {
    if (/\d|[a-z][A-Z]|^A/.test(token) && !/xxxx/i.test(token.slice(-8))) yield [index, index + token.length];
  }
}

function* inUrls(text: string): Generator<Span> {
  for (const { 1: user, 2: password, 3: token, indices } of text.matchAll(IN_URL)) {
    const isReal = password ? password !== user && !isStandIn(password) : !token || looksRandom(token);
    const span = indices?.[2] ?? indices?.[3] ?? indices?.[4];
    if (isReal && span) yield span;
  }
}

function* captured(text: string, pattern: RegExp): Generator<Span> {
  for (const { indices } of text.matchAll(pattern)) {
    const span = indices?.[1];
    if (span && !isStandIn(text.slice(...span))) yield span;
  }
}

/** A cookie's name says little, so each counts whose value looks random. */
function* cookies(text: string): Generator<Span> {
  for (const { 0: line, index } of text.matchAll(COOKIES)) {
    for (const { 0: value, index: at } of line.matchAll(COOKIE_VALUE)) {
      if (looksRandom(value.replace(/[%|:]/g, ""))) yield [index + at, index + at + value.length];
    }
  }
}

/** Each line gets a mask of its own, so that line numbers stay true. */
function* privateKeys(text: string): Generator<Span> {
  for (const { 0: header, index } of text.matchAll(KEY_HEADER)) {
    const start = index + header.length;
    const [body = ""] = text.slice(start, start + MAX_KEY_LENGTH).split(/-----(?:END|BEGIN) /, 1);
    let end = 0;
    for (const { 1: line, index: at } of body.matchAll(KEY_LINE)) {
      if (!line) continue;
      end = at + line.length;
      yield [start + at, start + end];
    }
    const last = end > 0 && body.slice(end).match(LAST_KEY_LINE)?.indices?.[1];
    if (last) yield [start + end + last[0], start + end + last[1]];
  }
}

/** `tail` and the context of a diff show a key's last lines without its start, so these are read upwards from its end. */
function* endsOfPrivateKeys(text: string): Generator<Span> {
  for (const { index } of text.matchAll(KEY_FOOTER)) {
    const from = Math.max(text.lastIndexOf("-----", index - 1), index - MAX_KEY_LENGTH, 0);
    const [beforeFooter = "", ...lines] = text.slice(from, index).split("\n").reverse();
    let lineStart = index - beforeFooter.length;
    for (const [count, line] of lines.entries()) {
      lineStart -= line.length + 1;
      const { length } = base64AtEndOf(line);
      // Only the last line may be short, and only beneath a long one.
      const mayBeShort = count === 0 && base64AtEndOf(lines[1] ?? "").length >= MIN_KEY_LINE;
      if (length < (mayBeShort ? 1 : MIN_KEY_LINE)) break;
      const end = lineStart + line.trimEnd().length;
      yield [end - length, end];
    }
  }
}

function base64AtEndOf(line: string): string {
  const words = line.trimEnd().split(/[^A-Za-z\d+/=]/);
  return words.at(-1) ?? "";
}
