// From the content blocks of an editor's prompt to a prompt of pith's.

import { existsSync, statSync } from "node:fs";
import { type Static, Type } from "@sinclair/typebox";
import type { Accepted, Content, Handler, ImageContent, Pith } from "../../core.ts";
import { orUndefined, textOf, textResult } from "../../core.ts";
import { capResult } from "../../shared/cap-result.ts";
import { AcpError } from "./peer.ts";

const text = Type.String();
const RESOURCE = Type.Union([Type.Object({ uri: text, text }), Type.Object({ uri: text, blob: text, mimeType: text })]);
export const BLOCK = Type.Union([
  Type.Object({ type: Type.Literal("text"), text }),
  Type.Object({ type: Type.Literal("image"), data: text, mimeType: text }),
  Type.Object({ type: Type.Literal("audio") }),
  Type.Object({ type: Type.Literal("resource_link"), uri: text }),
  Type.Object({ type: Type.Literal("resource"), resource: RESOURCE }),
]);

export type Block = Static<typeof BLOCK>;

/** A link or a buffer is named where it stands in the sentence, and its content is attached. */
export async function sendPrompt(pith: Pith, blocks: Block[]): Promise<Accepted> {
  let sentence = "";
  const buffers: Promise<Content>[] = [];
  const files: string[] = [];
  const images: ImageContent[] = [];
  for (const block of blocks) {
    if (block.type === "text") sentence = joined(sentence, block.text);
    else if (block.type === "image") images.push({ type: "image", data: block.data, mimeType: block.mimeType });
    else if (block.type === "audio") throw new AcpError("badParams", "pith takes only text and images, not audio.");
    else {
      const resource = block.type === "resource" ? block.resource : block;
      const path = orUndefined(() => Bun.fileURLToPath(resource.uri));
      const name = path ? path + new URL(resource.uri).hash : resource.uri;
      sentence = joined(sentence, name);
      if ("text" in resource) buffers.push(asAttachment(pith, name, resource.text));
      else if ("blob" in resource) images.push(imageIn(resource));
      else if (path && existsSync(path) && statSync(path).isFile()) files.push(path);
    }
  }
  refuseTerminalCommand(pith, sentence);
  const addBuffers: Handler<"attach"> = async ({ content = [] }) =>
    buffers.length > 0 ? { content: [...content, ...(await Promise.all(buffers))] } : undefined;
  const stopAdding = pith.on("attach", addBuffers, "late");
  return pith.prompts.send({ message: sentence, files, images, streamingBehavior: "followUp" }).finally(stopAdding);
}

/** Otherwise the model would get `/new` as a prompt, and might answer as if it had worked. */
function refuseTerminalCommand(pith: Pith, sentence: string): void {
  const name = /^\/(\S+)/.exec(sentence)?.[1] ?? "";
  if (pith.registered.commands.byName().has(name) && !pith.prompts.commands().has(name))
    throw new AcpError("badParams", `/${name} works only in pith's terminal.`);
}

/** Masked and capped, as a file from the disk is. */
async function asAttachment(pith: Pith, name: string, buffer: string): Promise<Content> {
  const { content } = await capResult(pith, textResult(buffer));
  return { type: "text", text: `<file path=${JSON.stringify(name)}>\n${textOf(content)}\n</file>` };
}

function joined(start: string, more: string): string {
  return /\S$/.test(start.slice(-1)) && /^\S/.test(more) ? `${start} ${more}` : start + more;
}

function imageIn({ uri, blob, mimeType }: { uri: string; blob: string; mimeType: string }): ImageContent {
  if (mimeType.startsWith("image/")) return { type: "image", data: blob, mimeType };
  throw new AcpError("badParams", `${uri} is ${mimeType}. pith takes only text and images.`);
}
