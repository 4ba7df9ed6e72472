import { expect, test } from "bun:test";
import { App, fauxProvider } from "../../src/index.ts";
import { scratch } from "../support/scratch.ts";

test("an App that is closed takes no prompt", async () => {
  const { provider, model, requests } = fauxProvider(["Too late."]);
  const app = new App({ cwd: scratch(), home: scratch(), env: {}, mode: "print", sandbox: "off", provider, model });
  await app.start();
  await app.close();
  await expect(app.send({ type: "prompt", message: "go" })).rejects.toThrow("is closed");
  expect(requests).toEqual([]);
});
