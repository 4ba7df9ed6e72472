// Files and images: those that come with a prompt, and the images that `read` shows.

import type { Content, Pith } from "../../core.ts";
import { formatBytes, readTool } from "../../core.ts";
import { looksLikeImage, MAX_IMAGE_FILE_BYTES, prepareImage } from "../../shared/image.ts";

export default function attachments(pith: Pith): void {
  const { context, ledger } = pith.tools;

  async function viewImage(file: string, head: Buffer, size: number): Promise<Content[] | undefined> {
    if (!looksLikeImage(head)) return undefined;
    if (size > MAX_IMAGE_FILE_BYTES)
      throw new Error(`The image is over the limit of ${formatBytes(MAX_IMAGE_FILE_BYTES)}. Shrink it first.`);
    const image = await prepareImage(await context.operations.readFile(file));
    return [{ type: "text", text: `[Image, ${image.description}]` }, image.content];
  }
  pith.registerTool(readTool(context, ledger, viewImage), "early");

  pith.on("attach", async (event) => {
    const hasAny = event.mentions?.includes("@") || event.files.length + event.images.length > 0;
    return hasAny ? (await import("./attach.ts")).attach(pith, event) : undefined;
  });
}
