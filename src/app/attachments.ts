// Files and images that come with a prompt.

import type { Content } from "../model/types.ts";
import type { Core } from "./core.ts";
import type { Input } from "./feature.ts";

export async function attachments(
  _core: Core,
  input: Input,
  _wanted: { files?: string[]; attach?: boolean },
): Promise<Content[]> {
  return input.images;
}
