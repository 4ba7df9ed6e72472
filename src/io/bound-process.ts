// A child process that does not outlive pith, however pith ends.

/** Its input ends when pith does, even by SIGKILL. */
const WATCHDOG = 'read _; kill -s TERM -- "-$0" && sleep 1 && kill -s KILL -- "-$0"';

/** Watches over the group of a child that was spawned `detached`, for as long as that child runs. */
export function endWithUs(child: Pick<Bun.Subprocess, "pid" | "exited">, path = ""): void {
  const watchdog = Bun.spawn(["/bin/sh", "-c", WATCHDOG, String(child.pid)], {
    cwd: "/",
    env: { PATH: `/usr/bin:/bin:${path}` },
    stdio: ["pipe", "ignore", "ignore"],
    detached: true,
  });
  void child.exited.then(() => watchdog.kill("SIGKILL"));
}
