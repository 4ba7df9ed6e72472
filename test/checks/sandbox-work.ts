// Real tools inside the default sandbox, with a fresh home folder: bun test/checks/sandbox-work.ts
// A step whose program is not installed is skipped. Packages come from a server on loopback.

import { dirname, join } from "node:path";
import { bash, callSpace } from "../support/calls.ts";
import { cleanUp, scratch } from "../support/scratch.ts";

const GIT = "git -c user.name=A -c user.email=a@example.com";
const tarball = new Bun.Archive(
  { "package/package.json": '{"name":"dep","version":"1.0.0"}', "package/index.js": "" },
  { compress: "gzip" },
);
const packages = Bun.serve({ hostname: "127.0.0.1", port: 0, fetch: async () => new Response(await tarball.bytes()) });
const crate = scratch({ "Cargo.toml": '[package]\nname = "dep"\nversion = "1.0.0"\n', "src/lib.rs": "" });
Bun.spawnSync(["sh", "-c", `git init -q && git add . && ${GIT} commit -qm first`], { cwd: crate });

const files = {
  "package.json": { scripts: { test: "node -r dep -e 0" }, dependencies: { dep: `${packages.url}dep.tgz` } },
  "Cargo.toml": `[package]\nname = "app"\nversion = "1.0.0"\n[dependencies]\ndep = { git = "file://${crate}" }\n`,
  "src/main.rs": "fn main() {}",
  "hello.c": "int main(void) { return 0; }",
  "server.js":
    'const s = require("http").createServer((_, r) => r.end()).listen(0, "127.0.0.1", () => require("fs").writeFileSync("port", "" + s.address().port))',
};

const STEPS = [
  ["git", bash(`git init -q && git add . && ${GIT} commit -qm first && git gc -q`)],
  ["npm", bash("npm install --no-audit --no-fund --no-update-notifier && npm test --no-update-notifier")],
  ["python3", bash("python3 -m venv .venv && .venv/bin/pip --version")],
  ["python3", bash("python3 -c 'import multiprocessing as m, pty; pty.openpty(); m.Pool(2).map(abs, [1])'")],
  ["cargo", bash("cargo build && target/debug/app")],
  ["make", bash("make hello && ./hello")],
  ["node", bash("node server.js", { background: true })],
  [
    "node",
    bash(
      `until [ -s port ]; do sleep 0.05; done; node -e 'fetch("http://127.0.0.1:" + process.argv[1])' "$(cat port)"`,
    ),
  ],
].filter(([program]) => Bun.which(program));

/** Version managers find their programs through the real home folder, which the steps do not get. */
function realFolder(argv, toFolder) {
  return Bun.which(argv[0]) ? [toFolder(String(Bun.spawnSync(argv).stdout).trim())] : [];
}
const PATH = [
  ...realFolder(["rustc", "--print", "sysroot"], (path) => join(path, "bin")),
  ...realFolder(["python3", "-c", "import sys; print(sys.executable)"], dirname),
  process.env.PATH,
].join(":");

const { results, code, stderr } = await callSpace({ files, env: { PATH } }).headless(STEPS.map(([, step]) => step));
const isTrouble = (result) => /Ended with|Not run|Stopped after|sandbox|warning: .*(lock|cache)/i.test(result);
for (const [index, result] of results.entries()) {
  console.log(isTrouble(result) ? "FAILED" : "ok    ", STEPS[index][1].calls[0].args.command);
  if (isTrouble(result)) console.log(result);
}
console.log(stderr);
await cleanUp();
process.exit(code || results.length < STEPS.length || results.some(isTrouble) ? 1 : 0);
