// Loading `node:tty` is slow, so it is asked only about a device.

import { fstatSync } from "node:fs";

export async function isTerminal(fd: number): Promise<boolean> {
  return fstatSync(fd).isCharacterDevice() && (await import("node:tty")).isatty(fd);
}
