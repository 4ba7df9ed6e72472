// Generated PNG files.

import { deflateSync } from "node:zlib";

const u32 = (value) => Buffer.from(Uint32Array.of(value).buffer).reverse();

function chunk(type, data) {
  const body = Buffer.concat([Buffer.from(type), data]);
  return Buffer.concat([u32(data.length), body, u32(Bun.hash.crc32(body))]);
}

/** `pixel(x, y)` gives red, green, blue and alpha. */
export function png(width, height, pixel) {
  const rowBytes = width * 4 + 1;
  const rows = new Uint8Array(rowBytes * height);
  for (let y = 0; y < height; y++) for (let x = 0; x < width; x++) rows.set(pixel(x, y), y * rowBytes + 1 + x * 4);
  const header = Buffer.concat([u32(width), u32(height), Buffer.of(8, 6, 0, 0, 0)]);
  const chunks = [chunk("IHDR", header), chunk("IDAT", deflateSync(rows)), chunk("IEND", Buffer.of())];
  return Buffer.concat([Buffer.from("\x89PNG\r\n\x1a\n", "latin1"), ...chunks]);
}

/** The same number from 0 to 255 for the same two. */
export const noise = (a, b) =>
  Math.imul(Math.imul(a, 0x9e3779b1) ^ (Math.imul(b, 0x85ebca6b) >>> 7), 0xc2b2ae35) >>> 24;

/** About 1 MB, like a web page in full HD: lines of marks the size of letters, beside a grainy photograph. */
export function screenshot(seed) {
  return png(1920, 1080, (x, y) => {
    if (x > 1200 && y < 420) {
      const tone = (phase) =>
        120 + 80 * Math.sin(x / 70 + phase + seed) * Math.cos(y / 50) + noise(x + phase * 999, y) / 24;
      return [tone(0), tone(1), tone(2), 255];
    }
    const letter = noise((x >> 3) + seed * 200, Math.floor(y / 24)) % 32;
    const isInk = x < 900 && y % 24 < 10 && x % 8 < 6 && letter > 5 && noise(letter * 8 + (x % 8), (y % 24) >> 1) < 100;
    return isInk ? [30, 30, 40, 255] : [250, 250, 250, 255];
  });
}
