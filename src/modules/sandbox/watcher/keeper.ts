// A program of its own: it answers the calls of jobs that were kept after pith's exit, until the last of them ends.
// The listener is its descriptor 3, and its input is the policy. That input ends when pith does.

import { isLocal } from "../network/proxies.ts";
import { Listener } from "./listener.ts";
import type { SentPolicy } from "./start.ts";
import { Watcher } from "./watcher.ts";

const sent: SentPolicy = await Bun.stdin.json();
const watcher = new Watcher({
  policy: { ...sent, paths: new Map(sent.paths) },
  supervisor: 0,
  observers: [],
  // The relay to other hosts was a part of pith.
  route: ({ address }) => (isLocal(address) ? "direct" : "refuse"),
  onDenial() {},
});
await new Listener(3, watcher).closed;
process.exit();
