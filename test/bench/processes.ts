// Memory and CPU of a contender, helpers and daemons included.
//
// The benchmark has a PID namespace to itself, where process 1 is a shell that only reaps orphans. Every other process
// in it, apart from the benchmark, was therefore started by the contender that is running.

import { dlopen } from "bun:ffi";
import { readdirSync, readFileSync } from "node:fs";

const MS_PER_TICK = 10;
const libc = dlopen("libc.so.6", { clock_gettime: { args: ["i32", "ptr"], returns: "i32" } }).symbols;

function contenderPids() {
  if (process.ppid !== 1) throw new Error("The benchmark must run in its own PID namespace");
  return readdirSync("/proc")
    .map(Number)
    .filter((pid) => pid > 1 && pid !== process.pid);
}

/** Empty for a process that has just ended. */
function readProc(pid, file) {
  try {
    return readFileSync(`/proc/${pid}/${file}`, "latin1");
  } catch {
    return "";
  }
}

function memoryOf(pid) {
  const status = readProc(pid, "status");
  const field = (name) => Number(status.match(`\n${name}:\\s*(\\d+)`)?.[1] ?? 0);
  return { pid, parent: field("PPid"), mappedKb: field("VmSize"), peakKb: field("VmHWM") };
}

/** The resident high-water marks of the live processes, added up. */
export function memoryMb() {
  const all = contenderPids().map(memoryOf);
  // Between fork and exec a child reports the memory of its parent.
  const isFork = (child) =>
    all.some(({ pid, mappedKb }) => pid === child.parent && Math.abs(mappedKb - child.mappedKb) < mappedKb / 100);
  return all.reduce((sum, each) => sum + (isFork(each) ? 0 : each.peakKb), 0) / 1024;
}

/** The highest `memoryMb` while `work` runs. Samples thin out with time, so they disturb only a very short run. */
export async function withPeakMemory(work) {
  const startedAt = performance.now();
  let peak = 0;
  function sample() {
    peak = Math.max(peak, memoryMb());
    timer = setTimeout(sample, Math.min(50, (performance.now() - startedAt) / 25));
  }
  let timer = setTimeout(sample);
  try {
    const figures = await work();
    return { ...figures, memory: Math.max(peak, memoryMb()) };
  } finally {
    clearTimeout(timer);
  }
}

/** Reads the process's CPU clock, which is exact where /proc counts in ticks. The id is clock_getcpuclockid's. */
function ownCpuMs(pid) {
  const time = new BigInt64Array(2);
  libc.clock_gettime((~pid << 3) | 2, time);
  return Number(time[0]) * 1e3 + Number(time[1]) / 1e6;
}

export function endedChildrenCpuMs(pid) {
  const [user = 0, system = 0] = readProc(pid, "stat").split(") ").at(-1).split(" ").slice(13, 15).map(Number);
  return (user + system) * MS_PER_TICK;
}

/** A running total: only the difference between two readings means anything. */
export function cpuMs() {
  return contenderPids().reduce((sum, pid) => sum + ownCpuMs(pid) + endedChildrenCpuMs(pid), endedChildrenCpuMs(1));
}

/** Waits until start-up or drawing is over: a fifth of a second with under 5% of a core. Some programs never idle. */
export async function settle() {
  for (let tries = 0; tries < 20; tries++) {
    const before = cpuMs();
    await Bun.sleep(200);
    if (cpuMs() - before < 10) return;
  }
}

export async function endContender() {
  for (let pids = contenderPids(); pids.length > 0; pids = contenderPids()) {
    for (const pid of pids) {
      try {
        process.kill(pid, "SIGKILL");
      } catch {
        // It ended by itself.
      }
    }
    await Bun.sleep(5);
  }
}
