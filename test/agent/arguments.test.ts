import { expect, test } from "bun:test";
import { Type } from "@sinclair/typebox";
import fc from "fast-check";
import { checkArguments } from "../../src/core/agent/arguments.ts";

const parameters = Type.Object({
  path: Type.String(),
  limit: Type.Optional(Type.Integer({ minimum: 1 })),
  force: Type.Optional(Type.Boolean()),
  names: Type.Optional(Type.Array(Type.String())),
  edits: Type.Optional(Type.Array(Type.Object({ oldText: Type.String(), newText: Type.String() }))),
  level: Type.Optional(Type.Union([Type.Literal("low"), Type.Literal(3)])),
});
const check = (args, schema = parameters) => checkArguments({ name: "t", parameters: schema }, args);
const edit = { oldText: 'a\n\t"b"', newText: "[1]" };

test.each([
  ["an array as a JSON string", { edits: JSON.stringify([edit]) }, { edits: [edit] }],
  ["the same with raw newlines", { edits: '[\n{"oldText":"a\n\t\\"b\\"","newText":"[1]"}\n]' }, { edits: [edit] }],
  ["items as JSON strings", { edits: [JSON.stringify(edit)] }, { edits: [edit] }],
  ["a lone object", { edits: edit }, { edits: [edit] }],
  ["a lone object as a string", { edits: JSON.stringify(edit) }, { edits: [edit] }],
  ["a lone string", { names: "20" }, { names: ["20"] }],
  ["numbers and booleans as strings", { limit: "20", force: "true", level: "3" }, { limit: 20, force: true, level: 3 }],
  ["nulls", { limit: null, edits: null }, {}],
  ["an unknown key that says nothing", { why: null }, {}],
])("repairs %s", (_, sent, repaired) => {
  expect(check({ path: "p", ...sent })).toEqual({ path: "p", ...repaired });
});

test("never parses or changes a text field, and never changes what was sent", () => {
  const text = fc.oneof(fc.string({ unit: "binary" }), fc.json());
  const property = fc.property(text, text, fc.boolean(), (path, oldText, stringified) => {
    const edits = [{ oldText, newText: path }];
    const sent = Object.freeze({ path, edits: stringified ? JSON.stringify(edits) : edits });
    expect(check(sent)).toEqual({ path, edits });
  });
  fc.assert(property, { seed: 1 });
});

test("names each wrong place and shows the schema", () => {
  const wrong = () => check({ limit: 0, level: "max", edits: [{ oldText: "a" }] });
  for (const part of [
    "path: Expected required",
    "limit: ",
    "edits/0/newText",
    'one of "low", 3',
    '"required":["path"]',
  ]) {
    expect(wrong).toThrow(part);
  }
});

test("checks plain JSON Schema too", () => {
  const properties = {
    when: { type: "string", format: "date" },
    kind: { enum: ["a", "b"] },
    n: { type: ["number", "null"] },
  };
  const schema = { type: "object", properties, required: ["kind"] };
  expect(check({ when: "2027-01-01", kind: "a", n: null }, schema)).toEqual({ when: "2027-01-01", kind: "a", n: null });
  expect(() => check({ kind: "c" }, schema)).toThrow('kind: Expected one of "a", "b"');
});

test("an unknown key is refused by name at any depth, unless the schema takes others", () => {
  const sent = { path: "p", dry_run: true, constructor: 1, edits: [{ ...edit, line: 3 }] };
  expect(() => check(sent)).toThrow(/dry_run: There is no such.*constructor: There.*edits\/0\/line: There/);
  const open = Type.Object({ path: Type.String() }, { additionalProperties: true });
  expect(check({ path: "p", more: 1 }, open)).toEqual({ path: "p", more: 1 });
});
