// A call's arguments, repaired and checked against the server's own schema, as those of any other tool are.
//
// An integer that a double would round, such as 1234567890123456789, arrives here as a string of its digits. The check
// sees a rounded copy, which settles only whether the server gets a number or a string. The digits are then put back.

import type { JsonObject, JsonSchema, Tool, ToolCall } from "../../core.ts";
import { checkArguments, isObject, orUndefined, parseExactly, parseLoosely } from "../../core.ts";

const LONG_INTEGER = /^-?[1-9]\d{15,}$/;

/** `unquoted` lists the long integers that the model wrote as numbers. Throws what the model should change. */
export function argumentsFor(
  tool: { id: string; inputSchema?: unknown },
  sent: JsonObject,
  unquoted: string[],
): JsonObject {
  const parameters = checkableSchema(tool.inputSchema, tool.inputSchema, new Map());
  const rounded = JSON.parse(JSON.stringify(sent), (_, value) => (unquoted.includes(value) ? Number(value) : value));
  return withDigits(checkArguments({ name: tool.id, parameters } as Tool, rounded), sent) as JsonObject;
}

/** For JSON inside a string. Text that is no JSON comes back as it is. `found` collects the long integers. */
export function parseKeepingDigits(text: string, found: string[] = []): unknown {
  const asText = (digits: string): string => {
    found.push(digits);
    return digits;
  };
  return parseLoosely(text, (json) => orUndefined(() => parseExactly(json, asText)));
}

/** The long integers that the model wrote as numbers, also where it sent all the `arguments` as one string. */
export function unquotedIntegers(call: ToolCall | undefined): string[] {
  const found = [...(call?.longIntegers ?? [])];
  if (typeof call?.arguments.arguments === "string") parseKeepingDigits(call.arguments.arguments, found);
  return found;
}

/** Follows the two repairs that change a value's shape: JSON in a string is parsed, and a lone item becomes a list. */
function withDigits(checked: unknown, sent: unknown): unknown {
  if (typeof checked !== "object" || checked === null) {
    if (typeof sent !== "string" || !LONG_INTEGER.test(sent)) return checked;
    return typeof checked === "number" ? JSON.rawJSON(sent) : sent;
  }
  const parsed = typeof sent === "string" ? parseKeepingDigits(sent) : sent;
  if (Array.isArray(checked))
    return checked.map((item, at) => withDigits(item, Array.isArray(parsed) ? parsed[at] : sent));
  const fields = isObject(parsed) ? parsed : {};
  return Object.fromEntries(Object.entries(checked).map(([key, field]) => [key, withDigits(field, fields[key])]));
}

/**
 * The part of a schema that pith's validator reads as JSON Schema does, with references filled in. The rest, such as a
 * `pattern` in Python's dialect, is left to the server, so that pith refuses nothing that the server would take.
 */
function checkableSchema(schema: unknown, root: unknown, references: Map<string, JsonSchema>): JsonSchema {
  if (!isObject(schema)) return {};
  const inner = (part: unknown): JsonSchema => checkableSchema(part, root, references);
  const { $ref, type, properties, anyOf = schema.oneOf, enum: choices, required } = schema;
  if (typeof $ref === "string") {
    if (!references.has($ref)) {
      // A reference that leads back to itself finds this, and accepts anything from there on.
      references.set($ref, {});
      references.set($ref, inner($ref.startsWith("#/") && valueAt(root, $ref.split("/").slice(1))));
    }
    return references.get($ref) ?? {};
  }
  if (!type) return Array.isArray(anyOf) ? { anyOf: anyOf.map(inner) } : {};
  const fields = isObject(properties) && Object.entries(properties).map(([name, field]) => [name, inner(field)]);
  const isClosed = schema.additionalProperties === false && !schema.patternProperties;
  return {
    type: (schema.nullable ? [type, "null"].flat() : type) as JsonSchema["type"],
    ...(Array.isArray(choices) && !choices.some(isObject) && !schema.nullable && { enum: choices }),
    ...(Array.isArray(required) && { required }),
    ...(fields && { properties: Object.fromEntries(fields), additionalProperties: !isClosed }),
    ...(isObject(schema.items) && !schema.prefixItems && { items: inner(schema.items) }),
  };
}

export function valueAt(value: unknown, path: string[]): unknown {
  return path.reduce((parent, key) => (isObject(parent) ? parent[key] : undefined), value);
}
