// Makes a result from outside pith, an MCP server's or an extension's, into one that a model can take.

import { type Content, messageOf, type Pith, type ToolResult, textOf } from "../core.ts";
import { prepareImage } from "./image.ts";
import { Output } from "./shell/output.ts";

/** Texts share one result's room, or `budgets` times that, and are cut as a command's output is. Images must decode. */
export async function capResult(pith: Pith, result: ToolResult, budgets = 1): Promise<ToolResult> {
  const { logFolder, outputBytes } = pith.tools.context;
  // Masked first, because half a key would no longer be recognised.
  const { content } = pith.mask(result);
  const total = Buffer.byteLength(textOf(content));
  const share = (budgets * outputBytes()) / total;
  const capped = content.map(async (block): Promise<Content> => {
    if (block.type === "image") return imageOrNote(Buffer.from(block.data, "base64"));
    if (share >= 1) return block;
    const output = new Output(logFolder);
    output.add(Buffer.from(block.text));
    const { text } = output.take(Math.ceil(Buffer.byteLength(block.text) * share));
    output.close();
    return { ...block, text };
  });
  return { ...result, content: await Promise.all(capped) };
}

function imageOrNote(bytes: Buffer): Promise<Content> {
  return prepareImage(bytes).then(
    (image) => image.content,
    (error) => ({ type: "text", text: `[An image was left out: ${messageOf(error)}]` }),
  );
}
