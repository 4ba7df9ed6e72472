// Paths as terminals spell a dropped file, and as the editor spells a mention.

import { orUndefined, statsOf } from "../../core.ts";

const MAX_DROP_LENGTH = 10_000;
const WORD = /(?:'[^']*'|"[^"]*"|\\.|[^\s'"\\])+/g;

/** A folder gets no closing quote or space, so that completion goes on inside the folder. */
export function mentionOf(path: string): string {
  const quote = /[\s'\\]/.test(path) ? '"' : "";
  return `@${quote}${path}${path.endsWith("/") ? "" : `${quote} `}`;
}

/** Takes the quotes and backslashes off a shell's word, which may lack its closing quote. */
export function unquoted(word: string): string {
  return word.replace(/'([^']*)'?|"([^"]*)"?|\\(.)/g, "$1$2$3");
}

/** None, unless the text is nothing but absolute paths or `file:` addresses of files that exist. */
export function droppedPaths(pasted: string): string[] {
  if (pasted.length > MAX_DROP_LENGTH) return [];
  const pathOf = (word: string): string =>
    (word.startsWith("file:") && orUndefined(() => Bun.fileURLToPath(word))) || word;
  const isFile = (path: string) => /^\/[^"]*$/.test(path) && orUndefined(() => statsOf(path));
  const spellings = [[pasted.trim()], (pasted.match(WORD) ?? []).map(unquoted)];
  return spellings.map((words) => words.map(pathOf)).find((paths) => paths.every(isFile)) ?? [];
}
