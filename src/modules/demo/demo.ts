// `pith --demo`: a scripted model fixes a bug in a temporary project. The loop, the tools and the files are real.

import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { type AppOptions, fauxProvider, type ModelRequest } from "../../core.ts";

/** Shell scripts, because a shell is the one program that pith can count on. */
const PROJECT = {
  "price.sh": `# Prints a price in cents after a discount in percent.
discounted() {
  price=$1
  percent=$2
  echo $((price * percent / 100))
}
`,
  "test.sh": `. ./price.sh
got=$(discounted 2000 25)
[ "$got" = 1500 ] || { echo "FAIL: 25% off 2000 gave $got, not 1500"; exit 1; }
echo "ok: 25% off 2000 is 1500"
`,
};

const RUN_TEST = { name: "bash", args: { command: "sh test.sh" } };
const EDIT = { oldText: "price * percent / 100", newText: "price * (100 - percent) / 100" };
const FIX = { name: "edit", args: { path: "price.sh", edits: [EDIT] } };

const SCRIPT = [
  { text: "*This is a scripted demo: the replies are fixed, the tools are real.* First, the test.", calls: [RUN_TEST] },
  { text: "Now the function behind it.", calls: [{ name: "read", args: { path: "price.sh" } }] },
  { text: "It returns the discount, not what is left to pay.", calls: [FIX] },
  { calls: [RUN_TEST] },
];

/** Of the given options, only the mode and the sandbox stay. */
export function demoOptions(options: AppOptions): Partial<AppOptions> {
  const root = realpathSync(mkdtempSync(join(tmpdir(), "pith-demo-")));
  process.on("exit", () => rmSync(root, { recursive: true, force: true }));
  const cwd = join(root, "shop");
  mkdirSync(cwd);
  for (const [name, text] of Object.entries(PROJECT)) writeFileSync(join(cwd, name), text);

  const { env, mode, sandbox } = options;
  const steps = [...SCRIPT];
  const { provider, model } = fauxProvider((request) => steps.shift() ?? lastWord(request), {
    model: { id: "scripted-demo", name: "Scripted demo" },
    delayMs: mode === "tui" ? 60 : 0,
  });
  const cleared = Object.fromEntries(Object.keys(options).map((key) => [key, undefined]));
  const own = { cwd, home: join(root, "home"), provider, model, noSession: true, noContextFiles: true };
  return { ...cleared, ...own, env, mode, sandbox, prompt: "Fix the failing test." };
}

function lastWord({ messages }: ModelRequest): string {
  const last = messages.at(-1);
  if (last?.role !== "toolResult") return "The script has ended. For a real model, quit and run `pith` in a project.";
  if (last.isError) return "The scripted demo could not fix it: see the error above.";
  return "Fixed: `discounted` in **price.sh** now returns the price that is left, and the test passes. (Scripted demo.)";
}
