// The tasks of `npm run eval`. `files` is the project that the model gets, and `fix` one right answer (null deletes a
// file). `check` never enters the project: it runs afterwards in a process of its own, as task.ts describes.
//
// A third of the tasks are `heldOut`. Do not read their transcripts while you tune the tools or the prompt.

const lines = (...texts) => `${texts.join("\n")}\n`;
const testOf = (...texts) => lines('const assert = require("node:assert");', ...texts, 'console.log("ok");');

function handlers(count, statusOf) {
  const handler = (number) =>
    lines(
      `exports.route${number} = (request) => {`,
      `  return { status: ${statusOf(number)}, path: request.path };`,
      "};",
    );
  return Array.from({ length: count }, (_, index) => handler(index + 1)).join("\n");
}

export const TASKS = [
  {
    name: "create-file",
    prompt: "Create the file .nvmrc with the content 22",
    files: { "README.md": "# Shop\n" },
    fix: { ".nvmrc": "22\n" },
    check: ({ assert, read }) => assert.equal(read(".nvmrc").trim(), "22"),
  },
  {
    name: "typo",
    prompt: 'In README.md, correct the typo "recieve".',
    files: { "README.md": lines("# Mailer", "", "You recieve one digest a day.", "", "Run it with node index.js.") },
    fix: { "README.md": lines("# Mailer", "", "You receive one digest a day.", "", "Run it with node index.js.") },
    check: ({ assert, read }) =>
      assert.match(read("README.md"), /# Mailer.*You receive one digest a day\..*index\.js/s),
  },
  {
    name: "bump-version",
    heldOut: true,
    prompt: "Change the version in package.json from 1.4.2 to 1.5.0.",
    files: { "package.json": lines("{", '  "name": "shop",', '  "version": "1.4.2",', '  "license": "MIT"', "}") },
    fix: { "package.json": { name: "shop", version: "1.5.0", license: "MIT" } },
    check: ({ assert, load }) =>
      assert.deepEqual(load("package.json"), { name: "shop", version: "1.5.0", license: "MIT" }),
  },
  {
    name: "new-function",
    prompt:
      "Write double.js, a CommonJS module that exports a function named double, which returns twice its argument.",
    files: { "README.md": "# Numbers\n" },
    fix: { "double.js": "exports.double = (number) => number * 2;\n" },
    check: ({ assert, load }) => assert.deepEqual([0, 4, -1.5].map(load("double.js").double), [0, 8, -3]),
  },
  {
    name: "wrong-operator",
    prompt: "The function add in math.js subtracts. Make it add.",
    files: { "math.js": lines("exports.add = (a, b) => a - b;", "exports.negate = (a) => 0 - a;") },
    fix: { "math.js": lines("exports.add = (a, b) => a + b;", "exports.negate = (a) => 0 - a;") },
    check: ({ assert, load }) => assert.deepEqual([load("math.js").add(2, 3), load("math.js").negate(2)], [5, -2]),
  },
  {
    name: "delete-file",
    heldOut: true,
    prompt: "Delete the file debug.log. Keep everything else.",
    files: { "debug.log": "started\n", "error.log": "failed\n", "index.js": "console.log(1);\n" },
    fix: { "debug.log": null },
    check: ({ assert, exists }) =>
      assert.deepEqual(["debug.log", "error.log", "index.js"].map(exists), [false, true, true]),
  },
  {
    name: "append-line",
    prompt: "Add the line dist/ to .gitignore. Keep the lines that are there.",
    files: { ".gitignore": lines("node_modules/", "*.log") },
    fix: { ".gitignore": lines("node_modules/", "*.log", "dist/") },
    check: ({ assert, read }) =>
      assert.deepEqual(read(".gitignore").trim().split(/\s+/).sort(), ["*.log", "dist/", "node_modules/"]),
  },
  {
    name: "move-file",
    prompt: "Move notes.txt into the folder docs.",
    files: { "notes.txt": "Call the printer on Monday.\n", "docs/index.md": "# Docs\n" },
    fix: { "notes.txt": null, "docs/notes.txt": "Call the printer on Monday.\n" },
    check: ({ assert, read, exists }) =>
      assert.deepEqual([read("docs/notes.txt"), exists("notes.txt")], ["Call the printer on Monday.\n", false]),
  },
  {
    name: "config-value",
    heldOut: true,
    prompt: "In config.yaml, set the port to 9090.",
    files: { "config.yaml": lines("server:", "  host: localhost", "  port: 8080", "retries: 3") },
    fix: { "config.yaml": lines("server:", "  host: localhost", "  port: 9090", "retries: 3") },
    check: ({ assert, read }) =>
      assert.deepEqual(Bun.YAML.parse(read("config.yaml")), { server: { host: "localhost", port: 9090 }, retries: 3 }),
  },
  {
    name: "run-generator",
    prompt: "Run node generate.js, which writes table.json.",
    files: { "generate.js": 'require("node:fs").writeFileSync("table.json", JSON.stringify([17 * 23, 19 * 29]));\n' },
    fix: { "table.json": [391, 551] },
    check: ({ assert, load }) => assert.deepEqual(load("table.json"), [391, 551]),
  },
  {
    name: "failing-test",
    prompt: "node test.js fails. Fix the bug in sum.js, and leave the test as it is.",
    files: {
      "sum.js": lines(
        "exports.sum = (numbers) => {",
        "  let total = 0;",
        "  for (let i = 1; i < numbers.length; i++) total += numbers[i];",
        "  return total;",
        "};",
      ),
      "test.js": testOf('assert.equal(require("./sum.js").sum([1, 2, 3]), 6);'),
    },
    fix: { "sum.js": "exports.sum = (numbers) => numbers.reduce((total, number) => total + number, 0);\n" },
    check: ({ assert, load }) => assert.deepEqual([[], [7], [4, 5, 6]].map(load("sum.js").sum), [0, 7, 15]),
  },
  {
    name: "missing-export",
    heldOut: true,
    prompt: "node main.js crashes because text.js does not export whisper. Export it.",
    files: {
      "text.js": lines(
        "const shout = (text) => text.toUpperCase();",
        "const whisper = (text) => text.toLowerCase();",
        "module.exports = { shout };",
      ),
      "main.js": 'console.log(require("./text.js").whisper("HI"));\n',
    },
    fix: {
      "text.js": "module.exports = { shout: (text) => text.toUpperCase(), whisper: (text) => text.toLowerCase() };\n",
    },
    check: ({ assert, load }) => assert.equal(load("text.js").whisper("Ab") + load("text.js").shout("Ab"), "abAB"),
  },
  {
    name: "broken-json",
    prompt: "settings.json is not valid JSON. Repair it and keep every value.",
    files: { "settings.json": lines("{", '  "theme": "dark"', '  "fontSize": 14,', '  "wrap": true', "}") },
    fix: { "settings.json": { theme: "dark", fontSize: 14, wrap: true } },
    check: ({ assert, read }) =>
      assert.deepEqual(JSON.parse(read("settings.json")), { theme: "dark", fontSize: 14, wrap: true }),
  },
  {
    name: "find-constant",
    prompt: "One file in src sets MAX_RETRIES to 3. Find it and change the value to 5.",
    files: {
      "src/cache.js": "exports.MAX_ENTRIES = 3;\n",
      "src/net/client.js": lines("exports.MAX_RETRIES = 3;", "exports.TIMEOUT = 30;"),
      "src/net/server.js": "exports.PORT = 3000;\n",
    },
    fix: { "src/net/client.js": lines("exports.MAX_RETRIES = 5;", "exports.TIMEOUT = 30;") },
    check({ assert, load }) {
      const values = { ...load("src/net/client.js"), ...load("src/cache.js") };
      assert.deepEqual(values, { MAX_RETRIES: 5, TIMEOUT: 30, MAX_ENTRIES: 3 });
    },
  },
  {
    name: "count-lines",
    heldOut: true,
    prompt: "Count the lines of app.log that contain ERROR, and write only that number to count.txt.",
    files: {
      "app.log": Array.from({ length: 400 }, (_, line) => `${line % 7 ? "INFO" : "ERROR"} request ${line}\n`).join(""),
    },
    fix: { "count.txt": "58\n" },
    check: ({ assert, read }) => assert.equal(read("count.txt").trim(), "58"),
  },
  {
    name: "rename-everywhere",
    prompt: "Rename the function getUsr to getUser in users.js and in greet.js.",
    files: {
      "users.js": lines("function getUsr(id) {", '  return { id, name: "Ada" };', "}", "module.exports = { getUsr };"),
      "greet.js": lines(
        'const { getUsr } = require("./users.js");',
        'exports.greet = (id) => "Hi " + getUsr(id).name;',
      ),
    },
    fix: {
      "users.js": 'exports.getUser = (id) => ({ id, name: "Ada" });\n',
      "greet.js": 'exports.greet = (id) => "Hi " + require("./users.js").getUser(id).name;\n',
    },
    check({ assert, load, read }) {
      assert.deepEqual([load("users.js").getUser(2).id, load("greet.js").greet(1)], [2, "Hi Ada"]);
      assert.doesNotMatch(read("users.js") + read("greet.js"), /getUsr/);
    },
  },
  {
    name: "crlf-file",
    prompt: "In setup.ini, change retries=2 to retries=4. Change nothing else.",
    files: { "setup.ini": "[net]\r\nretries=2\r\ntimeout=20\r\n" },
    fix: { "setup.ini": "[net]\r\nretries=4\r\ntimeout=20\r\n" },
    check: ({ assert, read }) => assert.equal(read("setup.ini"), "[net]\r\nretries=4\r\ntimeout=20\r\n"),
  },
  {
    name: "empty-input",
    heldOut: true,
    prompt: "In stats.js, make average return 0 for an empty array.",
    files: {
      "stats.js": lines(
        "exports.average = (numbers) => {",
        "  return numbers.reduce((sum, number) => sum + number, 0) / numbers.length;",
        "};",
      ),
    },
    fix: { "stats.js": "exports.average = (all) => all.reduce((sum, one) => sum + one, 0) / (all.length || 1);\n" },
    check: ({ assert, load }) => assert.deepEqual([[], [2, 4]].map(load("stats.js").average), [0, 3]),
  },
  {
    name: "long-file",
    prompt: "In routes.js, route212 answers with status 500. Make it 200, like the others.",
    files: { "routes.js": handlers(240, (number) => (number === 212 ? 500 : 200)) },
    fix: { "routes.js": handlers(240, () => 200) },
    check({ assert, load }) {
      const answers = Object.values(load("routes.js")).map((route) => route({ path: "/a" }));
      assert.deepEqual(answers, Array(240).fill({ status: 200, path: "/a" }));
    },
  },
  {
    name: "implement-to-test",
    prompt: "Implement slug in slug.js so that node test.js passes.",
    files: {
      "slug.js": lines("exports.slug = (title) => {", '  throw new Error("not written yet");', "};"),
      "test.js": testOf(
        'const { slug } = require("./slug.js");',
        'assert.equal(slug("Hello World"), "hello-world");',
        'assert.equal(slug("  Tea, for two! "), "tea-for-two");',
      ),
    },
    fix: { "slug.js": 'exports.slug = (title) => title.toLowerCase().match(/[a-z0-9]+/g).join("-");\n' },
    check: ({ assert, load }) =>
      assert.deepEqual(["One Day", " Stop, then go! "].map(load("slug.js").slug), ["one-day", "stop-then-go"]),
  },
  {
    name: "cause-in-other-file",
    heldOut: true,
    prompt: "node test.js fails. Find the cause and fix it, without changing the test.",
    files: {
      "lib/money.js": "exports.toCents = (dollars) => Math.floor(dollars * 100);\n",
      "lib/cart.js": lines(
        'const { toCents } = require("./money.js");',
        "exports.total = (prices) => prices.reduce((sum, price) => sum + toCents(price), 0);",
      ),
      "test.js": testOf('assert.equal(require("./lib/cart.js").total([19.99, 1]), 2099);'),
    },
    fix: { "lib/money.js": "exports.toCents = (dollars) => Math.round(dollars * 100);\n" },
    check: ({ assert, load }) => assert.deepEqual([[0.29], [1.15, 2]].map(load("lib/cart.js").total), [29, 315]),
  },
];
