// Which settings in a git config file can make git run a program. A setting that is not known to be harmless counts.

import { statSync } from "node:fs";
import { orUndefined, readText, statsOf } from "../../core.ts";

export interface Setting {
  /** In lower case, such as `core.hookspath`. */
  key: string;
  value: string;
  /** Where it starts in the file's text. */
  offset: number;
}

/** Each is tried on `key=value`. */
const HARMLESS = [
  /^[^=]+(?<!path|dir|file)=(true|false|yes|no|on|off|auto|\d+[kmg]?)?$/i,
  /^(user|author|committer|branch|init|pull|push|fetch|rebase|rerere|commit|tag|log|status|blame|format|column)\./,
  /^(color|advice|gc|pack|index|extensions|maintenance|apply|grep|url|checkout|i18n|github|gitflow)\./,
  /^(core\.(quotepath|attributesfile|checkstat)|http\.version|help\.autocorrect|notes\.\w+|diff\.ignoresubmodules)=/,
  /^(submodule\.(active=|.*\.ignore=|.*\.update=(checkout|rebase|merge|none)$)|receive\.deny\w+=)/,
  /^lfs\.(?!.*(agent|transfer|extension))/,
  /^(remote|submodule)\..*\.(url|pushurl|fetch|push|branch|tagopt|active|partialclonefilter|gh-resolved)=/,
  /^(core\.(autocrlf|safecrlf|eol|whitespace|commentchar|excludesfile|sharedrepository)|remote\.pushdefault)=/,
  /^(merge\.(ff|conflictstyle)|diff\.(algorithm|renames|colormoved|submodule)|gpg\.(format|ssh\.allowedsignersfile))=/,
  /^alias\.[\w-]+=(?!.*(exec|run|foreach| -x))\w[\w -]*$/,
  /^credential\.([^=]*\.)?(username=|helper=(store|cache|osxkeychain)$)/,
  /^filter\.lfs\.\w+=git-lfs [\w %-]+$/,
  // husky's folder is guarded whether git uses it or not.
  /^core\.hookspath=(\.husky(\/_)?|\/dev\/null)$/,
];
/** These count whatever the list above says. With a backslash at its end, a line hides what the next one means. */
const NEVER_HARMLESS = /ext::|\\$|^[^=]*(hook|cmd|command|program)=(?!true|false)/;
const MAX_CONFIG_BYTES = 1024 * 1024;

export function settingsIn(file: string): Setting[] {
  const stats = statsOf(file, statSync);
  if (!stats) return [];
  const isReadable = stats.isFile() && stats.size <= MAX_CONFIG_BYTES;
  const text = isReadable ? orUndefined(() => readText(file, { lenient: true })) : undefined;
  if (text === undefined) return [{ key: "unreadable settings", value: `at ${stats.ctimeMs}`, offset: 0 }];
  let section = "";
  return [...text.matchAll(/(?<![^\n])([ \t\r]*(?:\[([^\]\n]*)\][ \t\r]*)?)([^#;=\n]*)=?([^\n]*)/g)].flatMap((line) => {
    const [, before = "", header, name = "", value = ""] = line;
    if (header) section = header.replace(/\s+"(.*)"/, ".$1");
    if (!name.trim()) return [];
    const key = /^[\w-]+\s*$/.test(name) ? `${section}.${name.trim()}`.toLowerCase() : "an odd line";
    return { key, value: key === "an odd line" ? line[0] : value.trim(), offset: line.index + before.length };
  });
}

export function mayRunCode(file: string, { key, value }: Setting): boolean {
  // A submodule needs this one. Anywhere else it would let git write outside the project.
  if (key === "core.worktree") return !file.includes("/modules/");
  const line = `${key}=${value}`;
  return NEVER_HARMLESS.test(line) || !HARMLESS.some((pattern) => pattern.test(line));
}
