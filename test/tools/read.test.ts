import { expect, test } from "bun:test";
import { appendFileSync, mkdirSync, truncateSync } from "node:fs";
import fc from "fast-check";
import { readPage } from "../../src/core/tools/files/page.ts";
import { inOwnProcess, toolbox } from "./toolbox.ts";

const numbered = (count) => Array.from({ length: count }, (_, index) => `line ${index + 1}\n`).join("");

/** An uncompressed picture of noise, which no encoder can make small. */
function bitmap(width, height) {
  const bytes = Buffer.alloc(54 + width * height * 3);
  for (let at = 54, seed = 1; at < bytes.length; at++) {
    seed = (Math.imul(seed, 1103515245) + 12345) | 0;
    bytes[at] = seed >>> 23;
  }
  bytes.write("BM");
  for (const [at, value] of Object.entries({ 2: bytes.length, 10: 54, 14: 40, 18: width, 22: height, 26: 0x180001 })) {
    bytes.writeUInt32LE(value, Number(at));
  }
  return bytes;
}

test("a long file comes in pages that say how to go on", async () => {
  const { read } = toolbox({ "a.txt": numbered(2500) });
  expect((await read({ path: "a.txt" })).text).toMatch(/line 2000\n\n\[Lines 1-2000 of .* offset=2001\.\]$/);
  expect((await read({ path: "a.txt", offset: 2499 })).text).toBe("line 2499\nline 2500\n");
  expect((await read({ path: "a.txt", offset: 7, limit: 1 })).text).toStartWith("line 7\n\n[Lines 7-7");
  await expect(read({ path: "a.txt", offset: 9000 })).rejects.toThrow("past the end");
});

test("the size of a page follows the current budget", async () => {
  let budget = 100;
  const { read } = toolbox({ "a.txt": numbered(500) }, { outputBytes: () => budget });
  expect((await read({ path: "a.txt" })).details).toMatchObject({ lines: 13, truncated: true });
  budget = 10_000;
  expect((await read({ path: "a.txt" })).details).toMatchObject({ lines: 500, truncated: false });
});

test("pages add up to the file, wherever its chunks are cut", async () => {
  const line = fc.string({ unit: fc.constantFrom("a", " ", "é", "字", "😀"), maxLength: 8 });
  const property = fc.asyncProperty(
    fc.array(line),
    fc.integer({ min: 2, max: 9 }),
    fc.boolean(),
    async (lines, size, wide) => {
      const text = lines.join("\n");
      const bytes = wide ? Buffer.from(`\ufeff${text}`, "utf16le") : Buffer.from(text);
      async function* chunks() {
        for (let at = 0; at < bytes.length; at += size) yield bytes.subarray(at, at + size);
      }
      let joined = "";
      for (let skip = 0, more = true; more; ) {
        const page = await readPage(chunks(), { skip, lines: 4, bytes: 40 }, new AbortController().signal);
        [joined, skip, more] = [joined + page.text, skip + page.lines, page.more];
      }
      expect(joined).toBe(text);
    },
  );
  await fc.assert(property, { seed: 7 });
});

test("the end of a 2 GB file is read in bounded memory", () => {
  const { cwd, path } = toolbox({ "big.log": numbered(2000) });
  truncateSync(path("big.log"), 2 ** 31);
  appendFileSync(path("big.log"), "\nthe end\n");
  const { value, peakMb } = inOwnProcess(cwd, 'return tools.read({ path: "big.log", offset: 2002 })');
  expect(value).toBe("the end\n");
  expect(peakMb).toBeLessThan(100);
});

test("a 5 MB line is cut between characters, with a command that shows the next part", async () => {
  const { read, bash } = toolbox(
    { "it's.json": `first\n${"字".repeat(333)}語${"x".repeat(5e6)}\nlast` },
    { outputBytes: () => 1000 },
  );
  const { text } = await read({ path: "it's.json", offset: 2 });
  expect(text).toStartWith(`${"字".repeat(333)}\n[Line 2 is too long`);
  expect((await bash({ command: text.match(/bash: (.*); or/)[1] })).text).toStartWith("語xxx");
  expect((await read({ path: "it's.json", offset: 3 })).text).toBe("last");
});

test("a BOM, CRLF and UTF-16 read like plain text", async () => {
  const wide = Buffer.from("\ufeffé\r\nb\r\n", "utf16le");
  const files = { bom: "\ufeffé\r\nb\r\n", le: wide, be: Buffer.from(wide).swap16() };
  const { read } = toolbox(files);
  for (const path of Object.keys(files)) expect((await read({ path })).text).toBe("é\nb\n");
});

test("a FIFO, a device, a binary, an empty file and a missing one each get a plain answer", async () => {
  const { read, path } = toolbox({ binary: Uint8Array.of(1, 0, 2), empty: "" });
  Bun.spawnSync(["mkfifo", path("fifo")]);
  await expect(read({ path: "fifo" })).rejects.toThrow("pipe, socket or device");
  await expect(read({ path: "/dev/zero" })).rejects.toThrow("pipe, socket or device");
  await expect(read({ path: "none" })).rejects.toThrow("does not exist");
  expect((await read({ path: "binary" })).text).toContain("binary file of 3 bytes");
  expect((await read({ path: "empty" })).text).toBe("[The file is empty.]");
});

test("a folder is listed", async () => {
  const { read, path } = toolbox({ "b.txt": "", ".hidden": "" });
  mkdirSync(path("a"));
  expect((await read({ path: "." })).text).toBe(".hidden\na/\nb.txt");
  expect((await read({ path: "a" })).text).toBe("[The folder is empty.]");
});

test("the literal path is tried before the usual slips", async () => {
  const { read, write, text } = toolbox({
    "@a": "at",
    a: "bare",
    b: "only bare",
    "x\u3000y": "wide",
    "x y": "plain",
    "p q": "only plain",
    "Shot 1.00\u202fPM.txt": "shot",
  });
  const paths = ["@a", "@b", "x\u3000y", "p\u00a0q", "Shot 1.00 PM.txt"];
  const texts = await Promise.all(paths.map(async (path) => (await read({ path })).text));
  expect(texts).toEqual(["at", "only bare", "wide", "only plain", "shot"]);
  await write({ path: "@types/new.d.ts", content: "new" });
  expect(text("@types/new.d.ts")).toBe("new");
});

test("an image is known by its bytes, and shrunk until providers take it", async () => {
  const { read } = toolbox({ small: bitmap(8, 4), "large.txt": bitmap(2400, 1200) });
  expect((await read({ path: "small" })).content).toMatchObject([{ text: "[Image, 8x4]" }, { mimeType: "image/png" }]);
  const [note, image] = (await read({ path: "large.txt" })).content;
  expect(note.text).toContain("shrunk from 2400x1200");
  expect(image.data.length).toBeLessThan(4_000_000);
  expect(await new Bun.Image(Buffer.from(image.data, "base64")).metadata()).toMatchObject({
    width: 2000,
    height: 1000,
  });
});

test("a damaged image is an error, and never reaches the model", async () => {
  const png = await new Bun.Image(bitmap(64, 64)).png().bytes();
  await expect(toolbox({ "a.png": png.subarray(0, 200) }).read({ path: "a.png" })).rejects.toThrow("damaged");
});

test("an image that is sound but cannot be used is not called damaged", async () => {
  const huge = Buffer.from(await new Bun.Image(bitmap(8, 8)).png().bytes());
  for (const side of [16, 20]) huge.writeUInt32BE(20_000, side);
  huge.writeUInt32BE(Bun.hash.crc32(huge.subarray(12, 29)), 29);
  const animated = Buffer.from("RIFF\x16\0\0\0WEBPVP8X\x0a\0\0\0\x02\0\0\0\x07\0\0\x07\0\0", "latin1");
  const { read } = toolbox({ "huge.png": huge, "moving.webp": animated });
  await expect(read({ path: "huge.png" })).rejects.toThrow("too many pixels");
  await expect(read({ path: "moving.webp" })).rejects.toThrow("animated");
});

test("a folder is listed whole, the end is given in lines, and bad numbers are refused", async () => {
  const { read } = toolbox({ a: "1\n2\n3", b: "1\n2\n3\n" });
  expect((await read({ path: ".", offset: 0, limit: 1 })).text).toBe("a\nb");
  for (const path of ["a", "b"]) await expect(read({ path, offset: 4 })).rejects.toThrow("The last line is 3.");
  // Models send 0 for "no limit".
  expect(await read({ path: "a", offset: 0, limit: 0 })).toEqual(await read({ path: "a" }));
  for (const bad of [{ limit: -1 }, { offset: -1 }])
    await expect(read({ path: "a", ...bad })).rejects.toThrow("from 1");
});
