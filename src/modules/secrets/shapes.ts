// Finds secrets by how they look: a vendor's prefix, a password in a URL, a private key, or a value after a telling name.

import { assignments, isStandIn, looksRandom } from "./named-values.ts";
import type { Span } from "./values.ts";

const TOKEN = new RegExp(
  `\\b(?:${[
    /gh[pousr]_\w{20,}|github_pat_\w{20,}|gl(?:pat|rt|dt|ptt)-[\w-]{20,}/,
    /sk-[\w-]{20,}|[sr]k_(?:live|test)_\w{16,}|whsec_\w{20,}|xox[abeprs]-[\w-]{16,}|xapp-\d-[\w-]{16,}/,
    /A[KS]IA[A-Z\d]{16}\b|AIza[\w-]{30,}|AGE-SECRET-KEY-1\w{40,}|ya29\.[\w-]{20,}|GOCSPX-[\w-]{20,}|SG\.[\w-]{16,}\.[\w-]{16,}/,
    /(?:npm|hf|gsk|dop_v1|shpat|lin_api|sbp)_[A-Za-z\d]{30,}|(?:pypi-Ag|dckr_pat_|hvs\.|xai-)[\w-]{24,}/,
    /eyJ\w{8,}\.eyJ[\w-]{8,}\.[\w-]{8,}/,
  ]
    .map(({ source }) => source)
    .join("|")})`,
  "g",
);
/** A password, a token in the place of a user, or the path of a chat service's webhook. */
const IN_URL =
  /:\/\/(?:([^\0- /:@"']*):([^\0- /"'`<>]{3,200})@(?=[\w[])|(\w{20,200})@|(?:hooks\.slack\.com\/services|discord\.com\/api\/webhooks)\/([\w/-]{24,}))/dg;
export const KEY_HEADER = /-----BEGIN [A-Z\d ]{0,20}PRIVATE KEY(?: BLOCK)?-----/g;
export const MAX_KEY_LENGTH = 16 * 1024;
/** A line of a key may stand in JSON, in quotes or after grep's prefix. Only the last one is short. */
const KEY_LINE = /\\[nr]|([A-Za-z\d+/]{32,}=*)/g;
const LAST_KEY_LINE = /^[^\n]{0,8}?(?:\\n|\n)[^\n]{0,200}?([A-Za-z\d+/]{1,31}=*)(?:\\[nr]|["'\r\n]|$)/d;

/** In a file that is known to hold secrets, any value after a telling name counts, however plain it looks. */
export function findShapes(text: string, isSecretFile = false): Span[] {
  // A real token has a digit or mixed case, unlike the class `sk-loading-spinner-large` or the sample `ghp_xxxx…`.
  const tokens = [...text.matchAll(TOKEN)].filter(
    ([token]) => /\d|[a-z][A-Z]|^A/.test(token) && !/xxxx/i.test(token.slice(-8)),
  );
  return [
    ...tokens.map(({ 0: token, index }): Span => [index, index + token.length]),
    ...inUrls(text),
    ...privateKeys(text),
    ...assignments(text, isSecretFile),
  ];
}

function* inUrls(text: string): Generator<Span> {
  for (const { 1: user, 2: password, 3: token, indices } of text.matchAll(IN_URL)) {
    const isReal = password ? password !== user && !isStandIn(password) : !token || looksRandom(token);
    const span = indices?.[2] ?? indices?.[3] ?? indices?.[4];
    if (isReal && span) yield span;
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
