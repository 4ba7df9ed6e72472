// pith has the core of Pi's extension API. Reaching for any other part must say which, not fail somewhere later.

/** The runtime itself probes objects for these. */
const PROBES = new Set(["then", "toJSON"]);

export function lacking(part: string): Error {
  return new Error(`${part} is not part of pith's extension API. \`pith guide\` prints what is.`);
}

/** The same object, but reading a member that it lacks throws. */
export function namingWhatLacks<T extends object>(name: string, object: T): T {
  return new Proxy(object, {
    get(target, key): unknown {
      if (key in target || typeof key === "symbol" || PROBES.has(key)) return Reflect.get(target, key);
      throw lacking(`${name}.${key}`);
    },
  });
}

/** Throws if `options` sets any of `keys`. */
export function refuseOptions(name: string, options: unknown, keys: string[] = []): void {
  const used = keys.find((key) => Object(options)[key] !== undefined);
  if (used) throw lacking(`"${used}" in ${name}`);
}
