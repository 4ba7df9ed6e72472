import type { Place } from "../app/options.ts";

export async function login(_args: string[], _place: Place): Promise<number> {
  throw new Error("Not built yet.");
}

export async function logout(_args: string[], _place: Place): Promise<number> {
  throw new Error("Not built yet.");
}
