// What the shell can do beyond one command at a time: jobs, logs of long output, and the user's own commands.

import { tmpdir } from "node:os";
import type { Operations, Pith } from "../../core.ts";
import type { SupervisedShell } from "../../shared/shell/supervised-shell.ts";
import { type BashTool, bashWithJobs } from "./bash.ts";
import type { Jobs } from "./jobs.ts";

// A command that needs a terminal gets it from a second run of this executable, which never returns from here.
if (process.argv[2] === "--terminal-relay") await import("../../shared/shell/relay-entry.ts");

export default function shell(pith: Pith): void {
  const { context } = pith.tools;
  let supervisor: Promise<SupervisedShell> | undefined;
  let jobs: Jobs | undefined;
  const commands = (): Promise<typeof import("./commands.ts")> => import("./commands.ts");
  async function loadJobs(): Promise<Jobs> {
    const { Jobs } = await import("./jobs.ts");
    jobs ??= new Jobs(pith);
    return jobs;
  }

  const execute: BashTool["execute"] = async (_id, args, signal, onUpdate) =>
    (await import("./calls.ts")).runCall({ context, jobs: await loadJobs(), args, signal }, onUpdate);
  pith.registerTool(
    bashWithJobs(() => jobs, execute),
    "early",
  );
  pith.registerSection("jobs", () => {
    const isOffered = pith.tools.active().some((tool) => tool.parameters.properties?.job);
    return isOffered
      ? `After ${context.timeoutSeconds()} s a command goes on as a job, but a timeout that you give kills it.`
      : "";
  });
  // The sandbox has a supervisor of its own, so this supervisor starts only in a build without the sandbox.
  const withSupervisor = (inner: Operations): Operations => ({
    ...inner,
    async spawn(request) {
      const options = { ...pith.tools.shellOptions(), folder: tmpdir() };
      supervisor ??= import("../../shared/shell/supervised-shell.ts").then((file) => new file.SupervisedShell(options));
      return (await supervisor).spawn(request);
    },
  });
  pith.registerOperations("supervisor", withSupervisor, "early");

  pith.registerCommand("jobs", {
    description: "Show a job's log, stop it, or keep it after exit",
    handler: async (args) => (await commands()).jobsCommand(pith, await loadJobs(), args),
  });
  pith.on("user_command", async (event) => ({
    message: await (await commands()).runUserCommand(pith, await loadJobs(), event),
  }));
  pith.registerRpc("shell", async () => (await commands()).shellCommands(pith, await loadJobs()));

  async function close(): Promise<void> {
    jobs?.close();
    await (await supervisor)?.close();
  }
  pith.on("close", close, "early");
}
