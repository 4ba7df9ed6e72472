// Which paths git would ignore, also in a folder that is no repository. Installed packages are ignored without a rule.

import { dirname, join } from "node:path";
import { gitFolderOf, readText, repositoryOf, statsOf } from "../core.ts";

interface Rule {
  glob: Bun.Glob;
  /** The folder that the glob starts from. Without one, it is matched against the name alone. */
  base?: string;
  foldersOnly: boolean;
  negated: boolean;
}

export class IgnoreRules {
  static readonly defaults = new IgnoreRules([]).with("", "node_modules/\n__pycache__/");

  private constructor(private readonly rules: Rule[]) {}

  /** The rules that `folder` inherits in its repository. If they ignore the whole folder, the defaults apply. */
  static above(folder: string): IgnoreRules {
    return IgnoreRules.reaching(folder) ?? IgnoreRules.defaults;
  }

  /** The rules that `folder` inherits, or undefined if they ignore the whole folder. */
  static reaching(folder: string): IgnoreRules | undefined {
    const parent = dirname(folder);
    const repository = repositoryOf(folder);
    if (!repository || repository === folder) return IgnoreRules.defaults;
    const names = parent === repository ? [".gitignore", ".git"] : [".gitignore"];
    const rules = IgnoreRules.reaching(parent)?.inside(parent, names);
    return rules?.ignores(folder) ? undefined : rules;
  }

  /** The rules for the entries of `folder`, which are `names`. A nested repository starts afresh. */
  inside(folder: string, names: string[]): IgnoreRules {
    const isRepository = names.includes(".git") && gitFolderOf(folder);
    const inherited = isRepository ? IgnoreRules.defaults.withFile(folder, ".git/info/exclude") : this;
    return names.includes(".gitignore") ? inherited.withFile(folder, ".gitignore") : inherited;
  }

  ignores(path: string): boolean {
    const name = path.slice(path.lastIndexOf("/") + 1);
    const last = this.rules.findLast(
      ({ glob, base, foldersOnly }) =>
        glob.match(base ? path.slice(base.length) : name) && (!foldersOnly || statsOf(path)?.isDirectory()),
    );
    return last !== undefined && !last.negated;
  }

  private withFile(folder: string, name: string): IgnoreRules {
    const path = join(folder, name);
    return statsOf(path)?.isFile() ? this.with(folder, readText(path, { lenient: true }) ?? "") : this;
  }

  private with(folder: string, text: string): IgnoreRules {
    const added = text.split(/\r?\n/).flatMap((line) => parseRule(folder, line) ?? []);
    return new IgnoreRules([...this.rules, ...added]);
  }
}

function parseRule(folder: string, line: string): Rule | undefined {
  const negated = line.startsWith("!");
  const text = line.slice(negated ? 1 : 0).replace(/(?<!\\) +$/, "");
  if (!text || line.startsWith("#")) return undefined;
  const foldersOnly = text.endsWith("/");
  const pattern = foldersOnly ? text.slice(0, -1) : text;
  // Braces and a leading `!` mean something to Bun's globs and nothing to git's.
  const glob = new Bun.Glob(pattern.replace(/^\//, "").replace(/(?<!\\)[{}]|^!/g, "\\$&"));
  return { glob, base: pattern.includes("/") ? join(folder, "/") : undefined, foldersOnly, negated };
}
