// Checks a value against a JSON Schema with TypeBox, whether or not TypeBox built the schema.

import { type TSchema, Type } from "@sinclair/typebox";
import { Errors } from "@sinclair/typebox/errors";
import { Check } from "@sinclair/typebox/value";

/** The keywords that decide a value's shape. Bounds such as `minimum` pass through; the rest accepts anything. */
export interface JsonSchema {
  type?: string | string[];
  properties?: Record<string, JsonSchema>;
  required?: string[];
  additionalProperties?: boolean | JsonSchema;
  items?: JsonSchema | JsonSchema[];
  anyOf?: JsonSchema[];
  enum?: unknown[];
  const?: unknown;
  format?: string;
}

const compiled = new WeakMap<JsonSchema, TSchema>();

export function fits(schema: JsonSchema, value: unknown): boolean {
  return Check(checkable(schema), value);
}

/** One phrase for each wrong place, such as `edits/0/oldText: Expected string`. Empty when the value fits. */
export function schemaProblems(schema: JsonSchema, value: unknown): string[] {
  if (fits(schema, value)) return [];
  const problems = new Map<string, string>();
  for (const { path, message, schema: expected } of Errors(checkable(schema), value)) {
    const choices = (expected as JsonSchema).anyOf?.map((choice) => JSON.stringify(choice.const) ?? choice.type);
    const problem = choices && message.includes("union") ? `Expected one of ${choices.join(", ")}` : message;
    if (!problems.has(path)) problems.set(path, path ? `${path.slice(1)}: ${problem}` : problem);
    if (problems.size === 5) break;
  }
  return [...problems.values()];
}

function checkable(schema: JsonSchema): TSchema {
  const known = compiled.get(schema) ?? compile(schema);
  compiled.set(schema, known);
  return known;
}

function compile(schema: JsonSchema): TSchema {
  // TypeBox rejects every value under a `format` that was not registered.
  const { type, properties = {}, required, items, anyOf, additionalProperties, format: _, ...rest } = schema;
  const bounds = Object.fromEntries(Object.entries(rest));
  if (schema.const !== undefined || schema.enum) {
    const values = schema.enum ?? [schema.const];
    return Type.Union(values.map((value) => Type.Const(value)));
  }
  if (anyOf) return Type.Union(anyOf.map(checkable));
  if (Array.isArray(type)) return Type.Union(type.map((one) => compile({ ...schema, type: one })));
  switch (type) {
    case "object": {
      const fields = Object.entries(properties).map(([name, field]) => {
        return [name, required?.includes(name) ? checkable(field) : Type.Optional(checkable(field))];
      });
      const others = typeof additionalProperties === "object" ? checkable(additionalProperties) : additionalProperties;
      return Type.Object(Object.fromEntries(fields), { additionalProperties: others });
    }
    case "array":
      return Type.Array(items && !Array.isArray(items) ? checkable(items) : Type.Unknown(), bounds);
    case "string":
      return Type.String(bounds);
    case "number":
      return Type.Number(bounds);
    case "integer":
      return Type.Integer(bounds);
    case "boolean":
      return Type.Boolean();
    case "null":
      return Type.Null();
    default:
      return Type.Unknown();
  }
}
