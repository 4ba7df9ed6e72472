// What the tools and the safety feature share for one running pith: the tools' context, the shells and the keys.

import { homedir } from "node:os";
import { join } from "node:path";
import { notice } from "../../../agent/messages.ts";
import { budgetFor } from "../../../model/budget.ts";
import { maskKeys } from "../../../safety/secrets.ts";
import type { ToolContext } from "../../../tools/context.ts";
import { FileLedger } from "../../../tools/files/ledger.ts";
import { localFiles } from "../../../tools/local-files.ts";
import { Jobs } from "../../../tools/shell/jobs.ts";
import type { Core } from "../../core.ts";
import type { Shells } from "./shells.ts";

export class Workbench {
  readonly userHome: string;
  readonly context: ToolContext;
  readonly ledger: FileLedger;
  /** By call id, the file that policy judged. The call may touch no other, even if a link has moved since. */
  readonly judgedPaths = new Map<string, string>();
  /** Gives more news for the model, if there is any. */
  afterJob: (() => string | undefined) | undefined;
  #core: Core;
  #shells: Promise<Shells> | undefined;
  #isClosing = false;

  constructor(core: Core) {
    const { cwd, home, env } = core.options;
    this.#core = core;
    this.userHome = env.HOME || homedir();
    const files = localFiles(cwd, this.userHome);
    this.context = {
      operations: {
        ...files,
        writeFile: async (path, content) => {
          await files.writeFile(path, content);
          (await this.#shells)?.afterWrite(path);
        },
        spawn: async (request) => (await this.shells()).spawn(request),
      },
      jobs: new Jobs((news) => this.#tellJobEnd(news)),
      // One folder a project, because its commands may read it.
      logFolder: join(home, "output", Bun.hash(cwd).toString(36)),
      outputBytes: () => budgetFor(core.agent.state.model).toolOutputBytes,
      timeoutSeconds: () => core.settings.bashTimeoutSeconds,
      checkPath: (id, path) => {
        if ((this.judgedPaths.get(id) ?? path) !== path) throw new Error(`The path now leads to ${path}. Try again.`);
      },
    };
    this.ledger = new FileLedger(this.context);
  }

  /** Loaded late: a run without tool calls needs no policy and no process. */
  shells(): Promise<Shells> {
    this.#shells ??= import("./shells.ts").then(({ Shells }) => new Shells(this.#core, this));
    return this.#shells;
  }

  mask<Value>(value: Value): Value {
    return maskKeys(value, this.#core.models.secrets());
  }

  async close(): Promise<void> {
    this.#isClosing = true;
    for (const { id, command, kept } of this.context.jobs.list()) {
      if (!kept) this.#core.ui.notify(`Job ${id} had not ended, and stops with pith: ${this.mask(command)}`, "warning");
    }
    await (await this.#shells)?.close();
  }

  #tellJobEnd(news: string): void {
    const text = [news, this.afterJob?.()].filter(Boolean).join("\n");
    if (!this.#isClosing) void this.#core.tell(notice("job", this.mask(text)));
  }
}

const workbenches = new WeakMap<Core, Workbench>();

export function workbenchOf(core: Core): Workbench {
  return workbenches.getOrInsertComputed(core, () => new Workbench(core));
}
