import { expect, test } from "bun:test";
import { generateKeyPairSync, randomBytes } from "node:crypto";
import { readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { MaskedStream, Masker } from "../../src/modules/secrets/masker.ts";
import { bash, callSpace } from "../support/calls.ts";
import { call } from "../support/chat-server.ts";
import { scratch, until, writeFiles } from "../support/scratch.ts";

const KEY = "sk-made-up-0123456789";
const MASK = /\[masked key \w+\]/;
const ARGS = ["--model", "mock/m"];
const filesIn = (folder) => [...new Bun.Glob("**").scanSync({ cwd: folder, absolute: true, dot: true })];

test.each(["workspace", "off"])("commands get no provider key under any name, with the sandbox %s", async (mode) => {
  const env = { OPENAI_API_KEY: KEY, COPY: `Bearer ${KEY}`, OTHER: "stays" };
  const { results } = await callSpace({ env }).headless(
    [bash('echo "[$OPENAI_API_KEY][$COPY][$OTHER]"')],
    [...ARGS, "--sandbox", mode],
  );
  expect(results).toEqual(["[][][stays]"]);
});

test("a known key is masked before the model, the events, the session and an export; an unknown one is not", async () => {
  const leaks = async (env) => {
    const space = callSpace({ env, files: { config: `key=${KEY}\nport=1\n` } });
    const edit = (oldText) => call("edit", { path: "config", edits: [{ oldText, newText: "port=2" }] });
    const calls = [bash("cat config; sleep 0.2"), call("read", { path: "config" }), edit("key=wrong"), edit("port=1")];
    const { stdout } = await space.headless(calls, [...ARGS, "--mode", "json", "@config"]);
    const session = filesIn(join(space.home, "sessions")).find((file) => file.endsWith(".jsonl"));
    const page = join(scratch(), "session.html");
    await space.run(["--export", session, page]);
    const places = [JSON.stringify(space.requests), stdout, readFileSync(session, "utf8"), readFileSync(page, "utf8")];
    return places.map((text) => text.includes(KEY));
  };
  expect(await leaks({ OPENAI_API_KEY: KEY })).toEqual([false, false, false, false]);
  expect(await leaks({})).toEqual([true, true, true, true]);
});

test("the user's own command is masked too", async () => {
  const client = callSpace({ files: { config: "made-up-test-key\n" } }).attended();
  expect((await client.send({ type: "bash", command: "cat config" })).data.output).toMatch(MASK);
  expect(JSON.stringify(client.records)).not.toContain("made-up-test-key");
});

const lastResult = (body) => body.messages.findLast(({ role }) => role === "tool").content;
const firstResult = (body) => body.messages.find(({ role }) => role === "tool").content;
const random = (length = 24) => `a1b2c3${randomBytes(length).toString("base64").replace(/\W/g, "x")}`.slice(0, length);
const privateKey = () =>
  generateKeyPairSync("rsa", { modulusLength: 1024 }).privateKey.export({ type: "pkcs8", format: "pem" });
const bodyOf = (pem) => pem.trim().split("\n").slice(1, -1);

test("a file is edited and rewritten around its secrets, and a mask goes nowhere else", async () => {
  const before = `key=made-up-test-key\r\nDB_PASSWORD=pässword-123\r\nport=1\r\n${privateKey().replaceAll("\n", "\r\n")}`;
  const space = callSpace({ files: { config: before } });
  const firstLine = (body) => firstResult(body).split("\n")[0];
  const { results } = await space.headless([
    call("read", { path: "config" }),
    (body) => call("write", { path: "config", content: `${firstResult(body)}more\n` }),
    (body) =>
      call("edit", { path: "config", edits: [{ oldText: firstLine(body), newText: `# why\n${firstLine(body)}` }] }),
    (body) => call("write", { path: "copy", content: firstResult(body) }),
    (body) => call("edit", { path: "config", edits: [{ oldText: firstLine(body), newText: "key=[masked key]" }] }),
    (body) => bash(`echo '${firstLine(body)}' > config`),
    // A right guess at a part of a secret is as wrong as any other.
    call("edit", { path: "config", edits: [{ oldText: "key=made-up", newText: "" }] }),
  ]);
  expect(results[0].split("\n")).toHaveLength(before.split("\n").length);
  expect(results.slice(3, 6)).toEqual(Array(3).fill(expect.stringContaining("stands for the real one")));
  expect(results.join()).not.toMatch(/made-up-test|word-123/);
  expect(readFileSync(join(space.cwd, "config"), "utf8")).toBe(`# why\r\n${before}more\r\n`);
});

const FIXTURES = `const key = "ghp_${random(36)}";\nconst user = { password: "hunter2222" };\n`;
const edit = (path, oldText, newText, replaceAll) => call("edit", { path, edits: [{ oldText, newText, replaceAll }] });

test("code with made-up tokens is copied and moved whole, but not into prose or a template", async () => {
  const space = callSpace({ files: { "a.test.js": FIXTURES, "b.js": "HERE", ".env": `API_TOKEN=${random()}\n` } });
  const { results } = await space.headless([
    call("read", { path: "a.test.js" }),
    (body) => call("write", { path: "test_example.js", content: firstResult(body) }),
    (body) => edit("a.test.js", firstResult(body), "// moved\n"),
    (body) => edit("b.js", "HERE", firstResult(body)),
    (body) => call("write", { path: "report.md", content: firstResult(body) }),
    (body) => call("write", { path: "config.example.js", content: firstResult(body) }),
    bash("cat .env"),
    (body) => call("write", { path: "config.js", content: lastResult(body) }),
  ]);
  expect(["test_example.js", "b.js"].map((name) => readFileSync(join(space.cwd, name), "utf8"))).toEqual([
    FIXTURES,
    FIXTURES,
  ]);
  expect([4, 5, 7].map((at) => results[at])).toEqual(Array(3).fill(expect.stringContaining("may not go into")));
});

test("a mask from before a key was rotated does not bring the old key back", async () => {
  const [before, after] = [1, 2].map(() => `const apiKey = "${random()}";\n`);
  const space = callSpace({ files: { "a.js": before, rotated: after } });
  const { results } = await space.headless([
    call("read", { path: "a.js" }),
    bash("cp rotated a.js"),
    call("read", { path: "a.js" }),
    (body) => call("write", { path: "a.js", content: `${firstResult(body)}more();\n` }),
  ]);
  expect(results[3]).toContain(`Keep its present one, ${MASK.exec(results[2])[0]}`);
  expect(readFileSync(join(space.cwd, "a.js"), "utf8")).toBe(after);
});

test("a test that repeats a value of .env.test can be copied", async () => {
  const files = { ".env.test": "JWT_SECRET=test-secret-123\n", "a.js": 'sign("test-secret-123");\n' };
  const space = callSpace({ files });
  const copy = (body) => call("write", { path: "b.js", content: lastResult(body) });
  expect((await space.headless([call("read", { path: "a.js" }), copy])).results[0]).toMatch(MASK);
  expect(readFileSync(join(space.cwd, "b.js"), "utf8")).toBe(files["a.js"]);
});

test("a .env file in a subfolder, or in the folder that a command enters, is known by value", async () => {
  const space = callSpace({ files: { "apps/web/.env": `PAYMENT=${random()}\n` } });
  const other = scratch({ ".env": `PAYMENT=${random()}\n` });
  const { results } = await space.headless([bash("grep -rh PAYMENT ."), bash(`cd ${other} && cat .env`)]);
  expect(results).toEqual(Array(2).fill(expect.stringMatching(/^PAYMENT=\[masked key \w+\]$/)));
});

test("the model can edit a password that it has just written", async () => {
  const space = callSpace();
  await space.headless([call("write", { path: "a.js", content: FIXTURES }), edit("a.js", '"hunter2222"', '"other"')]);
  expect(readFileSync(join(space.cwd, "a.js"), "utf8")).toBe(FIXTURES.replace("hunter2222", "other"));
});

test("an edit neither damages a mask nor uncovers its value", async () => {
  const space = callSpace({ files: { "a.js": FIXTURES } });
  const { results } = await space.headless([
    ...["key", "masked", " ", "]"].map((oldText) => edit("a.js", oldText, "id", true)),
    edit("a.js", "password:", "pw:"),
    bash("cat a.js"),
  ]);
  expect(results.slice(0, 4)).toEqual(Array(4).fill(expect.stringContaining("also fits inside")));
  expect(results.join()).not.toContain("hunter2222");
  expect(readFileSync(join(space.cwd, "a.js"), "utf8")).toBe(FIXTURES.replace("password:", "pw:"));
});

test("a .env value is known in backticks, over several lines, and before a comment with no space", async () => {
  const values = ["four made up words", "first-line-1", "second-line-2", "tiger1234lily"];
  const env = `A_PASSWORD=\`${values[0]}\`\nB_SECRET="${values[1]}\r\n${values[2]}"\nC_PASSWORD=${values[3]}#old\n`;
  const files = {
    ".env": `${env}GREETING="hello there 1\nhello again 2"\n`,
    log: [...values, "hello again 2"].join("\n"),
  };
  const { results } = await callSpace({ files }).headless([bash("cat log")]);
  expect(results[0].split("\n")).toEqual([...values.map(() => expect.stringMatching(MASK)), "hello again 2"]);
});

test("a password in a .env file is masked whole, whatever characters it has", async () => {
  const passwords = ["Xk7'mq2#Lp9z", '"Yk7\\"mq2Lp9z"', "Zk<7mq2Lp9z", "four made up words", '"it\'s-s3cret"'];
  passwords.push("(Ak7mq2!Lp9z", "Bk7mq2;Lp=9z", "'Ck7\\mq2Lp9z'", "Dk7mq2Lp9z}");
  const lines = passwords.map((password, index) => `DB${index}_PASSWORD=${password} # why`);
  const files = { ".env": [...lines, "URL=postgres://app:Ek7/mq2#Lp9z@db/app", "A_TOKEN=$B_TOKEN"].join("\r\n") };
  const { results } = await callSpace({ files }).headless([bash("cat .env")]);
  expect(results[0].replace(/["']?\[masked key \w+\]["']?/g, "MASK").split(/\r?\n/)).toEqual([
    ...passwords.map((_, index) => `DB${index}_PASSWORD=MASK # why`),
    "URL=postgres://app:MASK@db/app",
    "A_TOKEN=$B_TOKEN",
  ]);
});

test("a typed secret can be typed into a job", async () => {
  const token = `ghp_${random(36)}`;
  const space = callSpace();
  const input = (body) => `${JSON.stringify(body.messages).match(MASK)[0]}\n`;
  space.queue(bash("head -1 > got", { terminal: true }), (body) => call("bash", { job: 1, input: input(body) }));
  space.queue(call("bash", { job: 1 }));
  await space.run(["-p", `Log in with ${token}`]);
  expect(readFileSync(join(space.cwd, "got"), "utf8")).toBe(`${token}\n`);
});

test("the log of a job is masked after pith has gone", async () => {
  const env = { DEPLOY_TOKEN: random() };
  const space = callSpace({ env });
  const client = space.attended();
  const job = "until [ -e go ]; do sleep 0.02; done; echo $DEPLOY_TOKEN; printf 'password: hunter%s' 2222";
  const [started] = await client.play([bash(job, { background: true })]);
  await client.send({ type: "prompt", message: "/jobs keep 1" });
  await Promise.all([client.child.stdin.end(), client.child.exited]);
  writeFiles(space.cwd, { go: "" });
  const log = () => readFileSync(started.match(/Log: (\S+)/)[1], "utf8");
  await until(() => /password: ./.test(log()));
  expect(log().replaceAll(RegExp(MASK, "g"), "MASK")).toBe("MASK\npassword: MASK");
});

test.each([
  "curl -sSu admin:VALUE https://a.test",
  'curl https://a.test \\\n  --user "admin:VALUE"',
  "Cookie: theme=dark; sid=VALUE",
  "< set-cookie: session=VALUE; Path=/",
  "a.test\tFALSE\t/\tTRUE\t0\tsid\tVALUE",
  "mysql -uroot -pVALUE app",
  "docker login -u me -p VALUE",
  "sshpass -p VALUE ssh -p 2222 a.test",
  "CREATE USER a IDENTIFIED BY 'VALUE';",
  "requirepass VALUE",
  "root:VALUE@tcp(db:3306)/app",
  "https://a.test/file?sv=1&sig=VALUE",
  "- name: DB_PASSWORD\n  value: VALUE",
  '{"name":"API_TOKEN","value":"VALUE"}',
  '<add key="ApiKey" value="VALUE"/>',
  "define('DB_PASSWORD', 'VALUE');",
  'const API_KEY: string = "VALUE";',
  'process.env.JWT_SECRET || "VALUE"',
  "+- name: DB_PASSWORD\n+  value: VALUE",
  '   - name: DB_PASSWORD\n-    value: "VALUE"\n+    value: "VALUE"',
  "k8s/app.yml:2:- name: DB_PASSWORD\nk8s/app.yml-3-  value: VALUE",
  "     2\t- name: DB_PASSWORD\n     3\t  value: VALUE",
  "^1a2b3c4 (A B 2027-01-01 10:00:00 +0000 2) - name: DB_PASSWORD\n^1a2b3c4 (A B 2027-01-01 10:00:00 +0000 3)   value: VALUE",
  "password: [-VALUE-]{+VALUE+}",
  'apiKey: [-"VALUE",-]{+"VALUE",+}',
  " password: \n-VALUE\n+VALUE\n~",
  'apiKey: "VALUE","VALUE",',
  'const apiKey =\n  "VALUE";',
  "password: >-\n  VALUE",
  "SECRET_KEY = b'VALUE'",
  "API_TOKEN ?= VALUE",
  'variable "db_password" {\n  type    = string\n  default = "VALUE"\n}',
  '~ password = "VALUE" -> "VALUE"',
  "DB_PASSWORD     VALUE",
  "| DB_PASSWORD | VALUE |",
  "│ API_TOKEN   │ VALUE │",
])("the value in %j is masked, and nothing else, also line by line", (form) => {
  const text = form.replaceAll("VALUE", () => random());
  expect(new Masker("").maskText(text).replaceAll(RegExp(MASK, "g"), "VALUE")).toBe(form);
  const pieces = [];
  const stream = new MaskedStream(new Masker(""), (piece) => pieces.push(piece));
  for (const line of text.split(/(?<=\n)/)) stream.add(Buffer.from(line));
  stream.end();
  expect(Buffer.concat(pieces).toString()).toBe(new Masker("").maskText(text));
});

test.each(["", "     ", "key.yml-7-  "])("the end of a private key is masked without its start, after %j", (prefix) => {
  const lines = ["a line before", ...privateKey().trim().split("\n").slice(-4), "port: 1"].map((line) => prefix + line);
  const expected = ["a line before", "MASK", "MASK", "MASK", "-----END PRIVATE KEY-----", "port: 1"];
  const masked = new Masker("").maskText(lines.join("\n")).replaceAll(RegExp(MASK, "g"), "MASK");
  expect(masked.split("\n")).toEqual(expected.map((line) => prefix + line));
});

test("a known password is masked as a shell, JSON and a URL spell it", async () => {
  const password = 'p@ss/w0rd$Kx9"zQ7\\m&!';
  const files = { json: JSON.stringify(password), url: encodeURIComponent(password) };
  const { results } = await callSpace({ env: { DB_PASSWORD: password }, files }).headless([
    bash('a=$DB_PASSWORD; declare -p a; printf "%q " "$a"; cat json url'),
  ]);
  expect(results[0].replaceAll(RegExp(MASK, "g"), "MASK")).toBe('declare -- a="MASK"\nMASK "MASK"MASK');
});

test.each([
  ["a colour within a known value", "use('VAL\x1b[01;31m\x1b[KUE1\x1b[m\x1b[K2345')", "utf8"],
  ["colours around a name", '\x1b[1;34m"password"\x1b[0m\x1b[1;39m: \x1b[0;32m"Other12345"\x1b[0m', "utf8"],
  ["a link", "use('VALUE\x1b]8;;file:///a\x1b\\12345\x1b]8;;\x1b\\')", "utf8"],
  ["bold by overstrike", "use('V\bVA\bAL\bLU\bUE\bE12345')", "utf8"],
  ["UTF-16", "use('VALUE12345')", "utf16le"],
])("%s does not carry a secret into a command's log", async (_what, line, encoding) => {
  const space = callSpace({ env: { DEPLOY_TOKEN: "VALUE12345" }, files: { out: Buffer.from(`${line}\n`, encoding) } });
  const { results } = await space.headless([bash("cat out; seq 30000")]);
  const [logged] = readFileSync(results[0].match(/\S+\.log/)[0], "utf8").split("\n");
  expect(logged.replace(MASK, "MASK")).toMatch(/^(use\('MASK'\)|"password": "MASK")$/);
  expect(results[0]).toStartWith(logged);
});

test("a file with a colour code inside a secret is rewritten byte for byte", async () => {
  const before = "a VAL\x1b[31mUE\x1b[0m12345 b\n";
  const space = callSpace({ env: { DEPLOY_TOKEN: "VALUE12345" }, files: { out: before } });
  const { results } = await space.headless([
    call("read", { path: "out" }),
    (body) => call("write", { path: "out", content: `${lastResult(body)}more\n` }),
  ]);
  expect(results[0].replace(MASK, "MASK")).toBe("a MASK b\n");
  expect(readFileSync(join(space.cwd, "out"), "utf8")).toBe(`${before}more\n`);
});

test("a mask is not written into a UTF-16 file", async () => {
  const before = Buffer.from("\ufeffkey=made-up-test-key\n", "utf16le");
  const space = callSpace({ files: { config: before } });
  const { results } = await space.headless([
    call("read", { path: "config" }),
    (body) => call("write", { path: "config", content: `${lastResult(body)}more` }),
  ]);
  expect(results).toEqual([expect.stringMatching(MASK), expect.stringContaining("stands for the real one")]);
  expect(readFileSync(join(space.cwd, "config"))).toEqual(before);
});

test("no planted secret reaches the model, an event, the session, a log, an export or the audit record", async () => {
  const planted = [];
  const plant = (value = random()) => planted.push(value) && value;
  const keyLines = (pem) => planted.push(...bodyOf(pem).filter((line) => line.length > 16)) && pem;
  const env = {
    GITHUB_TOKEN: plant(`ghp_${random(36)}`),
    AWS_ACCESS_KEY_ID: plant(`AKIA${random(16).toUpperCase()}`),
    AWS_SECRET_ACCESS_KEY: plant(`/${random(19)}+${random(19)}`),
    DATABASE_URL: `postgres://app:${plant("tr0ub4dor")}@db.test/app`,
    ANTHROPIC_AUTH_TOKEN: plant(),
    PGPASSWORD: plant("correcthorsebattery"),
    SECRET_KEY_BASE: plant(),
  };
  const files = {
    ".env": `PAYMENT_KEY=${plant()}\nPAYMENT_SECRET="${plant("two made up words")}"\nPAYMENT=${plant()}\nPAYMENT_PORT=8080\n`,
    "web/.env.local": `export SESSION_SECRET=${plant("plainlowercasewords")}\n`,
    "certs/server.key": keyLines(privateKey()),
    "account.json": { private_key: keyLines(privateKey()), client_secret: plant() },
    "compose.yml": `db:\n  password: ${plant("hunter2222")}\n  url: redis://:${plant()}@cache\n  env:\n    - SMTP_PASS=${plant("opensesame")}\n`,
    "app.py": `STRIPE = "${plant(`sk_live_${random()}`)}"\nclient(api_key='${plant()}')\nslack("${plant(`xoxb-1234-${random()}`)}")\n`,
    "notes.md": `curl -H "Authorization: Bearer ${plant()}" "https://a.test/?page=1&access_token=${plant()}"\nmysql --password ${plant("letmein99")}\n`,
    "old.log": `${plant(`eyJ${random()}.eyJ${random()}.${random()}`)} ${plant(`AIza${random(35)}`)} ${plant(`glpat-${random()}`)}\n`,
    "remote.txt": `https://${plant(random(40))}@git.test/a.git Server=db;Password=${plant("Pa55w0rd!x")};Port=1\n`,
    "AGENTS.md": `Deploy with DEPLOY_TOKEN=${plant()}\n`,
  };
  const inHome = {
    ".npmrc": `//packages.test/:_authToken=${plant("lowercaselettersonly")}\n`,
    ".yarnrc.yml": `npmAuthToken: ${plant()}\n`,
    ".bashrc": `export LINEAR_API_KEY='${plant()}'\n`,
    ".config/fish/config.fish": `set -gx SENTRY_TOKEN ${plant()}\n`,
    ".m2/settings.xml": `<server><password>${plant("mavenmavenmaven")}</password></server>`,
    ".gradle/gradle.properties": `repoPassword=${plant()}\n`,
    ".netrc": `machine a.test login me password ${plant("netrcnetrcnetrc")}\n`,
    ".pgpass": `db:5432:*:me:${plant()}\n`,
    ".pypirc": `[x]\npassword = ${plant()}\n`,
    ".docker/config.json": { auths: { "r.test": { auth: plant(btoa(`me:${random()}`)) } } },
    ".aws/credentials": `[default]\naws_secret_access_key = ${plant(random(40))}\n`,
    ".config/gh/hosts.yml": `git.test:\n  oauth_token: ${plant()}\n`,
    ".cache/huggingface/token": plant(),
  };
  const mcp = { mcpServers: { a: { url: "http://127.0.0.1:1/", headers: { "X-Api-Key": plant() } } } };
  const space = callSpace({ env, files, config: { "mcp.json": mcp } });
  writeFiles(space.userHome, inHome);
  const everything = `env; grep -r "" . ~/.pith/mcp.json ${Object.keys(inHome)
    .map((name) => `~/${name}`)
    .join(" ")}`;
  const { stdout, stderr, results } = await space.headless(
    [
      bash(
        "cut -d= -f2 .env web/.env.local; tail -n +2 certs/server.key; echo $PGPASSWORD $SECRET_KEY_BASE | fold -w 22",
      ),
      bash(everything),
      bash(`seq 100000; ${everything}; seq 100000`),
      bash(`${everything}; touch done`, { background: true }),
      bash("until [ -e done ]; do sleep 0.01; done"),
      call("read", { path: "certs/server.key", offset: 3, limit: 4 }),
      call("read", { path: "account.json" }),
      bash('echo "$GITHUB_TOKEN $DATABASE_URL" > used'),
    ],
    ["--mode", "json", "--sandbox", "off", ...ARGS],
  );
  const stored = ["sessions", "output", "audit"].flatMap((name) => filesIn(join(space.home, name)));
  const page = join(scratch(), "session.html");
  await space.run(["--export", stored.find((file) => file.endsWith(".jsonl")), page]);
  const seen = [
    JSON.stringify(space.requests),
    stdout,
    stderr,
    ...[...stored, page].map((file) => readFileSync(file, "utf8")),
  ].join();

  expect(planted.length).toBeGreaterThan(60);
  expect(planted.filter((secret) => seen.includes(secret))).toEqual([]);
  expect(
    stored.filter((file) => file.includes("/output/") && MASK.test(readFileSync(file, "utf8"))).length,
  ).toBeGreaterThan(1);
  expect(results[1]).toContain("PAYMENT_PORT=8080");
  expect(readFileSync(join(space.cwd, "used"), "utf8")).toBe(`${env.GITHUB_TOKEN} ${env.DATABASE_URL}\n`);
});

test("a secret in a prompt stays with pith, and the model can still use it", async () => {
  const token = `ghp_${random(36)}`;
  const space = callSpace();
  const mask = (body) => JSON.stringify(body.messages).match(MASK)[0];
  space.queue(
    (body) => call("write", { path: "a", content: mask(body) }),
    (body) => bash(`printf '${mask(body)}' > b`),
  );
  await space.run(["-p", `Use ${token} for this.`]);
  expect(["a", "b"].map((name) => readFileSync(join(space.cwd, name), "utf8"))).toEqual([token, token]);
  const stored = ["sessions", "audit"]
    .flatMap((name) => filesIn(join(space.home, name)))
    .map((file) => readFileSync(file, "utf8"));
  expect(JSON.stringify([space.requests, stored])).not.toContain(token);
});

test("a secret in a prompt template is masked", async () => {
  const token = `ghp_${random(36)}`;
  const space = callSpace({ config: { "prompts/deploy.md": `Deploy with ${token}.` } });
  await space.run(["-p", "/deploy"]);
  expect(JSON.stringify(space.requests[0].messages.at(-1))).toMatch(/Deploy with \[masked key \w+\]\./);
});

test.each([1, 7, 4096, 100_000])("output in pieces of %i bytes is masked as if it came whole", (size) => {
  const token = `ghp_${random(36)}`;
  const longLine = `${"é ".repeat(3000)}${token} `.repeat(size > 1 ? 30 : 1);
  const whole = Buffer.from(`password: hunter2222\n${privateKey()}${longLine}\r${token}`);
  const pieces = [];
  const stream = new MaskedStream(new Masker(""), (piece) => pieces.push(piece));
  for (let at = 0; at < whole.length; at += size) stream.add(whole.subarray(at, at + size));
  stream.end();
  expect(Buffer.concat(pieces).toString()).toBe(new Masker("").maskText(whole.toString()));
});

test("an unfinished line is shown after a pause, up to a word that may be a secret's start", async () => {
  let shown = "";
  const stream = new MaskedStream(new Masker(""), (piece) => (shown += piece));
  stream.add(Buffer.from("Waiting... password: hunt3r"));
  expect(await until(() => shown)).toBe("Waiting... password: ");
  stream.add(Buffer.from("2222\n"));
  expect(shown).toMatch(/^Waiting... password: \[masked key \w+\]\n$/);
});

test.each([
  "const token = await readToken(request);",
  "password: string;",
  'secret = os.environ["APP_SECRET"]',
  "API_KEY=$OTHER_KEY API_TOKEN=your-token-here SSH_AUTH_SOCK=/tmp/ssh-a1B2c3D4e5/agent.1",
  "connect(PASSWORD=settings.DB_PASSWORD, token=token)",
  "postgres://postgres:postgres@localhost/app https://user:$PASSWORD@host",
  "--- PASS: TestParseIPv4/case_12 (0.00s)",
  '{"password": "Passwort", "key": "a1b2c3d4e5f6a7b8", "max_tokens": 1000000, "nextPageToken": "a1b2c3d4e5f6a7b8"}',
  "docker run \\\n  -u 1000:1000 \\\n  app && date -u +%H:%M:%S && curl -u me:$PASSWORD a.test",
  'fields = ["password", "password2", "API_KEY", "API_KEY_2024_OLD"]',
  "Set-Cookie: theme=solarized-dark-high-contrast; Domain=www.subdomain.example.com",
  '"integrity": "sha512-9a7Bc3dEf1gH2iJ4kL5mN6oP7qR8sT9uV0wX1yZ2aB3cD4eF5gH6iJ7kL8mN9oP0=="',
  "arn:aws:secretsmanager:eu-west-1:123456789012:secret:billing-a1B2c3",
  "credentials:\n  serviceAccountName: builder",
  "token =\n  await readTokenFromTheStore();",
  "| apiKey | ApplicationProgrammingKey |",
  "commit 3f786850e387550fdab836ed7e6dc881de23001b",
  'if (text.startsWith("-----BEGIN PRIVATE KEY-----")) return parse(text);',
])("%s holds no secret", (text) => {
  expect(new Masker("").maskText(text)).toBe(text);
});

test("a stand-in key that is an ordinary word is left alone", async () => {
  const { results } = await callSpace({ env: { OPENAI_API_KEY: "not-needed" } }).headless(
    [bash("echo not-needed")],
    ARGS,
  );
  expect(results).toEqual(["not-needed"]);
});

test("what a run stores is for its owner only", async () => {
  const space = callSpace();
  await space.headless([bash("seq 100000")]);
  for (const name of ["sessions", "audit", "output"]) {
    const paths = [join(space.home, name), ...filesIn(join(space.home, name))];
    expect(paths.length).toBeGreaterThan(1);
    expect(paths.filter((path) => statSync(path).mode & 0o077)).toEqual([]);
  }
});

test("a key that the cut of a long line runs through is masked on both sides", async () => {
  const key = "made-up-0123456789-abcdefghijklmnopqrstuvwxyz";
  const files = { a: `word ${"x".repeat(170)}${key}` };
  const { results } = await callSpace({ files, env: { OPENAI_API_KEY: key } }).headless([
    call("edit", { path: "a", edits: [{ oldText: "word missing", newText: "" }] }),
    bash("tail -c 30 a"),
  ]);
  expect(results).toEqual([
    expect.stringMatching(/x\[masked key \w+\]$/),
    expect.stringMatching(/^\[masked key \w+\]$/),
  ]);
});
