// Signals to processes that may already have gone.

export function isAlive(pid: number): boolean {
  return send(pid, 0);
}

/** False when the group is empty. Signal 0 only asks. */
export function signalGroup(group: number, signal: NodeJS.Signals | 0): boolean {
  // Group 1 would mean every process of the user.
  return group > 1 && send(-group, signal);
}

function send(target: number, signal: NodeJS.Signals | 0): boolean {
  try {
    return process.kill(target, signal);
  } catch {
    return false;
  }
}
