// What the shell can do beyond one command at a time: background jobs, logs of long output, and the user's own commands.

import { tmpdir } from "node:os";
import { notice, type Operations, type Pith } from "../../core.ts";
import type { SupervisedShell } from "../../shared/shell/supervised-shell.ts";
import { bashWithJobs } from "./bash.ts";
import { Jobs } from "./jobs.ts";

export default function shell(pith: Pith): void {
  let isClosing = false;
  let supervisor: Promise<SupervisedShell> | undefined;
  const jobs = new Jobs((sentence) => void (isClosing || pith.tell(notice("job", pith.mask(sentence)))));
  const commands = (): Promise<typeof import("./commands.ts")> => import("./commands.ts");

  pith.registerTool(bashWithJobs(pith.tools.context, jobs), "early");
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
    description: "List background jobs, stop one, or keep one after exit",
    handler: async (args) => (await commands()).jobsCommand(pith.ui, jobs, args),
  });
  pith.on("user_command", async (event) => ({ message: await (await commands()).runUserCommand(pith, jobs, event) }));
  pith.registerRpc("shell", async () => (await commands()).shellCommands(pith, jobs));

  async function close(): Promise<void> {
    isClosing = true;
    for (const { id, command, kept } of jobs.list()) {
      if (!kept) pith.ui.warn(`Job ${id} had not ended, and stops with pith: ${pith.mask(command)}`);
    }
    await (await supervisor)?.close();
  }
  pith.on("close", close, "early");
}
