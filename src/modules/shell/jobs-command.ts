// `/jobs`: lists the background jobs, stops one, or keeps one after pith exits.

import type { Ui } from "../../core/app/ui.ts";
import type { Job, Jobs } from "./jobs.ts";

const CHOICES = { stop: "Stop it", keep: "Keep it running after pith exits" };

export async function jobsCommand(ui: Ui, jobs: Jobs, args: string): Promise<void> {
  const all = jobs.list();
  if (args.trim()) {
    const [, verb, id] = args.trim().match(/^(stop|keep)\s+(\d+)$/) ?? [];
    if (!verb) throw new Error("Use /jobs, /jobs stop ID or /jobs keep ID.");
    const job = all.find((one) => String(one.id) === id);
    if (!job) throw new Error(`No job ${id} is running.`);
    return act(ui, job, verb === "stop" ? CHOICES.stop : CHOICES.keep);
  }
  const labels = all.map(labelOf);
  if (all.length === 0 || !ui.available) return ui.notify(labels.join("\n") || "No job is running.");
  const job = all[labels.indexOf((await ui.select("Background jobs", labels)) ?? "")];
  if (!job) return;
  const message = `${job.command}\n\nLog: ${job.logPath}`;
  await act(ui, job, await ui.select(`Job ${job.id}`, Object.values(CHOICES), { message }));
}

async function act(ui: Ui, job: Job, choice: string | undefined): Promise<void> {
  if (choice === CHOICES.stop) await job.stop();
  if (choice !== CHOICES.keep) return;
  job.keep();
  ui.notify(`Job ${job.id} will outlive pith. Its log is ${job.logPath}`);
}

function labelOf({ id, command, kept }: Job): string {
  return `${id}  ${command.replace(/\s+/g, " ").slice(0, 100)}${kept ? "  (kept)" : ""}`;
}
