// Files and images that come with a prompt. A file goes through the `read` tool, so it is capped and paged the same way.

import { existsSync } from "node:fs";
import type { Content, Hooks, Pith } from "../../core.ts";
import { chooseSpelling, imagesOf, messageOf, orUndefined, statsOf, textOf } from "../../core.ts";
import { prepareImage } from "../../shared/image.ts";

/**
 * `@` at the start of a word, and a path that is spelled as in a shell: `a\ b`, `'a b'` or `"a b"`. Completion leaves a
 * folder's quote open, as in `"a b/`, so that a name can follow.
 */
const MENTION = /(?<=^|[\s(])@((?:'[^'\n]+'|"[^"\n]+"|\\.)+\S*|"[^"\n]+?\/(?!\S)|(?:\\.|\S)+)/g;
/** `:10`, `:10-20`, `:10:5` (a column), `#L10` or `#L10-L20`. */
const LINES = /(?::|#L)(\d+)(?:-L?(\d+)|:\d+)?$/;
/** Quotes, or a folder and an extension, show that a file was meant. `@types/node` and `@app.route` are just words. */
const SURELY_A_PATH = /^['"]|\\ |\/.*\.[a-z]\w*(:[\d-]+)?$/i;
/** Reading an attachment cannot be interrupted. */
const NEVER_ABORTED = new AbortController().signal;

export async function attach(pith: Pith, { files: named, mentions = "", images }: Hooks["attach"]) {
  const files = [...new Set([...named, ...mentionedFiles(pith, mentions)])];
  const checked = images.map(async ({ data }) => (await prepareImage(Buffer.from(data, "base64"))).content);
  return { files, content: (await Promise.all([...files.map((name) => attachFile(pith, name)), ...checked])).flat() };
}

/** The mentions that name something that exists. */
function mentionedFiles(pith: Pith, text: string): string[] {
  return [...text.matchAll(MENTION)].flatMap(([, word = ""]) => {
    const trimmed = word.replace(/[.,;:!?)]+$/, "");
    const spellings = [word, trimmed].flatMap((spelling) => [spelling, unquote(spelling)]);
    const found = spellings.find((name) => exists(pith, name) || exists(pith, name.replace(LINES, "")));
    if (!found && SURELY_A_PATH.test(trimmed)) pith.ui.warn(`There is no file ${trimmed}, so it is not attached.`);
    return found ?? [];
  });
}

function unquote(word: string): string {
  const plain = word.replace(
    /'([^']*)'|"([^"]*)"?|\\(.)/g,
    (_, single, double, escaped) => single ?? double ?? escaped,
  );
  return (plain.startsWith("file://") && orUndefined(() => Bun.fileURLToPath(plain))) || plain;
}

function exists({ place }: Pith, path: string): boolean {
  return path !== "" && existsSync(chooseSpelling(path, place.cwd, place.userHome, statsOf));
}

/** The arguments of `read` for a name that may end in lines. A line alone is where the page starts. */
function pageOf(pith: Pith, name: string): { path: string; offset?: number; limit?: number } {
  const [suffix, first, last] = (!exists(pith, name) && LINES.exec(name)) || [];
  if (!suffix) return { path: name };
  const offset = Math.max(Number(first), 1);
  if (Number(last) < offset) throw new Error("Its last line comes before its first.");
  return { path: name.slice(0, -suffix.length), offset, limit: last ? Number(last) - offset + 1 : undefined };
}

async function attachFile(pith: Pith, name: string): Promise<Content[]> {
  try {
    const read = pith.tools.all().find((tool) => tool.name === "read");
    const page = pageOf(pith, name);
    const result = pith.mask(await read?.execute("attachment", page, NEVER_ABORTED, () => {}));
    if (!result || result.isError) throw new Error(textOf(result?.content ?? "There is no read tool."));
    const from = page.offset ? ` first-line="${page.offset}"` : "";
    const text = `<file path=${JSON.stringify(page.path)}${from}>\n${textOf(result.content)}\n</file>`;
    return [{ type: "text", text }, ...imagesOf(result.content)];
  } catch (error) {
    throw new Error(`Cannot attach ${name}: ${messageOf(error)}`);
  }
}
