import { expect, test } from "bun:test";
import { join } from "node:path";
import { root } from "../support/pith.ts";
import { scratch } from "../support/scratch.ts";

test("undo and attachments find ~ where the tools do, when a library user's env has no HOME", async () => {
  const [userHome, cwd, home] = [scratch({ "notes.txt": "attached words" }), scratch(), scratch()];
  const program = `
    const { App, fauxProvider } = await import(${JSON.stringify(join(root, "src/index.ts"))});
    const { provider, model, requests } = fauxProvider([{ calls: [{ name: "write", args: { path: "~/new.txt", content: "x" } }] }, "ok"]);
    const app = new App({ ...${JSON.stringify({ cwd, home })}, env: {}, mode: "print", sandbox: "off", provider, model });
    app.subscribe((event) => void (event.type === "files_changed" && console.log(event.files[0].path)));
    await app.send({ type: "prompt", message: "see @~/notes.txt", attach: true });
    await app.send({ type: "wait_for_idle" });
    await app.close();
    console.log(JSON.stringify(requests[0].messages));`;
  const child = Bun.spawn([process.execPath, "--no-install", "-e", program], { cwd, env: { HOME: userHome } });
  expect(await child.stdout.text()).toMatch(/new\.txt\n.*attached words/);
});
