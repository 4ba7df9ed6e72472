// Finds a secret by the name before it, as in `DB_PASSWORD=hunter22` or `"apiKey": "a1b2…"`.
//
// Source code is full of such names, and what follows them there is seldom a secret: `token = readToken()`. So there are
// three steps. The name must be a secret's. The value must be no stand-in, such as `$TOKEN`. And it must either look
// random, or stand where code would not, as after the name of a variable in capitals.

import { LOOSE_JOINT, versionsAfter, versionsAt } from "./nearby-values.ts";
import type { Span } from "./values.ts";

const MAX_NAME_START = 40;
/** What may stand between a name and its value. */
const JOINTS = [
  // `{"name": "API_KEY", "value": …}`, and the same in YAML and XML.
  /["']?,?\s{1,40}["']?value["']?[ \t]?[:=][ \t]?|","value":/,
  // The same after what a diff, `grep -n`, `cat -n` or `git blame` puts before each line.
  /["']?,?\r?\n(?:\S{0,200}[-+:]| {0,9}\d+\t|[\da-f^]{7,40} [^\n]{0,120}?\d\)) {0,40}"?value"?: ?/,
  // `API_KEY: string = "…"`, `getenv("API_KEY", "…")` and `env.API_KEY || "…"`.
  /(?:: ?&?str(?:ing)? =|["'],|["')\]]{0,2} (?:\|\||\?\?|or)) ?(?=["'])/,
  /\\?["']?\]?[ \t]{0,20}(?:=>|:=|[:=>])[ \t]{0,20}/,
  / (?=[^\0- ]{8})/,
];
/** The end of a name that may be a secret's, and its joint. The second group is for a loose one. */
const NAME_END = new RegExp(
  `(?:secret|token|pass|pwd|key|auth|credential|bearer)[\\w-]{0,24}((${LOOSE_JOINT.source})|${JOINTS.map(({ source }) => source).join("|")})`,
  "gi",
);
/** In quotes or bare, and perhaps after a scheme. */
const VALUE =
  /\\?["'](?:bearer |basic |token )?([^\0-\x1f"'\\]{6,4096})\\?["']|(?:bearer |basic |token )?([^\0- "'`<\\]{6,4096})/diy;

const SECRET_WORD =
  /_(secret|token|pass(word|wd|phrase)?|pwd|auth|authorization|bearer|credentials?|[a-z]*(api|secret|access)key|authtoken|pgpassword|requirepass)_/;
const SECRET_KEY = /_(api|access|private|signing|encryption|master|license|client|account|app|service)_key_/;
const PASSWORD = /pass|pwd|secret/;
/** Names of what only describes a secret, or is meant to be seen. */
const NOT_SECRET =
  /_(public|publishable|page|next|max|csrf)_|_(id|ids|file|path|dir|url|uri|endpoint|host|sock|type|method|mode|provider|header|prefix|length|size|limit|count|ttl|timeout|version|algorithm|address|sha|hash|env|helper|user|username|domain|field|label|error|re|regex|pattern)_$/;
/** What stands for a secret: a variable, a template, a path or an address. */
const REFERENCE =
  /^(\$\w+$|%[\w(]|[<{[(](?!.*\d.*\w$)|[$!*@&]\D*$|~?\.{0,2}\/[\w.-]+\/|\.\/)|[$#]\{|\$\(|\{\{|:\/\/|\.\.\.|\*\*\*|xxxx|\[masked /i;
const STAND_IN =
  /^(pass(w(or)?d)?|pwd|secret|token|string|false|undefined|required|optional|enabled|disabled|change.?(me|it))$|^your[-_ ]|here$|example|placeholder|redacted/i;
const NAME_OF_A_SECRET = /^[a-z][\w.]*(Key|Token|Secret|Password)$/;
/** A call, minified code, a member of an object, or a constant. */
const CODE =
  /^[\w.:?!>-]*[([{]|[})][,;)}]|[,;].*[=(:]|^!\d|^[A-Za-z_]\w*((\??\.|::|->)[A-Za-z_]\w*)+$|^[A-Z]+(_[A-Z\d]+)+$/;

export function* assignments(text: string, isSecretFile: boolean): Generator<Span> {
  let covered = 0;
  for (const { 0: match, 1: joint = "", 2: isLoose, index } of text.matchAll(NAME_END)) {
    if (index < covered) continue;
    VALUE.lastIndex = index + match.length;
    const before = text.slice(Math.max(index - MAX_NAME_START, 0), VALUE.lastIndex - joint.length);
    const name = before.split(/[^\w-]/).at(-1) ?? "";
    // AWS names a stored secret like this: `arn:aws:secretsmanager:…:secret:billing-a1B2c3`.
    const isInArn = joint === ":" && before.endsWith(":secret");
    if (isInArn || !isSecretName(name)) continue;
    const fits = (value: string): boolean => isSecret(name, value);
    const fitsAndIsRandom = (value: string): boolean => looksRandom(value) && fits(value);
    if (isLoose) yield* versionsAt(text, index + match.length, fitsAndIsRandom);
    const found = !isLoose && VALUE.exec(text);
    if (!found) continue;
    const { 1: quoted, 2: bare = "", indices } = found;
    // A bare value ends where the next field starts, as in `?token=1&page=2`.
    const value = quoted ?? bare.replace(/[&;,][\w.]+=.*|[,;)}\]]{1,9}$/, "");
    // A long run with many names in it must not be read again for each of them.
    covered = index + value.length - 2 * MAX_NAME_START;
    if (value.length < 6 || !fits(value) || (!quoted && NAME_OF_A_SECRET.test(value))) continue;
    if (!looksRandom(value) && !isAssigned({ name, joint, value, isQuoted: quoted !== undefined, isSecretFile }))
      continue;
    const [start = 0] = indices?.[1] ?? indices?.[2] ?? [];
    covered = start + value.length;
    yield [start, covered];
    yield* versionsAfter(text, covered, fits, fitsAndIsRandom);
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
  // This may be a list of names, such as `["password", "password2"]`.
  if (/^["'], ?$/.test(joint) && (/[a-z]/.test(name) || CODE.test(value) || isSecretName(value))) return false;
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

export function isStandIn(value: string): boolean {
  return (REFERENCE.test(value) && !looksRandom(value)) || (STAND_IN.test(value) && !/\d/.test(value));
}
