// Runs its arguments as if on a kernel without Landlock: a seccomp filter makes the system call unknown.

import { dlopen, ptr } from "bun:ffi";

const { prctl } = dlopen("libc.so.6", { prctl: { args: ["i32", "i64", "ptr", "i64", "i64"], returns: "i32" } }).symbols;
const [SET_SECCOMP, SET_NO_NEW_PRIVS, CREATE_RULESET] = [22, 38, 444];
const filter = Uint32Array.from(
  [
    [0x20, 0], // Load the call's number.
    [0x01000015, CREATE_RULESET], // Unless it is this one, skip a line.
    [0x06, 0x00050026], // ENOSYS.
    [0x06, 0x7fff0000], // Allow.
  ].flat(),
);
prctl(SET_NO_NEW_PRIVS, 1, null, 0, 0);
if (prctl(SET_SECCOMP, 2, BigInt64Array.of(4n, BigInt(ptr(filter))), 0, 0) !== 0) throw new Error("No seccomp");
process.exit(Bun.spawnSync(process.argv.slice(2), { stdio: ["inherit", "inherit", "inherit"] }).exitCode);
