// Images through the Kitty graphics protocol: `APC G keys ; base64 ST`, in chunks of 4,096 bytes.

import type { Picture, Size } from "../../../core.ts";

/** A usual cell, in pixels. Nearly every font has about this shape. */
const CELL = { width: 10, height: 20 };
const MAX_ROWS = 20;

/** Undefined for an image that cannot be decoded. */
export async function pictureOf(base64: string, screen: Size): Promise<Picture | undefined> {
  const maxRows = Math.max(1, Math.min(MAX_ROWS, Math.floor(screen.rows / 2)));
  try {
    const image = new Bun.Image(Buffer.from(base64, "base64"));
    const { width, height } = await image.metadata();
    const scale = Math.min(1, ((screen.columns - 2) * CELL.width) / width, (maxRows * CELL.height) / height);
    const rows = Math.max(1, Math.floor((height * scale) / CELL.height));
    const inShape = Math.round((rows * CELL.height * width) / height / CELL.width);
    const columns = Math.max(1, Math.min(screen.columns, inShape));
    // Twice the pixels that the cells need, for dense screens.
    const png = await image
      .resize(Math.ceil(width * Math.min(1, scale * 2)))
      .png()
      .toBase64();
    return { sequence: transmit(png, { columns, rows }), rows };
  } catch {
    return undefined;
  }
}

/** `f=100` is PNG, `q=2` asks for no reply, `C=1` leaves the cursor alone, and `m=1` says that more follows. */
function transmit(png: string, { columns, rows }: Size): string {
  const chunks = png.match(/.{1,4096}/g) ?? [];
  const keys = (index: number): string => (index === 0 ? `a=T,f=100,q=2,C=1,c=${columns},r=${rows},` : "");
  return chunks
    .map((chunk, index) => `\x1b_G${keys(index)}m=${index < chunks.length - 1 ? 1 : 0};${chunk}\x1b\\`)
    .join("");
}
