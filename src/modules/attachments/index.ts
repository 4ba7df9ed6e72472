// Files and images: those that come with a prompt, and the images that `read` shows.

import type { AgentMessage, Content, Handler, Pith } from "../../core.ts";
import { formatBytes, imagesOf, readTool } from "../../core.ts";
import { looksLikeImage, MAX_IMAGE_FILE_BYTES, prepareImage } from "../../shared/image.ts";

const REJECTED: Content = { type: "text", text: "[An image was left out: the provider rejected it.]" };

export default function attachments(pith: Pith): void {
  const { context, ledger } = pith.tools;
  /** The messages whose images a provider rejected, each with its stand-in. */
  const imageless = new WeakMap<AgentMessage, AgentMessage>();
  let hasRejections = false;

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

  pith.on("request_failed", ({ message: failed }) => {
    if (failed.failure?.kind !== "image") return undefined;
    let retry = false;
    for (const message of pith.agent.state.messages) {
      if (message.role === "assistant" || !("content" in message) || typeof message.content === "string") continue;
      if (imageless.has(message) || imagesOf(message.content).length === 0) continue;
      const content = message.content.map((block) => (block.type === "image" ? REJECTED : block));
      imageless.set(message, { ...message, content });
      retry = hasRejections = true;
    }
    if (retry) pith.ui.warn("The provider rejected an image. Going on without the images so far.");
    return { retry };
  });
  const withoutRejected: Handler<"context"> = ({ messages }) => ({
    messages: hasRejections ? messages.map((message) => imageless.get(message) ?? message) : messages,
  });
  // Early, because an extension's handler works on copies, which could no longer be recognised.
  pith.on("context", withoutRejected, "early");
}
