import type { AppOptions, Place } from "../app/options.ts";

export async function exportSession(_args: string[], _place: Place, _options: AppOptions): Promise<number> {
  throw new Error("Not built yet.");
}
