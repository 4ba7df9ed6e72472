// The one validator, for tool arguments, RPC commands and config files. It reads plain JSON Schema, which is what
// TypeBox builds and what MCP servers send. TypeBox's own checker is slow to load.

import { isObject, type JsonObject } from "./values.ts";

type NumberLimit = "minimum" | "maximum" | "exclusiveMinimum" | "exclusiveMaximum" | "multipleOf";
type LengthLimit = "minLength" | "maxLength" | "minItems" | "maxItems";

/** The keywords that are checked. Any other accepts every value. */
export interface JsonSchema extends Partial<Record<NumberLimit | LengthLimit, number>> {
  type?: string | string[];
  properties?: Record<string, JsonSchema>;
  required?: string[];
  additionalProperties?: boolean | JsonSchema;
  items?: JsonSchema | JsonSchema[];
  anyOf?: JsonSchema[];
  enum?: readonly unknown[];
  const?: unknown;
  pattern?: string | RegExp;
  uniqueItems?: boolean;
  /** In a config file's schema, this completes "must be …" where the type alone would say too little. */
  description?: string;
}

const MAX_PROBLEMS = 5;

export function fits(schema: JsonSchema, value: unknown): boolean {
  return schemaProblems(schema, value).length === 0;
}

/** One phrase for each wrong place, such as `edits/0/oldText: Expected string`. Empty when the value fits. */
export function schemaProblems(schema: JsonSchema, value: unknown, place = ""): string[] {
  const expected = unmetExpectation(schema, value);
  if (expected) return [`${place && `${place.slice(0, -1)}: `}Expected ${expected}`];
  const { type, items } = schema;
  if (type === "object" && isObject(value)) return fieldProblems(schema, value, place).slice(0, MAX_PROBLEMS);
  if (type !== "array" || !Array.isArray(value) || !isObject(items)) return [];
  return value.flatMap((item, index) => schemaProblems(items, item, `${place}${index}/`)).slice(0, MAX_PROBLEMS);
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

function fieldProblems(schema: JsonSchema, value: JsonObject, place: string): string[] {
  const { properties = {}, required = [], additionalProperties: others } = schema;
  const missing = Object.keys(properties).filter((key) => required.includes(key) && !Object.hasOwn(value, key));
  const wrong = Object.entries(value).flatMap(([key, field]) => {
    const own = Object.hasOwn(properties, key) ? properties[key] : others;
    if (own === false) return `${place}${key}: Unexpected property`;
    const isLeftOut = field === undefined && !required.includes(key);
    return isObject(own) && !isLeftOut ? schemaProblems(own, field, `${place}${key}/`) : [];
  });
  return [...missing.map((key) => `${place}${key}: Expected required property`), ...wrong];
}

/** Words that complete "Expected …", if the value is wrong as a whole. Its fields and items are the caller's to check. */
function unmetExpectation(schema: JsonSchema, value: unknown): string | false {
  const { type, pattern } = schema;
  const values = schema.enum ?? (schema.const === undefined ? undefined : [schema.const]);
  if (values) return !values.some((one) => Bun.deepEquals(one, value)) && expectationOf({ enum: values });
  const choices = schema.anyOf ?? (Array.isArray(type) && type.map((one) => ({ ...schema, type: one })));
  if (choices) {
    const names = choices.map((choice) => JSON.stringify(choice.const) ?? choice.type);
    return !choices.some((choice) => fits(choice, value)) && `one of ${names.join(", ")}`;
  }
  switch (type) {
    case "string":
      if (typeof value !== "string") return type;
      if (pattern !== undefined && !new RegExp(pattern).test(value)) return `string to match '${pattern}'`;
      return unmetRange("string length", value.length, schema.minLength, schema.maxLength);
    case "array":
      if (!Array.isArray(value)) return type;
      if (schema.uniqueItems && new Set(value.map((item) => JSON.stringify(item))).size < value.length)
        return "array elements to be unique";
      return unmetRange("array length", value.length, schema.minItems, schema.maxItems);
    case "number":
    case "integer": {
      const { exclusiveMinimum: above, exclusiveMaximum: below, multipleOf } = schema;
      if (typeof value !== "number" || !(type === "number" ? Number.isFinite : Number.isInteger)(value)) return type;
      if (typeof above === "number" && value <= above) return `${type} to be greater than ${above}`;
      if (typeof below === "number" && value >= below) return `${type} to be less than ${below}`;
      if (multipleOf && value % multipleOf !== 0) return `${type} to be a multiple of ${multipleOf}`;
      return unmetRange(type, value, schema.minimum, schema.maximum);
    }
    case "object":
      return !isObject(value) && type;
    case "boolean":
      return typeof value !== "boolean" && type;
    default:
      return type === "null" && value !== null && type;
  }
}

function unmetRange(subject: string, size: number, least = -Infinity, most = Infinity): string | false {
  if (size < least) return `${subject} to be greater or equal to ${least}`;
  return size > most && `${subject} to be less or equal to ${most}`;
}
