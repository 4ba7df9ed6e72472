// Fuzzy matching for model names, commands, files and pickers.

/** Lower is better. Undefined unless the query's characters appear in order. Give both in lower case. */
export function fuzzyScore(query: string, text: string): number | undefined {
  const start = text.indexOf(query);
  if (start >= 0) return (startsWord(text, start) ? 0 : 2) + (text.length - query.length) / 1000;
  let score = 3 + text.length / 1000;
  let next = 0;
  for (const character of query) {
    const at = text.indexOf(character, next);
    if (at < 0) return undefined;
    if (at > next) score += startsWord(text, at) ? 1 : 3;
    next = at + character.length;
  }
  return score;
}

/** The items that match every word of the query, best first; ties keep their order. */
export function fuzzyFilter<T>(items: readonly T[], query: string, textOf: (item: T) => string): T[] {
  const words = query.toLowerCase().split(/\s+/).filter(Boolean);
  if (words.length === 0) return [...items];
  const matches: { item: T; score: number }[] = [];
  for (const item of items) {
    const text = textOf(item).toLowerCase();
    const score = words.reduce((sum, word) => sum + (fuzzyScore(word, text) ?? Infinity), 0);
    if (score < Infinity) matches.push({ item, score });
  }
  return matches.sort((a, b) => a.score - b.score).map((match) => match.item);
}

function startsWord(text: string, index: number): boolean {
  return index === 0 || " /-_.:".includes(text.charAt(index - 1));
}
