import { expect, test } from "bun:test";
import fc from "fast-check";
import { bold, cyan, dim, green, magenta } from "../../src/shared/style.ts";
import { MarkdownStream, renderMarkdown } from "../../src/shared/terminal/markdown/stream.ts";
import { emulator } from "../support/emulator.ts";

const plain = (text, width = 40) => renderMarkdown(text, width).map((line) => Bun.stripANSI(line));

function streamed(text, size, width) {
  const stream = new MarkdownStream();
  const lines = [];
  let mostLive = 0;
  for (let at = 0; at < text.length; at += size) {
    stream.push(text.slice(at, at + size));
    lines.push(...stream.take(width));
    mostLive = Math.max(mostLive, stream.live(width).length);
  }
  return { lines: [...lines, ...stream.end(width)], mostLive };
}

test("headings, lists, quotes and links read as text", () => {
  const text =
    "\n# Title\n\n\n- one **two** `a*b` three four\n  1. [x] done\n> quoted <T>\n\n[docs](https://a.example)\r\n";
  expect(plain(text, 24)).toEqual([
    "Title",
    "",
    "• one two a*b three four",
    "  1. ☑ done",
    "│ quoted <T>",
    "",
    "docs (https://a.example)",
  ]);
});

test("a table lines up, wraps its cells, and becomes a list where columns cannot fit", () => {
  const table = "| Name | N |\n|---|--:|\n| 日本 long words here | 1 |\n| a \\| b | 200 |";
  expect(plain(table, 18)).toEqual([
    "Name         │   N",
    "─────────────┼────",
    "日本 long    │   1",
    "words here   │",
    "a | b        │ 200",
  ]);
  expect(plain(table, 10).slice(0, 2)).toEqual(["• Name: 日", "  本 long"]);
});

test("code has no padding and no added line breaks, and inside a list it keeps its indent", () => {
  const code = ["if (a) {", `\treturn "${"x".repeat(90)}";`, "", "", "  # not a heading | *", "```", "}"];
  const text = ["1. Run:", "   ````js", ...code.map((line) => `   ${line}`), "   ````"].join("\n");
  expect(plain(text).slice(1)).toEqual(text.split("\n").slice(1));
  const outdented = ["    ```py", "def f():", "    return 1", "    ```"];
  expect(plain(["- a", ...outdented, "*ok*"].join("\n"))).toEqual(["• a", ...outdented, "ok"]);
  expect(plain("- a\n\n      # b * c * d\n        - e\n- f")).toEqual(["• a", "", "  # b * c * d", "    - e", "• f"]);
});

test.each([
  "2**8 * 3**2",
  "a*b*c and (x+1)*(y+2)*3",
  String.raw`C:\app\.cache and C:\app\_build\*.log`,
  String.raw`\\server\share\$data and .\src\_gen`,
  String.raw`\d+\.\d+ and \(x\) and \[ y \]`,
  "*.js, *.ts or src/**/*.ts and lib/**/*.js",
  "**/*.test.ts, **/*.spec.ts",
  "~5 to 10~20 ms, in ~/a",
  "call handlers[i](event)",
  "f(*args, **kwargs)",
])("%s is shown as written", (text) => {
  expect(plain(text, 80)).toEqual([text]);
});

test("emphasis and escapes that are meant still work", () => {
  const text = String.raw`**a**/**b**, **/help**: ***c*** 中**文**字 ~~d~~ 2 \* 3 my\_own\_name (*e*).`;
  expect(plain(text, 80)).toEqual(["a/b, /help: c 中文字 d 2 * 3 my_own_name (e)."]);
});

test("no word of a reply is cyan or yellow, which are too pale on white", () => {
  const reply = "1. `span`\n\n```js\nf(1, null)\n```\n\n```diff\n@@ -1 +1 @@\n```\n\ntext\n\n    indented";
  expect(renderMarkdown(reply, 40).join("\n")).not.toMatch(/\[3[36]m/);
});

test("cyan is never bold, which many terminals would brighten", async () => {
  const view = emulator();
  await view.write(bold(`use ${cyan("code")} here`));
  expect(["use", "code", "here"].map((word) => Boolean(view.cellOf(word).isBold()))).toEqual([true, false, true]);
});

test("indented code and code in a quote are shown as written, but a list's indented text is prose", () => {
  const code = ["# a * b * c", "  - __x__ | y"];
  expect(plain(`Run:\n\n    ${code.join("\n    ")}\n\n*ok*`)).toEqual(["Run:", "", ...code, "", "ok"]);
  expect(plain(`> ~~~\n> ${code.join("\n> ")}\n> ~~~\n*ok*`)).toEqual(["~~~", ...code, "~~~", "ok"]);
  expect(plain("1. a\n\n    *more*\n\n    - b")).toEqual(["1. a", "", "    more", "", "    • b"]);
});

test("emphasis may span lines, and a lone star joins none", () => {
  expect(renderMarkdown("a **b\nc\nd** e\nf", 40)).toEqual([`a ${bold("b c d")} e`, "f"]);
  expect(plain("pass *args\nand *more\n\nend*")).toEqual(["pass *args", "and *more", "", "end*"]);
});

test("a name such as __init__ keeps its underscores", () => {
  const text = "a/__init__.py `__all__` https://a.example/__x__/y";
  expect(plain(text, 80)).toEqual([text.replaceAll("`", "")]);
});

test("code is highlighted, across lines too", () => {
  const lines = renderMarkdown('```ts\nconst a = "if"; /* one\ntwo */ return\n```', 80);
  expect(lines.slice(1, 3)).toEqual([
    `${magenta("const")} a = ${green('"if"')}; ${dim("/* one")}`,
    `${dim("two */")} ${magenta("return")}`,
  ]);
});

test("neither escapes nor entities control the terminal", () => {
  const lines = renderMarkdown("a\x1b]0;t\x07 &#27;[8m [x](http://a/&#27;&#7;) \x1b[31mb", 80);
  expect(lines.join("")).not.toMatch(/\x1b\]0|\x1b\[8m|\x07|\x1b\[31m/);
});

test("the lines are the same however the text is split", () => {
  const block = fc.constantFrom(
    ...["# Head", "", "- item *one*", "a | b", "|-|-|", "| 1 | 2 |", "```py", "```", "x = '''s", "> q", "---"],
    ...["    indented *a", "so *open", "shut* it", `    ${"long code ".repeat(50).trim()}`],
    "some **bold words** and `code span` and [a link](http://a.b) in snake_case_name. ".repeat(12).trim(),
    "日本語の文章です".repeat(80),
  );
  const property = fc.property(fc.array(block, { maxLength: 12 }), fc.integer({ min: 1, max: 60 }), (blocks, size) => {
    const text = blocks.join("\n");
    expect(streamed(text, size, 50).lines.map((line) => Bun.stripANSI(line))).toEqual(plain(text, 50));
  });
  fc.assert(property, { seed: 5, numRuns: 100 });
});

test.each([
  ["a 5,000-line code block", `\`\`\`js\n${"const a = call(1);\n".repeat(5000)}`],
  ["a 1,000-row table", `|a|b|\n|-|-|\n${"| some cell | **other** |\n".repeat(1000)}`],
  ["a 100 KB paragraph", "plain and *marked* words ".repeat(4000)],
  ["a 100 KB paragraph with a span that never closes", `\`${"plain words ".repeat(8000)}`],
  ["100 KB without a space", "x".repeat(100_000)],
])("%s keeps only a bounded end unfinished", (_, text) => {
  const { lines, mostLive } = streamed(text, 64, 100);
  expect(lines.length).toBeGreaterThan(700);
  expect(mostLive).toBeLessThan(45);
});
