import { expect, spyOn, test } from "bun:test";
import { App } from "../../../src/core/app/app.ts";
import { fauxProvider } from "../../../src/index.ts";
import { Client } from "../../../src/modules/tui/client.ts";
import { statsIn } from "../../../src/shared/session-stats.ts";
import { afterTest, scratch, until } from "../../support/scratch.ts";

test("a prompt is answered while the session's totals are still being counted", async () => {
  const { model, provider } = fauxProvider(["answered"]);
  const home = scratch();
  const pith = new App({ cwd: scratch(), home, env: { HOME: home }, mode: "tui", model, provider });
  afterTest(() => pith.close());
  const counted = Promise.withResolvers();
  const stats = Object.getPrototypeOf(statsIn(pith.session));
  const { count } = stats;
  const slowCount = spyOn(stats, "count").mockImplementation(function () {
    return counted.promise.then(() => count.call(this));
  });
  afterTest(() => slowCount.mockRestore());
  const printed = [];
  const output = { width: 80, print: (lines) => printed.push(...lines), redraw() {}, setTitle() {} };
  const client = new Client(pith, () => ({ output }));
  pith.subscribe((event) => client.handle(event));
  await client.start();
  await client.submit("hello");
  await until(() => printed.includes("answered") && !client.activity.busy);
  expect(client.status.totals).toBeUndefined();
  counted.resolve();
  await until(() => client.status.totals?.userMessages === 1);
});
