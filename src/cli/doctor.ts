import type { Place } from "../app/options.ts";

export async function doctor(_args: string[], _place: Place): Promise<number> {
  throw new Error("Not built yet.");
}
