// Repairs and validates tool arguments. The schema leads, so one repair serves every tool and text is never parsed.

import { fits, type JsonSchema, schemaProblems } from "../io/schema.ts";
import { isObject, type JsonObject, parseJson } from "../io/values.ts";
import type { Tool } from "./types.ts";

type Checked = Pick<Tool, "name" | "parameters" | "prepareArguments">;

/** Returns valid arguments as a new object, or throws what the model should change. */
export function checkArguments(tool: Checked, sent: JsonObject): JsonObject {
  const schema = tool.parameters as JsonSchema;
  const copy = structuredClone(sent);
  const args = repairObject(schema, tool.prepareArguments?.(copy) ?? copy);
  const problems = [...unknownKeys(schema, args, ""), ...schemaProblems(schema, args)];
  if (problems.length === 0) return args;
  throw new Error(`Bad arguments for ${tool.name}. ${problems.join("; ")}. The schema is ${JSON.stringify(schema)}`);
}

function repair(schema: JsonSchema, value: unknown): unknown {
  if (schema.anyOf) {
    if (fits(schema, value)) return value;
    return schema.anyOf.map((choice) => repair(choice, value)).find((repaired) => fits(schema, repaired)) ?? value;
  }
  if (typeof schema.type !== "string") return value;
  if (schema.type === "string") return typeof value === "number" ? String(value) : value;

  const parsed = typeof value === "string" ? parseLoosely(value) : value;
  if (schema.type === "object" && isObject(parsed)) return repairObject(schema, parsed);
  if (schema.type === "array" && parsed !== null) {
    const itemSchema = isObject(schema.items) ? schema.items : {};
    return (Array.isArray(parsed) ? parsed : [value]).map((item) => repair(itemSchema, item));
  }
  return parsed;
}

/** To drop a key such as `dry_run` would change what the call means, so each one is named and the call is refused. */
function unknownKeys(schema: JsonSchema, value: unknown, place: string): string[] {
  const { properties, items, additionalProperties } = schema;
  if (Array.isArray(value) && isObject(items)) {
    return value.flatMap((item, index) => unknownKeys(items, item, `${place}${index}/`));
  }
  if (!properties || !isObject(value)) return [];
  return Object.entries(value).flatMap(([name, field]) => {
    if (Object.hasOwn(properties, name)) return unknownKeys(properties[name] ?? {}, field, `${place}${name}/`);
    return additionalProperties ? [] : [`${place}${name}: There is no such argument`];
  });
}

/** Drops the nulls that models send for what they mean to leave out. */
function repairObject({ properties, required, additionalProperties }: JsonSchema, value: JsonObject): JsonObject {
  if (!properties) return value;
  const entries = Object.entries(value).flatMap(([name, field]) => {
    const schema = Object.hasOwn(properties, name) ? properties[name] : undefined;
    if (!schema) return additionalProperties || field !== null ? [[name, field]] : [];
    if (field === null && !required?.includes(name) && !fits(schema, null)) return [];
    return [[name, repair(schema, field)]];
  });
  return Object.fromEntries(entries);
}

/** JSON whose strings may hold raw newlines and tabs. Anything else comes back as it is. */
export function parseLoosely(text: string, parse: (json: string) => unknown = parseJson): unknown {
  let inString = false;
  const escaped = text.replace(/\\.|["\x00-\x1f]/gs, (token) => {
    if (token === '"') inString = !inString;
    else if (inString && token.length === 1) return JSON.stringify(token).slice(1, -1);
    return token;
  });
  const parsed = parse(escaped);
  return parsed === undefined ? text : parsed;
}
