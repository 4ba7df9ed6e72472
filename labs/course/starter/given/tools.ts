// Three harmless tools. None of them writes a file or runs a command, and only the stages' files can be read.

import { readdir, readFile } from "node:fs/promises";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { Tool } from "../types.ts";

/** A tool with what a model needs to know of it: what it does, and the JSON type of each argument. */
export interface DescribedTool extends Tool {
  readonly description: string;
  readonly parameters: Record<string, "number" | "string">;
}

const FOLDER = join(import.meta.dir, "..");
const MAX_WAIT_SECONDS = 600;

function argument(args: unknown, name: string): unknown {
  return typeof args === "object" && args !== null ? Reflect.get(args, name) : undefined;
}

function number(args: unknown, name: string): number {
  const value = argument(args, name);
  if (typeof value !== "number") throw new Error(`The argument ${name} must be a number.`);
  return value;
}

export const tools: DescribedTool[] = [
  {
    name: "add",
    description: "Add two numbers.",
    parameters: { a: "number", b: "number" },
    run: async (args) => String(number(args, "a") + number(args, "b")),
  },
  {
    name: "wait",
    description: "Wait for some seconds.",
    parameters: { seconds: "number" },
    async run(args, signal) {
      const seconds = number(args, "seconds");
      if (seconds < 0 || seconds > MAX_WAIT_SECONDS) throw new Error(`Wait for 0 to ${MAX_WAIT_SECONDS} seconds.`);
      await sleep(seconds * 1000, undefined, { signal });
      return `Waited ${seconds} s.`;
    },
  },
  {
    name: "read",
    description: "Read one of this agent's own source files, such as 1-loop.ts.",
    parameters: { file: "string" },
    async run(args) {
      const all: string[] = await readdir(FOLDER);
      const names = all.filter((name) => /^\d-\w+\.ts$/.test(name)).sort();
      const name = names.find((each) => each === argument(args, "file"));
      if (!name) throw new Error(`The argument file must be one of ${names.join(", ")}.`);
      return readFile(join(FOLDER, name), "utf8");
    },
  },
];
