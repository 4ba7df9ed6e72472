import { expect, test } from "bun:test";
import { Pager } from "../../src/modules/tui/terminal/pager.ts";
import { Keymap } from "../../src/shared/terminal/keymap.ts";
import { until } from "../support/scratch.ts";

function pagerOf(count, more = {}) {
  const asked = new Set();
  const parts = Array.from({ length: count }, (_, n) => () => asked.add(n) && [`part ${n}.`]);
  const pager = new Pager({ title: "Test", parts, startAtEnd: true, ...more }, new Keymap(), () => {});
  const shown = (width = 40) =>
    pager
      .render(width, 7)
      .slice(0, -1)
      .map((row) => Bun.stripANSI(row))
      .filter(Boolean);
  const type = (text) => pager.handleKey(text === "\r" ? { name: "enter" } : { name: "text", text });
  shown();
  return { asked, shown, type };
}

test("only the end of a long document is laid out, until the reader goes back", () => {
  const { asked, shown, type } = pagerOf(10_000);
  expect(shown()).toEqual(["part 9997.", "part 9998.", "part 9999."]);
  expect(asked.size).toBeLessThan(10);
  type("bbb");
  expect(shown()).toEqual(["part 9988.", "part 9989.", "part 9990."]);
  type("g");
  expect(shown()[0]).toBe("part 0.");
});

test("a document that opens at its start lays out only that, and keeps its place through a jump and a resize", () => {
  const jumps = [{ name: "fifty", next: "]", previous: "[", starts: ["part 50."] }];
  const { asked, shown, type } = pagerOf(10_000, { startAtEnd: false, jumps });
  expect(asked.size).toBeLessThan(10);
  type("]");
  expect(shown(20)).toEqual(["part 50.", "part 51.", "part 52."]);
  expect(asked.size).toBeLessThan(60);
  type("G");
  expect(shown(20).at(-1)).toBe("part 9999.");
});

test("a long title leaves the keys in view", () => {
  const pager = new Pager({ title: "long ".repeat(30), parts: [] }, new Keymap(), () => {});
  expect(Bun.stripANSI(pager.render(50, 5).at(-1))).toMatch(/^.{0,28}q close · \/ search · end$/);
});

test("a search covers what was never shown, and its matches go round, also after a resize", () => {
  const { shown, type } = pagerOf(200);
  type("/77.");
  type("\r");
  expect(shown()).toContain("part 177.");
  shown(30);
  type("n");
  expect(shown(30)).toContain("part 77.");
});

test("an emoji is a key like any other", () => {
  const { shown, type } = pagerOf(200);
  type("😀g");
  expect(shown()[0]).toBe("part 0.");
});

test("earlier parts are laid out while a search is typed, and the view stays put", async () => {
  const { promise: reachedFirst, resolve } = Promise.withResolvers();
  const parts = Array.from({ length: 500 }, (_, n) => () => {
    if (n === 0) resolve();
    return [`part ${n}`];
  });
  const pager = new Pager({ title: "T", parts, startAtEnd: true }, new Keymap(), () => {});
  const before = pager.render(40, 10).slice(0, -1);
  pager.handleKey({ name: "text", text: "/" });
  await reachedFirst;
  expect(pager.render(40, 10).slice(0, -1)).toEqual(before);
});

test("a match shows before the rest is laid out, its number follows, and a resize lays out only the view", async () => {
  const { promise: isCounted, resolve } = Promise.withResolvers();
  let layouts = 0;
  const parts = Array.from({ length: 2000 }, (_, n) => () => ++layouts && [n % 100 === 50 ? `needle ${n}` : "hay"]);
  const pager = new Pager({ title: "T", parts }, new Keymap(), () => {}, resolve);
  const screen = (width = 60) => Bun.stripANSI(pager.render(width, 10).join("\n"));
  const press = (text) => pager.handleKey({ name: "text", text });
  screen();
  press("/needle");
  pager.handleKey({ name: "enter" });
  expect(screen()).toContain("needle 50");
  expect(layouts).toBeLessThan(100);
  await isCounted;
  expect(screen()).toContain("match 1/20");
  press("N");
  expect(screen()).toMatch(/needle 1950.*match 20\/20/s);
  layouts = 0;
  expect(screen(50)).toMatch(/needle 1950.*match 20\/20/s);
  expect(layouts).toBeLessThan(20);
  press("nn");
  expect(screen(50)).toMatch(/needle 150.*match 2\/20/s);
});

test("a long search says that it goes on, and another search takes its place", async () => {
  const parts = Array.from({ length: 2000 }, (_, n) => () => [`part ${n}.`]);
  const pager = new Pager({ title: "T", parts }, new Keymap(), () => {});
  const screen = () => Bun.stripANSI(pager.render(60, 10).join("\n"));
  screen();
  for (const text of ["/1500.", "/1900."]) {
    pager.handleKey({ name: "text", text });
    pager.handleKey({ name: "enter" });
    expect(screen()).toContain("searching…");
  }
  await until(() => screen().includes("match 1/1"));
  expect(screen()).toContain("part 1900.");
});

test("words that a resize puts on one row are found", async () => {
  const pager = new Pager({ title: "T", parts: [() => [`${"x".repeat(54)} two words`]] }, new Keymap(), () => {});
  const screen = (width) => Bun.stripANSI(pager.render(width, 10).join("\n"));
  for (const [width, outcome] of [
    [60, "no match"],
    [80, "match 1/1"],
  ]) {
    screen(width);
    pager.handleKey({ name: "text", text: "/two words" });
    pager.handleKey({ name: "enter" });
    expect(screen(width)).toContain(outcome);
  }
});
