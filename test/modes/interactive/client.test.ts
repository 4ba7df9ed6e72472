import { expect, test } from "bun:test";
import { App, fauxProvider } from "../../../src/index.ts";
import { Client } from "../../../src/modules/tui/client.ts";
import { afterTest, scratch, until } from "../../support/scratch.ts";

test("a prompt is answered while the session's totals are still being counted", async () => {
  const { model, provider } = fauxProvider(["answered"]);
  const home = scratch();
  const app = new App({
    cwd: scratch(),
    home,
    env: { HOME: home, PITH_LOCAL_SERVERS: "" },
    mode: "tui",
    model,
    provider,
  });
  afterTest(() => app.close());
  const counted = Promise.withResolvers();
  const send = (command) =>
    command.type === "get_session_stats" ? counted.promise.then(() => app.send(command)) : app.send(command);
  const printed = [];
  const host = { width: 80, print: (lines) => printed.push(...lines), redraw() {}, setTitle() {} };
  const client = new Client({ options: app.options, start: () => app.start(), send }, () => host);
  app.subscribe((event) => client.handle(event));
  await client.start();
  await client.submit("hello");
  await until(() => printed.includes("answered") && !client.activity.busy);
  expect(client.status.stats).toBeUndefined();
  counted.resolve();
  await until(() => client.status.stats?.userMessages === 1);
});
