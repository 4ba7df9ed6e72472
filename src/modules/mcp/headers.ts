// Stateless servers want parts of a request repeated as HTTP headers, so that gateways can route without reading bodies.

import { isObject, type JsonObject } from "../../core/io/values.ts";

const ANNOTATION = "x-mcp-header";
const HEADER_NAME = /^[\w!#$%&'*+.^`|~-]+$/;
const PLAIN_VALUE = /^(?!=\?base64\?.*\?=$)(?! )[\x20-\x7e]*(?<! )$/;

interface Mirrored {
  name: unknown;
  type: unknown;
  path: string[];
}

export function headerValue(value: unknown): string {
  const text = String(value);
  return PLAIN_VALUE.test(text) ? text : `=?base64?${Buffer.from(text).toString("base64")}?=`;
}

export function parameterHeaders(schema: unknown, args: JsonObject): Record<string, string> {
  const headers: Record<string, string> = {};
  for (const { name, path } of mirrored(schema)) {
    const value = path.reduce<unknown>((parent, key) => (isObject(parent) ? parent[key] : undefined), args);
    if (value !== undefined && value !== null) headers[`Mcp-Param-${name}`] = headerValue(value);
  }
  return headers;
}

/** A tool whose annotations break the specification's rules must not be offered. */
export function hasValidAnnotations(schema: unknown): boolean {
  const valid = mirrored(schema).filter(({ name, type }) => {
    return (
      typeof name === "string" && HEADER_NAME.test(name) && ["string", "integer", "boolean"].includes(String(type))
    );
  });
  return new Set(valid.map(({ name }) => String(name).toLowerCase())).size === countAnnotations(schema);
}

/** Only those that a chain of `properties` leads to. */
function mirrored(schema: unknown, path: string[] = []): Mirrored[] {
  if (!isObject(schema)) return [];
  const own = ANNOTATION in schema ? [{ name: schema[ANNOTATION], type: schema.type, path }] : [];
  const fields = isObject(schema.properties) ? Object.entries(schema.properties) : [];
  return [...own, ...fields.flatMap(([key, field]) => mirrored(field, [...path, key]))];
}

function countAnnotations(value: unknown): number {
  if (typeof value !== "object" || value === null) return 0;
  return Object.values(value).reduce(
    (sum: number, inner) => sum + countAnnotations(inner),
    ANNOTATION in value ? 1 : 0,
  );
}
