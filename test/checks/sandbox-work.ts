// Real tools in the default sandbox, compared with the same work unconfined: bun test/checks/sandbox-work.ts [STEP]...
//
// Each step runs unconfined, then in the sandbox with an empty home, then again with the home that the first run used.
// It passes if it succeeds each time, the model hears nothing of the sandbox, and the project ends with the same files.
// Run it as a normal user and as root, and with PITH_WATCH=off. A step whose program is missing is skipped.
// Packages come from a server on loopback. For Maven, MAVEN_MIRROR names a local repository that has run `mvn install`.
// For husky, HUSKY_TARBALL names the result of `npm pack husky`.

import { homedir } from "node:os";
import { dirname, join } from "node:path";
import { bash, callSpace } from "../support/calls.ts";
import { root } from "../support/pith.ts";
import { cleanUp, scratch } from "../support/scratch.ts";

const { MAVEN_MIRROR, HUSKY_TARBALL, PITH_WATCH } = process.env;
const GIT = "git -c user.name=A -c user.email=a@example.com";
const run = (argv, cwd) => Bun.spawnSync(argv, { cwd }).stdout;
const zip = (files) => {
  const folder = scratch(files);
  const code = "import sys, zipfile\nwith zipfile.ZipFile('a.zip', 'w') as z:\n  for n in sys.argv[1:]: z.write(n)";
  run(["python3", "-c", code, ...Object.keys(files)], folder);
  return run(["cat", "a.zip"], folder);
};

const npmPackage = { "package/package.json": '{"name":"dep","version":"1.0.0"}', "package/index.js": "" };
const WHEEL = "dep-1.0-py3-none-any.whl";
const served = {
  "/dep.tgz": await new Bun.Archive(npmPackage, { compress: "gzip" }).bytes(),
  "/husky.tgz": HUSKY_TARBALL && Bun.file(HUSKY_TARBALL),
  "/simple/dep/": new Blob([`<a href="/${WHEEL}">${WHEEL}</a>`], { type: "text/html" }),
  [`/${WHEEL}`]: zip({
    "dep.py": "def main(): pass",
    "dep-1.0.dist-info/METADATA": "Metadata-Version: 2.1\nName: dep\nVersion: 1.0\n",
    "dep-1.0.dist-info/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
    "dep-1.0.dist-info/entry_points.txt": "[console_scripts]\ndep = dep:main\n",
    "dep-1.0.dist-info/RECORD": "",
  }),
  "/example.test/dep/@v/v1.0.0.info": '{"Version":"v1.0.0"}',
  "/example.test/dep/@v/v1.0.0.mod": "module example.test/dep\n",
  "/example.test/dep/@v/v1.0.0.zip": zip({ "example.test/dep@v1.0.0/dep.go": "package dep\n" }),
  "/page": new Blob(["<script>document.write(6 * 7)</script>"], { type: "text/html" }),
};
const server = Bun.serve({
  hostname: "127.0.0.1",
  port: 0,
  async fetch({ url }) {
    const { pathname } = new URL(url);
    const file = Bun.file(join(MAVEN_MIRROR ?? "/missing", pathname));
    const body = served[pathname] ?? ((await file.exists()) && file);
    return body ? new Response(body) : new Response("", { status: 404 });
  },
});
const ORIGIN = server.url.origin;

const node = { "package.json": { scripts: { test: "node -r dep -e 0" }, dependencies: { dep: `${ORIGIN}/dep.tgz` } } };
const java = { "src/main/java/A.java": "class A {}" };
const numbered = (make) => Object.fromEntries([1, 2, 3, 4, 5, 6, 7, 8].map(make));
const chromium = `chromium --headless --disable-gpu --disable-background-networking --disable-component-update`;

/** By name: the programs that it needs, the command, and the project's files. */
const STEPS = {
  git: [
    "git",
    `git init -qb main; for n in 1 2 3; do echo $n >$n; git add .; ${GIT} commit -qm $n; done
     git checkout -qb side HEAD~2; echo x >x; git add .; ${GIT} commit -qm x; ${GIT} rebase -i main; git gc -q
     git init -q --bare $TMPDIR/$$; git remote add origin $TMPDIR/$$; git push -qu origin side; git fsck`,
  ],
  husky: [
    HUSKY_TARBALL ? "npm git" : "missing",
    `git init -q; npm install ${ORIGIN}/husky.tgz; npx husky init; npm run prepare; git add package.json; ${GIT} commit -m a`,
    node,
  ],
  npm: ["npm", "npm install; npm test", node],
  pnpm: ["pnpm", "pnpm install; pnpm test; pnpm store path | grep $HOME", node],
  yarn: ["yarn", "yarn install; yarn test", node],
  pip: ["python3", "python3 -m venv .venv; .venv/bin/pip install dep; .venv/bin/dep"],
  uv: ["uv", "uv init -q --name app; uv add dep; uv run dep"],
  uvx: ["uvx", "uvx dep"],
  workers: [
    "node python3",
    "node --test; python3 -c 'import multiprocessing as m, pty; pty.openpty(); m.Pool(2).map(abs, [1])'",
    numbered((n) => [
      `${n}.test.js`,
      `new (require("worker_threads").Worker)('require("fs").writeFileSync("${n}", "")', { eval: true })`,
    ]),
  ],
  cargo: [
    "cargo git",
    `cargo new -q --lib $TMPDIR/dep$$ --name dep; (cd $TMPDIR/dep$$; git add .; ${GIT} commit -qm a)
     cargo init -q --name app; cargo add dep --git file://$TMPDIR/dep$$; cargo run`,
  ],
  go: [
    "go",
    "go mod init app; go get example.test/dep@v1.0.0; go build -o app .; ./app; go clean -modcache",
    { "main.go": 'package main\nimport _ "example.test/dep"\nfunc main() {}\n' },
  ],
  maven: [
    MAVEN_MIRROR ? "mvn" : "missing",
    "mvn -B -s settings.xml install -Dmaven.compiler.source=8 -Dmaven.compiler.target=8",
    {
      ...java,
      "pom.xml":
        "<project><modelVersion>4.0.0</modelVersion><groupId>a</groupId><artifactId>a</artifactId><version>1</version></project>",
      "settings.xml": `<settings><mirrors><mirror><id>m</id><mirrorOf>*</mirrorOf><url>${ORIGIN}</url></mirror></mirrors></settings>`,
    },
  ],
  gradle: [
    "gradle",
    "gradle build; gradle --stop",
    { ...java, "build.gradle": "plugins { id 'java' }", "settings.gradle": "rootProject.name = 'a'" },
  ],
  make: ["make cc", "make -j8 1 2 3 4 5 6 7 8; ./8", numbered((n) => [`${n}.c`, "int main(void) { return 0; }"])],
  sqlite: [
    "sqlite3",
    `sqlite3 db 'pragma journal_mode=wal; create table t(a)'
     for n in 1 2 3 4; do sqlite3 -cmd '.timeout 9000' db "insert into t values ($n)" & done; wait
     [ "$(sqlite3 db 'vacuum; select sum(a) from t')" = 10 ]`,
  ],
  postgres: [
    process.getuid() ? "initdb pg_ctl psql" : "missing",
    `data=$TMPDIR/db$$; initdb $data; pg_ctl -D $data -o "-k $data -p 54329" -l $data/log start
     psql -h $data -p 54329 postgres -c 'select 1'; psql -h 127.0.0.1 -p 54329 postgres -c 'select 1'; pg_ctl -D $data stop`,
  ],
  server: [
    "node",
    `node -e 'const s = http.createServer((_, r) => r.end()).listen(0, "127.0.0.1", () => fs.writeFileSync("port", "" + s.address().port))' &
     until [ -s port ]; do sleep 0.05; done; node -e "fetch('http://127.0.0.1:$(cat port)')"; kill $!; wait $! || true`,
  ],
  chromium: [
    "chromium",
    `${chromium} ${process.getuid() ? "" : "--no-sandbox"} --screenshot --dump-dom ${ORIGIN}/page | grep 42`,
  ],
  pith: ["bun", `cd ${root}; bun test ./test/session ./test/agent ./test/tools/edit.test.ts`],
};

/** Version managers find their programs through the real home folder, which the steps do not get. */
const python = Bun.which("python3") && String(run(["python3", "-c", "import sys; print(sys.executable)"])).trim();
const env = {
  PATH: python ? `${process.env.PATH.replace(/[^:]*\/shims:/, `${dirname(python)}:`)}` : process.env.PATH,
  RUSTUP_HOME: process.env.RUSTUP_HOME ?? join(homedir(), ".rustup"),
  PITH_WATCH,
  PIP_INDEX_URL: `${ORIGIN}/simple`,
  UV_DEFAULT_INDEX: `${ORIGIN}/simple`,
  GOPROXY: ORIGIN,
  GOSUMDB: "off",
  npm_config_registry: ORIGIN,
  YARN_REGISTRY: ORIGIN,
  npm_config_audit: "false",
};

/** Names that differ from run to run are left out. */
const LIST = "find . -printf '%y %m %p\\n' | grep -Ev '/(.git/objects|target/debug|.gradle)/' | sort | cksum";
async function attempt(space, command, args, options) {
  // Java takes its home from the user's account, not from HOME.
  const script = `export JAVA_TOOL_OPTIONS=-Duser.home=$HOME; (set -e; ${command}) >$TMPDIR/log 2>&1; code=$?
    [ $code = 0 ] || tail -n 30 $TMPDIR/log; ${LIST}; exit $code`;
  return (await space.headless([bash(script, { timeout: 600 })], args, options)).results[0].replace(
    /\n\[(A command changed|Still running).*/,
    "",
  );
}

let hasFailed = false;
for (const [name, [programs, command, files = {}]] of Object.entries(STEPS)) {
  if (process.argv.length > 2 && !process.argv.includes(name)) continue;
  if (!programs.split(" ").every((program) => Bun.which(program))) {
    console.log(`skipped ${name}`);
    continue;
  }
  const used = callSpace({ files, env });
  const unconfined = await attempt(used, command, ["--sandbox", "off"]);
  const inEmptyHome = await attempt(callSpace({ files, env }), command, []);
  const inUsedHome = await attempt(used, command, [], { cwd: scratch(files) });
  const results = { unconfined, inEmptyHome, inUsedHome };
  const isSame = Object.values(results).every((result) => /^\d+ \d+$/.test(result) && result === unconfined);
  console.log(isSame ? "ok     " : "FAILED ", name, isSame ? "" : results);
  hasFailed ||= !isSame;
}
await cleanUp();
process.exit(hasFailed ? 1 : 0);
