// A program of its own, for the two trials of `pith doctor` that a shell cannot make. It may import only built-ins.
// Its last argument is the path of a socket to connect to, or on macOS a process whose environment to read.

import { dlopen } from "bun:ffi";

const target = process.argv.at(-1) ?? "";
if (target.startsWith("/")) {
  await Bun.connect({ unix: target, socket: { data() {} } });
  process.exit(0);
}
const [CTL_KERN, KERN_PROCARGS2] = [1, 49];
const { sysctl } = dlopen("libSystem.B.dylib", {
  sysctl: { args: ["ptr", "u32", "ptr", "ptr", "ptr", "u64"], returns: "i32" },
}).symbols;
const text = Buffer.alloc(1024 * 1024);
sysctl(
  Int32Array.of(CTL_KERN, KERN_PROCARGS2, Number(target)),
  3,
  text,
  BigUint64Array.of(BigInt(text.length)),
  null,
  0,
);
process.exit(text.includes("PATH=") ? 0 : 1);
