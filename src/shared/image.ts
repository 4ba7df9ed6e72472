// Every image passes through here on its way to a model: one that a provider rejects would fail each later request.

import { codeOf, type ImageContent, messageOf } from "../core.ts";

export interface PreparedImage {
  content: ImageContent;
  /** Such as `2000x1500, shrunk from 4000x3000`. */
  description: string;
}

export const MAX_IMAGE_FILE_BYTES = 100 * 1024 * 1024;
const MAX_SIDE = 2000;
/** Just under 4 MB as base64, which every provider takes. */
const MAX_BYTES = 2_900_000;
/** Every later request carries the image again, so above this size a smaller form is worth some loss. */
const LARGE_BYTES = 256 * 1024;
const SIGNATURE = /^(\x89PNG\r\n|\xff\xd8\xff|GIF8[79]a|RIFF.{4}WEBP|BM.{4}\0{4})/s;
const EXTENDED_WEBP = /^RIFF.{4}WEBPVP8X/s;
/** Where the header of an extended WebP says that it is animated. */
const ANIMATION = { byte: 20, bit: 0b10 };

/** Judges by the first 16 bytes, never by a name. */
export function looksLikeImage(head: Uint8Array): boolean {
  return SIGNATURE.test(startOf(head));
}

/** Decodes the whole image and encodes it afresh, within the providers' limits. Throws when it is damaged. */
export async function prepareImage(bytes: Uint8Array): Promise<PreparedImage> {
  try {
    const original = await new Bun.Image(bytes).metadata();
    const fitted = (side: number): Bun.Image =>
      new Bun.Image(bytes).resize(side, side, { fit: "inside", withoutEnlargement: true });
    // JPEG turns what is transparent black, which would hide dark text.
    const mayBeJpeg = original.format === "jpeg" || (bytes.length > LARGE_BYTES && (await isOpaque(bytes)));
    const jpeg = (side: number): Bun.Image => fitted(side).jpeg({ quality: 85 });
    let image = mayBeJpeg ? jpeg(MAX_SIDE) : fitted(MAX_SIDE).png();
    let encoded = await image.blob();
    // Flat colours and text are about as small in PNG, and sharper.
    if (mayBeJpeg && original.format === "png" && encoded.size > bytes.length / 2 && bytes.length < MAX_BYTES) {
      image = fitted(MAX_SIDE).png();
      encoded = await image.blob();
    }
    for (let side = MAX_SIDE; encoded.size > MAX_BYTES; side = Math.floor(side * 0.75)) {
      image = mayBeJpeg || (await isOpaque(bytes)) ? jpeg(side) : fitted(side).png();
      encoded = await image.blob();
    }
    const shrunk = image.width * image.height < original.width * original.height;
    return {
      content: { type: "image", data: (await encoded.bytes()).toBase64(), mimeType: encoded.type },
      description: `${image.width}x${image.height}${shrunk ? `, shrunk from ${original.width}x${original.height}` : ""}`,
    };
  } catch (error) {
    throw new Error(whyUnusable(bytes, error));
  }
}

function whyUnusable(bytes: Uint8Array, error: unknown): string {
  if (codeOf(error) === "ERR_IMAGE_TOO_MANY_PIXELS") return "The image has too many pixels. Shrink or crop it.";
  if (!looksLikeImage(bytes)) return "The data is not a PNG, JPEG, WebP, GIF or BMP image. Convert it to one of these.";
  const isAnimated = EXTENDED_WEBP.test(startOf(bytes)) && (bytes[ANIMATION.byte] ?? 0) & ANIMATION.bit;
  if (isAnimated) return "An animated WebP cannot be read. Save one frame as PNG.";
  return `The image is damaged (${messageOf(error)}).`;
}

function startOf(bytes: Uint8Array): string {
  return Buffer.from(bytes.subarray(0, 16)).toString("latin1");
}

/** Bun does not tell, but its WebP encoder writes an alpha chunk only where some pixel needs one. */
async function isOpaque(bytes: Uint8Array): Promise<boolean> {
  return !(await new Bun.Image(bytes).resize(64, 64, { filter: "box" }).webp().buffer()).includes("ALPH");
}
