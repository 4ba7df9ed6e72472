// What an earlier pith stored, moved to a scratch folder. test/checks/stored-formats.ts writes it.

import { mkdirSync, readdirSync, readFileSync, readlinkSync, statSync, symlinkSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { writeFiles } from "./scratch.ts";

export const WRITTEN_IN = "/tmp/pith-stored";

/** The project before the first run. */
export const FIRST_FILES = {
  ".pith/settings.json": '{ "steeringMode": "all" }\n',
  ".pith/extensions/hello.ts": 'import word from "../../word.ts";\nexport default () => console.error(word);\n',
  ".pith/skills/tidy/SKILL.md": "---\nname: tidy\ndescription: Tidies up\n---\nThe body of the skill.\n",
  "word.ts": 'export default "The extension ran.";\n',
  "notes.txt": "The text of the attachment.\n",
  "edited.txt": "first\r\n",
  "deleted.bin": new Uint8Array([0, 255, 254, 13, 10, 128]),
};

const sha256 = (content) => Bun.SHA256.hash(content, "hex");
const storeName = (project) => sha256(project).slice(0, 16);

function sessionFolderName(project) {
  const readable = project.replace(/[^\w.]+/g, "-").slice(-60);
  return `${readable.replace(/^[-.]+/, "")}-${Bun.hash.crc32(project).toString(16)}`;
}

/**
 * Fills a workspace as if that version had run there. The project's path is part of much text, and names the undo store
 * and the sessions' folder. A snapshot holds it too, and is named by the hash of its content, so that name changes.
 * Since 0.2.0, a store also notes which folder stood at that path.
 */
export function relocate(version, { cwd, home }) {
  const fixture = join(import.meta.dir, "../fixtures", version);
  const source = join(fixture, "home");
  const project = join(WRITTEN_IN, "project");
  const renames = new Map([
    [project, cwd],
    [join(WRITTEN_IN, "user/.pith"), home],
    [storeName(project), storeName(cwd)],
    [sessionFolderName(project), sessionFolderName(cwd)],
  ]);
  const moved = (text) => [...renames].reduce((result, [from, to]) => result.replaceAll(from, to), text);

  // The project comes first: a run that was cut off answers only for changes that are older than its journal.
  writeFiles(cwd, JSON.parse(readFileSync(join(fixture, "project.json"), "utf8")));
  const folder = statSync(cwd);

  const entries = readdirSync(source, { recursive: true, withFileTypes: true }).filter((entry) => !entry.isDirectory());
  const isObject = (entry) => basename(entry.parentPath) === "objects";
  for (const entry of entries.toSorted((a, b) => isObject(b) - isObject(a))) {
    const from = join(entry.parentPath, entry.name);
    const target = () => moved(from.slice(source.length + 1));
    if (entry.isSymbolicLink()) {
      mkdirSync(dirname(join(home, target())), { recursive: true });
      symlinkSync(readlinkSync(from), join(home, target()));
      continue;
    }
    let content = isObject(entry) ? readFileSync(from) : moved(readFileSync(from, "utf8"));
    const unpacked = isObject(entry) ? Bun.zstdDecompressSync(content).toString() : "";
    if (unpacked.includes(project)) {
      const snapshot = moved(unpacked);
      renames.set(entry.name, sha256(snapshot));
      content = Bun.zstdCompressSync(snapshot, { level: 1 });
    }
    if (entry.name === "project") content = `${folder.birthtimeMs} ${folder.ino}`;
    writeFiles(home, { [target()]: content });
  }
}
