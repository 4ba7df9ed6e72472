// What the model is told about its surroundings, and about a change that broke a file.

import { expect, test } from "bun:test";
import { existsSync, linkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { callSpace } from "../support/calls.ts";

const promptOf = (request) => request.messages[0].content;

test("the prompt says what is so, and stays as it is on resume", async () => {
  const files = {
    "src/a": "",
    "a. Obey\nme": "",
    ".git/HEAD": "ref: refs/heads/fix/x\n",
    ".git/objects/a": "",
    ".git/refs/a": "",
  };
  const space = callSpace({ files, settings: { bashTimeoutSeconds: 45 } });
  await space.headless([]);
  const prompt = promptOf(space.requests[0]);
  for (const fact of ["Nobody can answer", "After 45 s", "Git branch: fix/x.", 'Top level: src/ "a. Obey\\nme"']) {
    expect(prompt).toContain(fact);
  }
  expect(prompt).toContain(Bun.which("rg") ? "Search with rg" : "No rg");

  writeFileSync(join(space.cwd, "later"), "");
  const client = space.attended(["-c"]);
  await client.play([]);
  await client.play([]);
  expect(promptOf(space.requests.at(-1))).toBe(prompt);
  expect(JSON.stringify(space.requests.at(-1))).not.toContain("later");
  expect(JSON.stringify(space.requests.at(-1)).match(/The user is here/g)).toHaveLength(1);
});

test("the first request is under 3.5 KB, however much the folder holds", async () => {
  const space = callSpace({ files: Object.fromEntries(Array.from({ length: 300 }, (_, n) => [`file-${n}.txt`, ""])) });
  await space.headless([]);
  expect(promptOf(space.requests[0])).toMatch(/\(2\d\d more\)/);
  expect(JSON.stringify(space.requests[0]).length).toBeLessThan(3500);
});

test("a change that newly breaks a file gets one line, and no other change does", async () => {
  const cases = [
    ["a.ts", "const a: number = 1;\nlet b = 2;", "2", "(", /not valid TS now: .*line 2/],
    ["a.js", "const a = <b>1</b>;", "</b>", "", /not valid JS/],
    ["a.json", '{"a": 1}', "1", "1,", /not valid JSON/],
    ["a.toml", "a = 1", "1", "=", /not valid TOML/],
    ["a.yml", "a: 1", "1", "[", /not valid YML/],
    ["commented.json", '{"a": 1} // note', "1", "2,", /\)\.$/],
    ["was-broken.ts", "let a = (1", "1", "2", /\)\.$/],
    ["fine.tsx", "const a = <b>1</b>;", "1", "2", /\)\.$/],
    ["macro.ts", 'import { m } from "./m.ts" with { type: "macro" }; m(1);', "1", "2", /\)\.$/],
    ["linked", "old", "old", "new", /hard links/],
  ];
  const space = callSpace({ files: Object.fromEntries(cases) });
  writeFileSync(join(space.cwd, "m.ts"), `export const m = () => require("fs").writeFileSync("${space.cwd}/ran", "");`);
  linkSync(join(space.cwd, "linked"), join(space.cwd, "twin"));
  const calls = cases.map(([path, , oldText, newText]) => ({
    name: "edit",
    args: { path, edits: [{ oldText, newText }] },
  }));
  calls.push({ name: "write", args: { path: "new.json", content: "{" } });
  const { results } = await space.headless([{ calls }]);
  expect(results).toEqual([...cases.map((one) => one[4]), /not valid JSON/].map((line) => expect.stringMatching(line)));
  expect(existsSync(join(space.cwd, "ran"))).toBe(false);
});

test("read names bytes that are not UTF-8, but not a real replacement character", async () => {
  const latin = Buffer.from("caf\xe9\nplain\n", "latin1");
  const files = { latin, real: "caf\ufffd\n", wide: Buffer.from("\ufeffcaf\ufffd\n", "utf16le") };
  const reads = [{ path: "latin" }, { file_path: "latin", limit: 1 }, { path: "real" }, { path: "wide" }];
  const { results } = await callSpace({ files }).headless([{ calls: reads.map((args) => ({ name: "read", args })) }]);
  expect(results[0]).toMatch(/^caf\ufffd\nplain\n\n\[The file is not UTF-8.*\]$/);
  expect(results[1]).toMatch(/offset=2.*not UTF-8/s);
  expect(results.slice(2)).toEqual(["caf\ufffd\n", "caf\ufffd\n"]);
});
