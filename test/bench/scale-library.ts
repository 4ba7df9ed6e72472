// A program that embeds pith: it sends the prompts of a job, and answers each dialog with its first choice.
// It first prints how much CPU time Bun took to load pith's source, which is no part of any feature.

import { App } from "../../src/index.ts";

const { user, system } = process.cpuUsage();
console.log((user + system) / 1000);

const { session, steps } = JSON.parse(process.argv[2]);
const { env } = process;
const app = new App({ cwd: process.cwd(), home: `${env.HOME}/.pith`, env, mode: "rpc", model: "mock/m", session });
app.subscribe(({ type, id, method, options }) => {
  if (type === "extension_ui_request" && ["select", "confirm"].includes(method))
    void app.send({ type: "extension_ui_response", id, value: options?.[0], confirmed: true });
});
for (const { prompt } of steps) {
  await app.send({ type: "prompt", message: prompt, attach: true });
  await app.send({ type: "wait_for_idle" });
}
await app.close();
