import type { Place } from "../app/options.ts";

export async function audit(_args: string[], _place: Place): Promise<number> {
  throw new Error("Not built yet.");
}
