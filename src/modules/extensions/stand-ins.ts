// What a dialect lacks. A part that only decorates does nothing, and `pith doctor` lists it. Any other part could be
// guarding something, so using it is an error.

import { type Finding, orUndefined, readText } from "../../core.ts";
import type { Dialect } from "../../shared/dialect.ts";
import { lacking } from "../../shared/extension-checks.ts";

/** A subclass must still find its own fields unset, so not every name can be a method. */
const USUAL_METHOD = /^((set|add|remove)[A-Z]\w*|start|stop|clear|invalidate|dispose)$/;
const DOES_NOTHING = new Proxy({}, { get: (_, name) => (USUAL_METHOD.test(String(name)) ? () => {} : undefined) });

const cosmeticImports = new Set<string>();

/** What the import of a missing name gives. It may be called, constructed or extended. */
export function standIn(dialect: Dialect, specifier: string, name: string): unknown {
  function Missing(): void {}
  function refuse(): never {
    throw lacking(`${name} from ${specifier}`);
  }
  if (!dialect.cosmeticImport.test(`${name} from ${specifier}`))
    return new Proxy(Missing, { apply: refuse, construct: refuse, get: refuse });
  cosmeticImports.add(name);
  Missing.prototype = Object.assign(Object.create(DOES_NOTHING), { render: () => [`[pith cannot draw ${name}]`] });
  return Missing;
}

/** Most such parts are reached only once a session runs, so the files are searched for their names. */
export function listWhatDoesNothing(entryByFile: Map<string, string>, dialect?: Dialect): Finding[] {
  const names = [...(dialect?.cosmeticNames ?? []), ...cosmeticImports];
  return [...Map.groupBy(entryByFile, ([, entry]) => entry)].flatMap(([entry, files]): Finding[] => {
    const words = new Set(files.flatMap(([file]) => orUndefined(() => readText(file))?.match(/\w+/g) ?? []));
    const used = names.filter((name) => words.has(name));
    return used.length > 0
      ? [["note", "extension", `${entry} uses what does nothing in pith: ${used.join(", ")}`]]
      : [];
  });
}
