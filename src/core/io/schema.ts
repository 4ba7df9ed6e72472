// The one validator, for tool arguments, RPC commands and config files. TypeBox does the checking, whether or not it
// built the schema.

import { type TSchema, Type } from "@sinclair/typebox";
import { Errors } from "@sinclair/typebox/errors";
import { Check } from "@sinclair/typebox/value";
import { isObject } from "./values.ts";

/** The keywords that are checked. Any other accepts every value. */
export interface JsonSchema {
  type?: string | string[];
  properties?: Record<string, JsonSchema>;
  required?: string[];
  additionalProperties?: boolean | JsonSchema;
  items?: JsonSchema | JsonSchema[];
  anyOf?: JsonSchema[];
  enum?: readonly unknown[];
  const?: unknown;
  format?: string;
  minimum?: number;
  maximum?: number;
  minLength?: number;
  pattern?: string | RegExp;
  /** In a config file's schema, this completes "must be …" where the type alone would say too little. */
  description?: string;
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

/** Throws the first mistake in a part of a config file, as a sentence that begins with `where`. */
export function checkConfig(schema: JsonSchema, value: unknown, where: string): void {
  const { properties = {}, required = [], additionalProperties: others, items } = schema;
  if (schema.properties && isObject(value)) {
    const spelling = (key: string): string => key.replace(/[_-]/g, "").toLowerCase();
    for (const [key, field] of Object.entries(properties)) {
      // Ignoring `baseURL` or `base_url` would send the user's code to the vendor in place of their own gateway.
      const lookalike = !(key in value) && Object.keys(value).find((one) => spelling(one) === spelling(key));
      if (lookalike) throw new Error(`${where}.${lookalike} must be spelled ${key}.`);
      if (value[key] !== undefined || required.includes(key)) checkConfig(field, value[key], `${where}.${key}`);
    }
  } else if (isObject(others) && isObject(value)) {
    for (const [key, field] of Object.entries(value)) checkConfig(others, field, `${where}.${key}`);
  } else if (isObject(items) && Array.isArray(value)) {
    for (const [index, item] of value.entries()) checkConfig(items, item, `${where}[${index}]`);
  } else if (!fits(schema, value)) throw new Error(`${where} must be ${expectationOf(schema)}.`);
}

/** What a schema takes, in words that complete "must be …". */
export function expectationOf({ description, type, enum: choices, minimum, maximum }: JsonSchema): string {
  if (description) return description;
  if (choices) return `one of ${choices.map((choice) => JSON.stringify(choice)).join(", ")}`;
  const range = (minimum === undefined ? "" : ` from ${minimum}`) + (maximum === undefined ? "" : ` to ${maximum}`);
  const words = { string: "text in quotes", boolean: "true or false", array: "a list", object: "an object" };
  return words[type as keyof typeof words] ?? `a ${type === "integer" ? "whole " : ""}number${range}`;
}

function checkable(schema: JsonSchema): TSchema {
  return compiled.getOrInsertComputed(schema, compile);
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
  if (type === "object") {
    const fields = Object.entries(properties).map(([name, field]) => {
      return [name, required?.includes(name) ? checkable(field) : Type.Optional(checkable(field))];
    });
    const others = typeof additionalProperties === "object" ? checkable(additionalProperties) : additionalProperties;
    return Type.Object(Object.fromEntries(fields), { additionalProperties: others });
  }
  if (type === "array") return Type.Array(items && !Array.isArray(items) ? checkable(items) : Type.Unknown(), bounds);
  const simple = { string: Type.String, number: Type.Number, integer: Type.Integer, boolean: Type.Boolean };
  const build = { ...simple, null: Type.Null }[String(type)] ?? Type.Unknown;
  return build(bounds);
}
