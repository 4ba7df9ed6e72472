// The terminal UI: an editor under a transcript that goes into the terminal's own scrollback.

import { type AppOptions, MAX_SECONDS, type Pith } from "../../core.ts";
import { configFileCheck } from "../../shared/findings.ts";
import { UsageError } from "../../shared/usage.ts";
import type { Client } from "./client.ts";
import type { FirstFrame } from "./first-frame.ts";

declare module "../../core/app/options.ts" {
  interface AppOptions {
    /** Begin in the session picker. */
    resume?: boolean;
    firstFrame?: FirstFrame;
  }
}

declare module "../../core/app/settings.ts" {
  interface Settings {
    hideThinkingBlock: boolean;
    /** 0 turns the notification off. */
    notifyAfterSeconds: number;
  }
}

const COMMANDS = {
  help: "Commands and keys",
  session: "This session's file, tokens and cost",
  compact: "Summarise older messages, with any instructions",
  context: "What the model will be sent, with tokens per part",
  copy: "Copy the last reply",
  quit: "Leave pith",
};

export default function tui(pith: Pith): void {
  let client: Client;

  pith.registerClient("tui", async (task) => {
    const { createClient, runInteractive } = await import("./run.ts");
    client = await createClient(pith, pith.options.firstFrame);
    return runInteractive(client, task);
  });
  for (const name of Object.keys(COMMANDS) as (keyof typeof COMMANDS)[]) {
    const handler = async (args: string): Promise<void> => (await import("./commands.ts"))[name](client, args);
    pith.registerCommand(name, { description: COMMANDS[name], terminalOnly: true, handler }, "early");
  }
  pith.registerFlag("resume", {
    type: "boolean",
    short: "r",
    description: "pick a session",
    toOptions(_, { mode }) {
      if (mode !== "tui") throw new UsageError("-r needs a terminal. Use -c, or --session PATH|ID.");
      return { resume: true };
    },
  });
  pith.registerSetting("hideThinkingBlock", {
    type: "boolean",
    default: false,
    help: "Collapse the model's thinking to one line",
  });
  pith.registerSetting("notifyAfterSeconds", {
    type: "number",
    minimum: 0,
    maximum: MAX_SECONDS,
    default: 30,
    help: "Ring or notify when a run that took this long ends or asks something. 0 turns it off",
  });
  pith.on("doctor", configFileCheck(pith.place, "keybindings.json"));
}

/** The editor shows and takes keys while the rest loads. */
tui.prepare = async ({ mode, env }: AppOptions): Promise<Partial<AppOptions>> =>
  mode === "tui" && env.TERM !== "dumb" ? { firstFrame: (await import("./first-frame.ts")).showFirstFrame(env) } : {};
