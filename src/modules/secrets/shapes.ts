// Finds secrets by how they look: a vendor's prefix, a password in a URL, a private key, or a value after a telling name.

export type Span = [start: number, end: number];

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
/** The end of a name that may be a secret's, and what joins it to its value. */
const NAME_END =
  /(?:secret|token|pass|pwd|key|auth|credential|bearer)[\w-]{0,24}(\\?["']?\]?[ \t]{0,20}(?:=>|:=|[:=>])[ \t]{0,20}| (?=[^\0- ]{8}))/gi;
/** In quotes or bare, and perhaps after a scheme. */
const VALUE =
  /\\?["'](?:bearer |basic |token )?([^\0-\x1f"'\\]{6,4096})\\?["']|(?:bearer |basic |token )?([^\0- "'`<\\]{6,4096})/diy;

const SECRET_WORD =
  /_(secret|token|pass(word|wd|phrase)?|pwd|auth|authorization|bearer|credentials?|[a-z]*(api|secret|access)key|authtoken|pgpassword)_/;
const SECRET_KEY = /_(api|access|private|signing|encryption|master|license|client|account|app|service)_key_/;
const PASSWORD = /pass|pwd|secret/;
/** Names of what only describes a secret, or is meant to be seen. */
const NOT_SECRET =
  /_(public|publishable|page|next|max|csrf)_|_(id|ids|file|path|dir|url|uri|endpoint|host|sock|type|method|mode|provider|header|prefix|length|size|limit|count|ttl|timeout|version|algorithm|address|sha|hash|env|helper|user|username|domain|field|label|error|re|regex|pattern)_$/;
/** What stands for a secret: a variable, a template, a path or an address. */
const REFERENCE =
  /^(\$\w+$|%[\w(]|[<{[(]|[$!*@&]\D*$|~?\.{0,2}\/[\w.-]+\/|\.\/)|[$#]\{|\$\(|\{\{|:\/\/|\.\.\.|\*\*\*|xxxx|\[masked /i;
const STAND_IN =
  /^(pass(w(or)?d)?|pwd|secret|token|string|false|undefined|required|optional|enabled|disabled|change.?(me|it))$|^your[-_ ]|here$|example|placeholder|redacted/i;
const NAME_OF_A_SECRET = /^[a-z][\w.]*(Key|Token|Secret|Password)$/;
/** A call, minified code, a member of an object, or a constant. */
const CODE =
  /^[\w.:?!>-]*[([{]|[})][,;)}]|[,;].*[=(:]|^!\d|^[A-Za-z_]\w*((\??\.|::|->)[A-Za-z_]\w*)+$|^[A-Z]+(_[A-Z\d]+)+$/;

/** In a file that is known to hold secrets, any value after a telling name counts, however plain it looks. */
export function findShapes(text: string, isSecretFile = false): Span[] {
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

/** For a variable, a header or a field, whose name and value are known apart. */
export function isSecret(name: string, value: string): boolean {
  return isSecretName(name) && !isStandIn(value) && (PASSWORD.test(wordsOf(name)) || !/^\d+$/.test(value));
}

export function isPublicName(name: string): boolean {
  return NOT_SECRET.test(wordsOf(name));
}

/** Words and identifiers seldom switch between letters and digits, or between the cases, as often as this. */
export function looksRandom(value: string): boolean {
  const switches = value.match(/\d(?=[A-Za-z])|[A-Za-z](?=\d)|[a-z](?=[A-Z]{2})/g)?.length ?? 0;
  return value.length >= 12 && switches >= 4 && /^[\w+/.~-]+=*$/.test(value);
}

/** `apiKey`, `API_KEY` and `api-key` all give `_api_key_`. */
function wordsOf(name: string): string {
  return `_${name.replace(/(?<=[a-z])(?=[A-Z])|[\W_]+/g, "_").toLowerCase()}_`;
}

function isSecretName(name: string): boolean {
  const words = wordsOf(name);
  const isTelling = SECRET_WORD.test(words) || SECRET_KEY.test(words) || /^[A-Z\d_]+_(KEY|PAT)$/.test(name);
  // The shell has `PWD`, test runners print `PASS: name`, and Kubernetes has `secretName`.
  return isTelling && !NOT_SECRET.test(words) && !/^(PWD|PASS)$|[Nn]ame$/.test(name);
}

function isStandIn(value: string): boolean {
  return (REFERENCE.test(value) && !looksRandom(value)) || (STAND_IN.test(value) && !/\d/.test(value));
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

function* assignments(text: string, isSecretFile: boolean): Generator<Span> {
  let covered = 0;
  for (const { 0: match, 1: joint = "", index } of text.matchAll(NAME_END)) {
    if (index < covered) continue;
    VALUE.lastIndex = index + match.length;
    const name =
      text
        .slice(Math.max(index - 40, 0), VALUE.lastIndex - joint.length)
        .split(/[^\w-]/)
        .at(-1) ?? "";
    const found = isSecretName(name) && VALUE.exec(text);
    if (!found) continue;
    const { 1: quoted, 2: bare = "", indices } = found;
    // A bare value ends where the next field starts, as in `?token=1&page=2`.
    const value = quoted ?? bare.replace(/[&;,][\w.]+=.*|[,;)}\]]{1,9}$/, "");
    if (value.length < 6 || !isSecret(name, value) || (!quoted && NAME_OF_A_SECRET.test(value))) continue;
    if (!looksRandom(value) && !isAssigned({ name, joint, value, isQuoted: quoted !== undefined, isSecretFile }))
      continue;
    const [start = 0] = indices?.[1] ?? indices?.[2] ?? [];
    covered = start + value.length;
    yield [start, covered];
  }
}

/** Whether a value that does not look random is still a secret. In source code, most are expressions or plain words. */
function isAssigned(found: {
  name: string;
  joint: string;
  value: string;
  isQuoted: boolean;
  isSecretFile: boolean;
}): boolean {
  const { name, joint, value, isQuoted, isSecretFile } = found;
  if (joint === " ")
    return (isSecretFile && name === "password") || (/^--/.test(name) && /\d/.test(value) && !CODE.test(value));
  if (isSecretFile) return true;
  if (!isQuoted && CODE.test(value)) return false;
  const isVariable = /^[A-Z\d_]+$/.test(name);
  // `SORT_KEY=created_at` shows that "key" alone says little.
  if (isVariable && joint === "=" && (SECRET_WORD.test(wordsOf(name)) || SECRET_KEY.test(wordsOf(name)))) return true;
  const isPassword = PASSWORD.test(wordsOf(name));
  if (value.includes(" ") || !/[A-Za-z]/.test(value)) return false;
  if (/\d/.test(value)) return value.length >= (isPassword ? 8 : isVariable ? 12 : 16);
  // Without a digit, it must be no identifier, and no label such as "current-password".
  const isWords = isPassword ? /^[a-z-]{12,}$|^[A-Za-z+/]{12,}=+$/ : /^[a-z]{20,}$/;
  return isWords.test(value) && !/pass|secret/.test(value);
}
