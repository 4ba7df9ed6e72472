// Files and images that come with a prompt. A file goes through the `read` tool, so it is capped and paged the same way.

import { existsSync } from "node:fs";
import { messageOf } from "../io/errors.ts";
import { prepareImage } from "../io/image.ts";
import { textOf } from "../model/messages.ts";
import type { Content, ImageContent } from "../model/types.ts";
import { resolveToolPath } from "../tools/paths.ts";
import type { Core } from "./core.ts";
import { workbenchOf } from "./features/tools/workbench.ts";

/** `@path` or `@"path with spaces"`, at the start of a word. */
const MENTION = /(?<=^|[\s(])@(?:"([^"\n]+)"|(\S+))/g;
/** No attachment is a reason to interrupt. */
const NEVER_ABORTED = new AbortController().signal;

export async function attachments(core: Core, paths: string[], images: ImageContent[]): Promise<Content[]> {
  const files = [...new Set(paths)].map((path) => attachFile(core, path));
  const checked = images.map(async ({ data }) => (await prepareImage(Buffer.from(data, "base64"))).content);
  return (await Promise.all([...files, ...checked])).flat();
}

/** The mentions that name something that exists. The others, such as `@types/node`, are just words. */
export function mentionedPaths(core: Core, text: string): string[] {
  const { userHome } = workbenchOf(core);
  const exists = (path: string): boolean => {
    try {
      return path !== "" && existsSync(resolveToolPath(path, core.options.cwd, userHome));
    } catch {
      return false;
    }
  };
  return [...text.matchAll(MENTION)].flatMap(([, quoted, bare = ""]) => {
    const spellings = quoted ? [quoted] : [bare, bare.replace(/[.,;:!?)]+$/, "")];
    return spellings.find(exists) ?? [];
  });
}

async function attachFile(core: Core, path: string): Promise<Content[]> {
  try {
    const read = core.allTools().find((tool) => tool.name === "read");
    const result = await read?.execute("attachment", { path }, NEVER_ABORTED, () => {});
    if (!result || result.isError) throw new Error(textOf(result?.content ?? "There is no read tool."));
    const text = `<file path=${JSON.stringify(path)}>\n${textOf(result.content)}\n</file>`;
    return [{ type: "text", text }, ...result.content.filter((block) => block.type === "image")];
  } catch (error) {
    throw new Error(`Cannot attach ${path}: ${messageOf(error)}`);
  }
}
