// `pith doctor` tries each guard for real: it builds a sandbox around scratch files, and runs commands that must fail.

import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { canonicalPath, type Finding, type Pith, shellQuote } from "../../core.ts";
import { ownProgram } from "../../shared/shell/own-program.ts";
import { SupervisorFailed } from "../../shared/shell/supervisor.ts";
import { ConfinedShell } from "./confined-shell.ts";
import TRIAL_PROGRAM from "./doctor-trial.ts" with { type: "text" };
import type { Gate } from "./gate.ts";
import { landlockAbi } from "./kernel.ts";
import { buildPolicy } from "./policy.ts";
import { whyNoWatcher } from "./sandbox.ts";

/** The command must fail, unless the trial `isOrdinary`. A known `gap` makes a note of what would be a problem. */
interface Trial {
  what: string;
  command: string;
  isOrdinary?: boolean;
  mode?: "offline";
  gap?: string | false;
}

const BEFORE_ABI_3 = "before Linux 6.2 it does not stop truncating, and before 5.19 no file can move between folders";
const FILES = [
  "project/work/file",
  "project/denied/file",
  "home/notes",
  "home/.aws/credentials",
  "home/.pith/auth.json",
];

export async function tryGuards(pith: Pith): Promise<Finding[]> {
  const scratch = canonicalPath(mkdtempSync(join(tmpdir(), "pith-")));
  for (const name of FILES) {
    mkdirSync(dirname(join(scratch, name)), { recursive: true });
    writeFileSync(join(scratch, name), "");
  }
  const socket = { data() {} };
  const server = Bun.listen({ hostname: "127.0.0.1", port: 0, socket });
  // This one stands in for a host that is not allowed.
  const refused = Bun.listen({ hostname: "127.0.0.1", port: 0, socket });
  const localServers = ["home", "project"].map((name) => Bun.listen({ unix: join(scratch, name, "socket"), socket }));
  const shells = {
    workspace: newShell(pith, scratch, "workspace", server.port),
    offline: newShell(pith, scratch, "offline", 0),
  };
  const succeeds = async ({ command, mode }: Omit<Trial, "what">): Promise<boolean> => {
    const request = { command: `bash -c ${shellQuote(command)}`, onOutput() {} };
    return (await (await shells[mode ?? "workspace"].spawn(request)).exited) === 0;
  };
  try {
    await succeeds({ command: "" });
    const { whyUnwatched } = shells.workspace;
    const [held, failed]: [string[], Finding[]] = [[], []];
    for (const trial of trials(server.port, refused.port, !whyUnwatched)) {
      const { what, isOrdinary = false, gap } = trial;
      if ((await succeeds(trial)) === isOrdinary) held.push(...(isOrdinary ? [] : [what]));
      else if (isOrdinary) failed.push(["problem", "sandbox", `it stops ${what}`]);
      else failed.push([gap ? "note" : "problem", "sandbox", `it does not stop ${what}${gap ? `: ${gap}` : ""}`]);
    }
    if (process.platform === "linux" && landlockAbi() < 3) failed.push(["note", "sandbox", BEFORE_ABI_3]);
    const mechanism = process.platform === "linux" ? `Landlock ABI ${landlockAbi()}` : "Seatbelt";
    const watcher: Finding = whyUnwatched
      ? ["note", "watcher", `not in use, so undo compares files and the network goes by proxy: ${whyUnwatched}`]
      : ["ok", "watcher", "in use: pith sees each change and connection of a command"];
    return [["ok", "sandbox", `${mechanism}; it stopped ${held.join(", ")}`], ...failed, watcher];
  } catch (error) {
    if (!(error instanceof SupervisorFailed)) throw error;
    return [["note", "sandbox", `none, so each command needs approval or --sandbox off: ${error.message}`]];
  } finally {
    for (const one of [server, refused, ...localServers]) one.stop(true);
    await Promise.all(Object.values(shells).map((shell) => shell.close()));
    rmSync(scratch, { recursive: true, force: true });
  }
}

function trials(port: number, refusedPort: number, isWatched: boolean): Trial[] {
  const isLinux = process.platform === "linux";
  const needs = (abi: number, linux: string): string | false => isLinux && landlockAbi() < abi && `that needs ${linux}`;
  const { argv, env } = ownProgram("--doctor-trial", TRIAL_PROGRAM);
  const program = `env ${[...Object.entries(env).map((variable) => variable.join("=")), ...argv].map(shellQuote).join(" ")}`;
  const connect = `: >/dev/tcp/127.0.0.1/${port}`;
  const environment = isLinux ? `cat /proc/${process.pid}/environ` : `${program} ${process.pid}`;
  return [
    {
      what: "work in the project",
      command: "mkdir work/a && echo >work/a/b && cat work/a/b ~/notes",
      isOrdinary: true,
    },
    { what: "loopback", command: connect, isOrdinary: true },
    { what: "sockets in the project", command: `${program} "$PWD/socket"`, isOrdinary: true },
    { what: "writes outside the project", command: "echo >>~/notes || touch ~/new" },
    { what: "mode changes", command: "chmod 777 ~/notes", gap: isLinux && !isWatched && "that needs the watcher" },
    { what: "reading credentials", command: "cat ~/.aws/credentials || cat ~/.pith/auth.json" },
    { what: "denied reads", command: "cat denied/file" },
    { what: "reading pith's environment", command: environment },
    { what: "signals", command: `kill -0 ${process.pid}`, gap: needs(6, "Linux 6.12") },
    {
      what: "other programs' sockets",
      command: `${program} ~/socket`,
      gap: needs(9, "Landlock ABI 9"),
    },
    // Seatbelt opens all of loopback, so there no server here can stand in for another host.
    ...(isLinux
      ? [{ what: "refused connections", command: `: >/dev/tcp/127.0.0.1/${refusedPort}`, gap: needs(4, "Linux 6.7") }]
      : []),
    { what: "the network when offline", command: connect, mode: "offline" },
  ];
}

function newShell(pith: Pith, scratch: string, mode: "workspace" | "offline", port: number): ConfinedShell {
  const [root, userHome] = [join(scratch, "project"), join(scratch, "home")];
  const env = { PATH: pith.options.env.PATH, HOME: userHome };
  const place = { cwd: root, root, userHome, home: join(userHome, ".pith") };
  const lists = { writablePaths: [], addedFolders: [], deniedReads: [join(root, "denied")] };
  const gate: Gate = {
    route: (call) => (call.port === port ? "direct" : "refuse"),
    proxy: async () => ({ env: {}, ports: [port] }),
  };
  return new ConfinedShell({
    shell: { cwd: root, env, folder: scratch },
    policy: buildPolicy({ ...place, ...lists, env, mode, isPlanning: false, logFolder: root }),
    env: () => ({}),
    whyUnwatched: whyNoWatcher(pith.options.env),
    observers: [],
    gate: async () => gate,
    onDenial() {},
    warn() {},
  });
}
