import { expect, test } from "bun:test";
import fc from "fast-check";
import { readLines } from "../../src/core/io/lines.ts";

test("lines come out the same wherever the bytes are cut", async () => {
  const line = fc.string({ unit: fc.constantFrom("a", " ", "é", "字", "😀", "\u2028"), minLength: 1 });
  const ending = fc.constantFrom("\n", "\r\n");
  const property = fc.asyncProperty(
    fc.array(line),
    ending,
    fc.integer({ min: 1, max: 9 }),
    async (lines, end, size) => {
      const bytes = Buffer.from(`\ufeff${lines.join(end)}`);
      const count = Math.ceil(bytes.length / size);
      const chunks = Array.from({ length: count }, (_, i) => bytes.subarray(i * size, (i + 1) * size));
      expect((await Array.fromAsync(readLines(ReadableStream.from(chunks)))).flat()).toEqual(lines);
    },
  );
  await fc.assert(property, { seed: 1 });
});
