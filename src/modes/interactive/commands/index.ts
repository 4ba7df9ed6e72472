// The slash commands that need a user interface. All others belong to the app's features, and go to it as a prompt.
// Each one's code is loaded when it is first used.

import { fuzzyFilter } from "../../../text/fuzzy.ts";
import type { Client } from "../client.ts";

type Run = (client: Client, args: string) => unknown;

const info = (): Promise<typeof import("./info.ts")> => import("./info.ts");
const models = (): Promise<typeof import("./models.ts")> => import("./models.ts");
const sessions = (): Promise<typeof import("./sessions.ts")> => import("./sessions.ts");

const own = (name: string, description: string, load: () => Promise<Run>) => ({ name, description, load });

export const OWN_COMMANDS = [
  own("help", "Commands and keys", async () => (await info()).help),
  own("model", "Choose the model", async () => (await models()).chooseModel),
  own("thinking", "Choose how hard the model thinks", async () => (await models()).chooseThinking),
  own("new", "Start a new session", async () => (await sessions()).startNew),
  own("resume", "Go on with an earlier session", async () => (await sessions()).resume),
  own("tree", "Move to any point of this session", async () => (await import("./tree.ts")).tree),
  own("fork", "Start a new session from an earlier prompt", async () => (await sessions()).fork),
  own("name", "Name this session", async () => (await sessions()).name),
  own("session", "This session's file, tokens and cost", async () => (await info()).session),
  own("compact", "Summarise older messages, with any instructions", async () => (await sessions()).compact),
  own("context", "What the model will be sent, with tokens per part", async () => (await info()).context),
  own("copy", "Copy the last reply", async () => (await info()).copy),
  own("export", "Save this session as .html or .md", async () => (await sessions()).exportTo),
  own("settings", "Change a setting", async () => (await import("./settings.ts")).settings),
  own("quit", "Leave pith", async () => (client) => client.ended.resolve(0)),
];

/** What other programs call them. */
const ALIASES = new Map(Object.entries({ exit: "quit", clear: "new", hotkeys: "help", "": "help" }));

/** False when the command is the app's. Throws when it is nobody's, so that a typo never reaches the model. */
export async function runSlashCommand(client: Client, name: string, args: string): Promise<boolean> {
  let command = OWN_COMMANDS.find((known) => known.name === name);
  if (!command) {
    const { commands } = await client.app.send({ type: "get_commands" });
    if (commands.some((known) => known.name === name)) return false;
    command = OWN_COMMANDS.find((known) => known.name === ALIASES.get(name));
    if (!command) throw new Error(unknownCommand(name, [...OWN_COMMANDS, ...commands]));
  }
  await (await command.load())(client, args);
  return true;
}

function unknownCommand(name: string, commands: { name: string }[]): string {
  const names = commands.map((command) => command.name);
  // Leaving out one letter forgives one that is wrong, extra or out of place.
  const attempts = [name, ...[...name.slice(0, 40)].map((_, index) => name.slice(0, index) + name.slice(index + 1))];
  const guesses = attempts.flatMap((attempt) => (attempt.length > 1 ? fuzzyFilter(names, attempt, String) : []));
  const [guess] = guesses.sort((a, b) => Math.abs(a.length - name.length) - Math.abs(b.length - name.length));
  const advice = guess ? `Did you mean /${guess}?` : "/help lists them.";
  return `There is no command /${name}. ${advice} To send it as text, put a space before it.`;
}
