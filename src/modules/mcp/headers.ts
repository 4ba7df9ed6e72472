// Stateless servers want parts of a request repeated as HTTP headers, so that gateways can route without reading bodies.

import { isObject, type JsonObject } from "../../core.ts";
import { valueAt } from "./arguments.ts";

const ANNOTATION = "x-mcp-header";
const HEADER_NAME = /^[\w!#$%&'*+.^`|~-]+$/;
const PLAIN_VALUE = /^(?!=\?base64\?.*\?=$)(?! )[\x20-\x7e]*(?<! )$/;

export function headerValue(value: unknown): string {
  const text = typeof value === "string" ? value : JSON.stringify(value);
  return PLAIN_VALUE.test(text) ? text : `=?base64?${Buffer.from(text).toString("base64")}?=`;
}

export function parameterHeaders(schema: unknown, args: JsonObject): Record<string, string> {
  const headers: Record<string, string> = {};
  for (const { name, path } of annotationsIn(schema)) {
    const value = valueAt(args, path);
    if (value !== undefined && value !== null) headers[`Mcp-Param-${name}`] = headerValue(value);
  }
  return headers;
}

/** A tool whose annotations break the specification's rules must not be offered. */
export function hasValidAnnotations(schema: unknown): boolean {
  const scalars = annotationsIn(schema).filter(({ type }) => ["string", "integer", "boolean"].includes(String(type)));
  const names = scalars.flatMap(({ name }) => (typeof name === "string" && HEADER_NAME.test(name) ? name : []));
  return new Set(names.map((name) => name.toLowerCase())).size === countAnnotations(schema);
}

/** Only the annotations that a chain of `properties` leads to. */
function annotationsIn(schema: unknown, path: string[] = []): { name: unknown; type: unknown; path: string[] }[] {
  if (!isObject(schema)) return [];
  const own = ANNOTATION in schema ? [{ name: schema[ANNOTATION], type: schema.type, path }] : [];
  const fields = isObject(schema.properties) ? Object.entries(schema.properties) : [];
  return [...own, ...fields.flatMap(([key, field]) => annotationsIn(field, [...path, key]))];
}

function countAnnotations(value: unknown): number {
  if (typeof value !== "object" || value === null) return 0;
  const own = ANNOTATION in value ? 1 : 0;
  return Object.values(value).reduce((sum: number, inner) => sum + countAnnotations(inner), own);
}
