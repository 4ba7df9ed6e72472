// A thread that kills its own process when the learner's code never stops, even in a loop that awaits nothing.
// It counts processor time and not the clock, so a busy machine does not fail a right solution.

/** A worked answer takes less than a tenth of each. */
const MAX_CPU_SECONDS = 2;
const MAX_BYTES = 1024 ** 3;

setInterval(() => {
  const { user, system } = process.cpuUsage();
  const isRunaway = (user + system) / 1e6 > MAX_CPU_SECONDS || process.memoryUsage.rss() > MAX_BYTES;
  if (isRunaway) process.kill(process.pid, "SIGKILL");
}, 50);
