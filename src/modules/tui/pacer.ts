// Waking up for each packet of a reply costs far more than drawing it, and the screen changes only once a frame. So
// during a long reply the kernel is asked to keep packets to itself for a frame at a time, and they are read in one go.
//
// The means is the socket's low-water mark, the number of bytes below which nobody is woken. `fetch` does not give out
// its socket, so it is found among pith's open files, as the one connection to the model's port.

import { dlopen, type Library } from "bun:ffi";
import { readdirSync } from "node:fs";
import { release } from "node:os";
import { orUndefined } from "../../core.ts";
import { FRAME_MS } from "./terminal/screen.ts";

/** A reply's first deltas are never held, so its first words are not late and a short reply does not wait at all. */
const FREE_DELTAS = 100;
/** A little under a frame, so that the next deltas are there before the spinner asks for a frame of its own. */
const HOLD_MS = FRAME_MS - 2;
/** This much is handed over at once, so the pace never limits a reply's speed. */
const MAX_HELD_BYTES = 64 * 1024;
const [SOL_SOCKET, SO_RCVLOWAT, AF_INET, AF_INET6] = [1, 18, 2, 10];

const CALLS = {
  getpeername: { args: ["i32", "ptr", "ptr"], returns: "i32" },
  setsockopt: { args: ["i32", "i32", "i32", "ptr", "u32"], returns: "i32" },
} as const;
let libc: Library<typeof CALLS>["symbols"] | undefined;

export class Pacer {
  #deltas = 0;
  #socket: number | undefined;
  #holding: Timer | undefined;

  constructor(private readonly drawNow: () => void) {}

  noteDelta(baseUrl: string): void {
    if (++this.#deltas === FREE_DELTAS) this.#socket = orUndefined(() => onlySocketTo(new URL(baseUrl)));
    if (this.#socket === undefined || this.#holding) return;
    wakeAt(this.#socket, MAX_HELD_BYTES);
    this.#holding = setTimeout(() => this.#release(), HOLD_MS);
    // By then the deltas that came with this one have been handled too.
    setImmediate(this.drawNow);
  }

  /** The next request may use the same connection. */
  endReply(): void {
    this.#release();
    this.#deltas = 0;
    this.#socket = undefined;
  }

  #release(): void {
    if (this.#socket !== undefined) wakeAt(this.#socket, 1);
    clearTimeout(this.#holding);
    this.#holding = undefined;
  }
}

function onlySocketTo({ port, protocol }: URL): number | undefined {
  // Other kernels may not wake a reader when the mark is lowered, and the reply's end would then never arrive.
  if (process.platform !== "linux" || Number.parseInt(release(), 10) < 5) return undefined;
  libc ??= dlopen("libc.so.6", CALLS).symbols;
  const wanted = Number(port || (protocol === "https:" ? 443 : 80));
  const sockets = readdirSync("/proc/self/fd").filter((fd) => peerPortOf(Number(fd)) === wanted);
  return sockets.length === 1 ? Number(sockets[0]) : undefined;
}

function peerPortOf(fd: number): number | undefined {
  const address = Buffer.alloc(4);
  libc?.getpeername(fd, address, Int32Array.of(address.length));
  return [AF_INET, AF_INET6].includes(address.readUInt16LE(0)) ? address.readUInt16BE(2) : undefined;
}

function wakeAt(socket: number, bytes: number): void {
  libc?.setsockopt(socket, SOL_SOCKET, SO_RCVLOWAT, Int32Array.of(bytes), 4);
}
