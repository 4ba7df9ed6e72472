// Helpers for the handlers of the `doctor` hook.

import { join } from "node:path";
import { type Finding, type Handler, messageOf, type Place, readConfig } from "../core.ts";

/** A check that throws has found a problem. */
export async function attempt(subject: string, check: () => Promise<Finding[]> | undefined): Promise<Finding[]> {
  try {
    return (await check()) ?? [];
  } catch (error) {
    return [["problem", subject, messageOf(error)]];
  }
}

/** A handler that checks whether a file in PITH_HOME can be read. */
export function configFileCheck({ home }: Place, name: string): Handler<"doctor"> {
  return async ({ findings }) => void findings.push(...(await attempt(name, () => void readConfig(join(home, name)))));
}
