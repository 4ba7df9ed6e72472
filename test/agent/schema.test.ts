// The validator, keyword by keyword.

import { expect, test } from "bun:test";
import { schemaProblems } from "../../src/core/io/schema.ts";

const text = { type: "string" };
const named = { type: "object", properties: { name: text }, required: ["name"] };

test.each([
  [{ type: "integer" }, 2, 2.5, "Expected integer"],
  [{ type: "number" }, 2.5, Number.NaN, "Expected number"],
  [{ type: "boolean" }, false, 0, "Expected boolean"],
  [{ type: "object" }, {}, [], "Expected object"],
  [{ type: ["string", "null"] }, null, 1, "Expected one of string, null"],
  [{ type: "number", minimum: 1 }, 1, 0, "Expected number to be greater or equal to 1"],
  [{ type: "number", maximum: 1 }, 1, 2, "Expected number to be less or equal to 1"],
  [{ type: "number", exclusiveMinimum: 1 }, 2, 1, "Expected number to be greater than 1"],
  [{ type: "number", exclusiveMaximum: 1 }, 0, 1, "Expected number to be less than 1"],
  [{ type: "integer", multipleOf: 5 }, 10, 11, "Expected integer to be a multiple of 5"],
  [{ ...text, minLength: 1 }, "a", "", "Expected string length to be greater or equal to 1"],
  [{ ...text, pattern: "^a", format: "uri" }, "ab", "ba", "Expected string to match '^a'"],
  [{ type: "array", maxItems: 1 }, [1], [1, 2], "Expected array length to be less or equal to 1"],
  [{ type: "array", uniqueItems: true }, [[1], [2]], [[1], [1]], "Expected array elements to be unique"],
  [{ enum: ["a", [1]] }, [1], "b", 'Expected one of "a", [1]'],
  [{ anyOf: [{ const: 1 }, text] }, "a", 2, "Expected one of 1, string"],
  [named, { name: "a", more: 1 }, {}, "name: Expected required property"],
  [{ ...named, required: [] }, { name: undefined }, { name: null }, "name: Expected string"],
  [{ ...named, additionalProperties: false }, { name: "" }, { name: "", toString: 1 }, "toString: Unexpected property"],
  [{ type: "object", additionalProperties: text }, { a: "" }, { a: 1 }, "a: Expected string"],
  [{ type: "array", items: named }, [{ name: "" }], [{ name: "" }, { name: 1 }], "1/name: Expected string"],
  [{ ...named, anyOf: [{ required: ["name"] }] }, { name: "" }, { name: 1 }, "name: Expected string"],
])("%j takes %j and refuses %j", (schema, good, bad, problem) => {
  expect(schemaProblems(schema, good)).toEqual([]);
  expect(schemaProblems(schema, bad)).toEqual([problem]);
});

test("at most five places are named", () => {
  expect(schemaProblems({ type: "array", items: text }, Array(100).fill(1))).toHaveLength(5);
});
