import { expect, test } from "bun:test";
import fc from "fast-check";
import { clip, widthOf } from "../../src/core/renderer/renderer.ts";
import { bold, red } from "../../src/shared/style.ts";
import { graphemes, link, wrap } from "../../src/shared/terminal/layout.ts";

test("wrapping loses nothing, parts no grapheme and never exceeds the width", () => {
  const piece = fc.constantFrom(
    "word",
    " ",
    "日本語",
    "👨‍👩‍👧",
    "🇩🇪",
    "e\u0301",
    "\t",
    "x".repeat(30),
    red("red one"),
    link("a b", "http://a/é"),
  );
  const visible = (text) => graphemes(Bun.stripANSI(text)).filter((grapheme) => grapheme.trim());
  const property = fc.property(fc.array(piece), fc.integer({ min: 2, max: 25 }), (pieces, width) => {
    const text = pieces.join("");
    const rows = wrap(text, width);
    expect(rows.flatMap(visible)).toEqual(visible(text));
    for (const row of [...rows, clip(text.replaceAll("\t", ""), width)])
      expect(widthOf(row)).toBeLessThanOrEqual(width);
  });
  fc.assert(property, { seed: 5, numRuns: 500 });
});

test("rows break between words, and half a flag is text like any other", () => {
  expect(wrap("one two three 🇩 x", 7)).toEqual(["one two", "three 🇩", "x"]);
});

test("each row carries the styles that are open", () => {
  expect(wrap(bold(`a ${red("b")} c`), 1).at(-1)).toBe("\x1b[1mc\x1b[22m");
});
