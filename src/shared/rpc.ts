// The commands of RPC mode and of the library's `App.send`: how a module declares them, and how one is found.

import { type Static, type TObject, type TProperties, Type } from "@sinclair/typebox";
import { isObject, type MaybePromise, type Pith, type RpcCommand, schemaProblems } from "../core.ts";

/** Each module adds the types of the commands that it registers. */
// biome-ignore lint/suspicious/noEmptyInterface: only an interface can be added to.
export interface RpcCommands {}

type RowFor<Type, Spec> =
  Spec extends RpcCommand<infer Args, infer Given> ? { command: { type: Type } & Args; result: Given } : never;
type Rows = { [Type in keyof RpcCommands]: RowFor<Type, RpcCommands[Type]> }[keyof RpcCommands];

/** Any command, such as `{ type: "prompt", message: "Hello" }`. */
export type Command = Rows["command"];
/** What a command gives back: `Result<{ type: "get_state" }>`. */
export type Result<Sent extends { type: string }> = Extract<Rows, { command: { type: Sent["type"] } }>["result"];

/** By the list of registrations that they were made from. */
const loaded = new WeakMap<object, Promise<Record<string, RpcCommand>[]>>();

/** A command's arguments and result take their types from here. */
export function command<Fields extends TProperties, Given>(
  fields: Fields,
  run: (args: Static<TObject<Fields>>) => MaybePromise<Given>,
): RpcCommand<Static<TObject<Fields>>, Given> {
  return { schema: Type.Object<TProperties>(fields), run };
}

/** Checks a command and carries it out. It rejects with a sentence for people. */
export async function sendCommand(pith: Pith, record: unknown): Promise<unknown> {
  if (!isObject(record) || typeof record.type !== "string") throw new Error('A command is an object with a "type".');
  const { type } = record;
  // Starting may itself be waiting for an answer.
  if (type !== "extension_ui_response") await pith.start();
  const found = await findCommand(pith, type);
  if (!found) throw new Error(`Unknown command: ${type}`);
  const problems = schemaProblems(found.schema, record);
  if (problems.length > 0) throw new Error(`Bad ${type} command. ${problems.join("; ")}`);
  return found.run(record as never);
}

/** Undefined when no module of this build has the command. */
export async function findCommand(pith: Pith, type: string): Promise<RpcCommand | undefined> {
  const { entries } = pith.registered.rpc;
  const groups = await loaded.getOrInsertComputed(entries, () => Promise.all(entries.map(({ item: load }) => load())));
  return groups.find((group) => Object.hasOwn(group, type))?.[type];
}
