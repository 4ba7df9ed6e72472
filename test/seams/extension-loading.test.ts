// Any extension may be a guard, and nobody watches a script. So a script starts with all of them, or not at all.

import { describe, expect, test } from "bun:test";
import { bash, callSpace } from "../support/calls.ts";
import { toolNamesOf } from "../support/requests.ts";

const BAD_IMPORT = 'import "./missing.ts"; export default () => {};';
const NEVER = "await new Promise(() => {});";

describe.each([[["-p"]], [["--mode", "json"]]])("with %j", (mode) => {
  async function expectNoStart(options, args = []) {
    const space = callSpace(options);
    const { code, stderr } = await space.run([...mode, ...args, "go"]);
    expect([code, space.requests.length]).toEqual([1, 0]);
    expect(stderr).toContain("guard.ts");
  }

  test.each([
    ["imports what is missing", BAD_IMPORT],
    ["does not parse", "const = 1;"],
    ["throws as it is imported", 'throw new Error("no luck");'],
    ["throws as it registers", 'export default async () => { await null; throw new Error("no luck"); };'],
    ["has no default export", "export {};"],
  ])("an extension that %s stops pith before any request", (_what, source) =>
    expectNoStart({ config: { "extensions/good.ts": "export default () => {};", "extensions/guard.ts": source } }),
  );

  test.each([
    ["its import", `${NEVER} export default () => {};`],
    ["its function", `export default async () => { ${NEVER} };`],
    ["its function, with a timer running", `export default async () => { setInterval(() => {}, 1000); ${NEVER} };`],
  ])("an extension that is stuck in %s stops pith after extensionTimeoutSeconds", (_where, source) =>
    expectNoStart({ settings: { extensionTimeoutSeconds: 0.2 }, config: { "extensions/guard.ts": source } }),
  );

  test("a broken extension of -e stops pith too", () =>
    expectNoStart({ files: { "guard.ts": BAD_IMPORT } }, ["-e", "guard.ts"]));

  test("a trusted project's broken extension stops pith too", () =>
    expectNoStart({ files: { ".pith/extensions/guard.ts": BAD_IMPORT } }, ["--approve"]));

  test("a broken extension that is not to be loaded stops nothing", async () => {
    const untrusted = callSpace({ files: { ".pith/extensions/guard.ts": BAD_IMPORT } });
    expect((await untrusted.run([...mode, "go"])).code).toBe(0);
    const turnedOff = callSpace({ config: { "extensions/guard.ts": BAD_IMPORT } });
    expect((await turnedOff.run([...mode, "--no-extensions", "go"])).code).toBe(0);
  });

  test("an extension that takes some seconds is waited for, and is there from the first request", async () => {
    const source = `export default async (pi) => {
      await Bun.sleep(3500);
      pi.registerTool({ name: "slow", description: "", parameters: { type: "object" }, execute() {} });
      pi.on("tool_call", () => ({ block: true, reason: "guarded" }));
    };`;
    const space = callSpace({ settings: { extensionTimeoutSeconds: 50 }, config: { "extensions/guard.ts": source } });
    space.queue(bash("echo ran"));
    const { code } = await space.run([...mode, "go"]);
    expect(toolNamesOf(space.requests[0])).toContain("slow");
    expect([code, space.requests[1].messages.at(-1).content]).toEqual([0, expect.stringContaining("guarded")]);
  });
});
