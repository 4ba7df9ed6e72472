// Files and images that come with a prompt. A file goes through the `read` tool, so it is capped and paged the same way.

import { existsSync } from "node:fs";
import type { Content, Hooks, Pith, Place } from "../../core.ts";
import { chooseSpelling, imagesOf, messageOf, statsOf, textOf } from "../../core.ts";
import { prepareImage } from "../../shared/image.ts";

/** `@path` or `@"path with spaces"`, at the start of a word. */
const MENTION = /(?<=^|[\s(])@(?:"([^"\n]+)"|(\S+))/g;
/** Reading an attachment cannot be interrupted. */
const NEVER_ABORTED = new AbortController().signal;

export async function attach(pith: Pith, { files: named, mentions = "", images }: Hooks["attach"]) {
  const files = [...new Set([...named, ...mentionedPaths(pith.place, mentions)])];
  const checked = images.map(async ({ data }) => (await prepareImage(Buffer.from(data, "base64"))).content);
  return { files, content: (await Promise.all([...files.map((path) => attachFile(pith, path)), ...checked])).flat() };
}

/** The mentions that name something that exists. The others, such as `@types/node`, are just words. */
function mentionedPaths({ cwd, userHome }: Place, text: string): string[] {
  const exists = (path: string): boolean => path !== "" && existsSync(chooseSpelling(path, cwd, userHome, statsOf));
  return [...text.matchAll(MENTION)].flatMap(([, quoted, bare = ""]) => {
    const spellings = quoted ? [quoted] : [bare, bare.replace(/[.,;:!?)]+$/, "")];
    return spellings.find(exists) ?? [];
  });
}

async function attachFile(pith: Pith, path: string): Promise<Content[]> {
  try {
    const read = pith.tools.all().find((tool) => tool.name === "read");
    const result = pith.mask(await read?.execute("attachment", { path }, NEVER_ABORTED, () => {}));
    if (!result || result.isError) throw new Error(textOf(result?.content ?? "There is no read tool."));
    const text = `<file path=${JSON.stringify(path)}>\n${textOf(result.content)}\n</file>`;
    return [{ type: "text", text }, ...imagesOf(result.content)];
  } catch (error) {
    throw new Error(`Cannot attach ${path}: ${messageOf(error)}`);
  }
}
