// The TypeBox that extensions import. pith has 0.34, and `typebox` without a scope is the name of 1.x, which differs in
// its default exports and in checking plain JSON Schemas too.

import * as typebox from "@sinclair/typebox";
import * as typeboxValue from "@sinclair/typebox/value";
import { type JsonSchema, schemaProblems } from "../../core.ts";

const errorsOf = (schema: JsonSchema, value: unknown) => schemaProblems(schema, value).map((message) => ({ message }));
const isValid = (schema: JsonSchema, value: unknown): boolean => errorsOf(schema, value).length === 0;
const compile = (schema: JsonSchema) => ({ Check: isValid.bind(null, schema), Errors: errorsOf.bind(null, schema) });

export const TYPEBOX_MODULES: Record<string, object> = {
  "@sinclair/typebox": typebox,
  "@sinclair/typebox/value": typeboxValue,
  typebox: { ...typebox, default: typebox.Type },
  "typebox/value": { ...typeboxValue, default: typeboxValue.Value, Check: isValid, Errors: errorsOf },
  "typebox/compile": { default: compile, Compile: compile },
};
