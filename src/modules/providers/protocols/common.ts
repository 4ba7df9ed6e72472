// For protocols whose roles must alternate.

/** Joins the parts of neighbours that have one role. */
export function mergeTurns<Part>(turns: [role: string, parts: Part[]][]): [role: string, parts: Part[]][] {
  const merged: [string, Part[]][] = [];
  for (const [role, parts] of turns) {
    const last = merged.at(-1);
    if (last?.[0] === role) last[1].push(...parts);
    else merged.push([role, [...parts]]);
  }
  return merged;
}
