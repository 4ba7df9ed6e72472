// The core's Chat Completions, for servers that may leave their reasoning in the text.

import { decoder as plainDecoder } from "../../../core/model/chat-stream.ts";
import type { Decoder } from "../../../core/model/protocol.ts";
import type { Reply } from "../../../core/model/reply.ts";
import { ThinkTags } from "./think-tags.ts";

export { encode } from "../../../core/model/chat.ts";

export function decoder(reply: Reply): Decoder {
  return plainDecoder(reply, new ThinkTags(reply));
}
