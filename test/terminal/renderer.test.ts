import { expect, test } from "bun:test";
import fc from "fast-check";
import { CARET, Renderer } from "../../src/core/renderer/renderer.ts";
import { Screen } from "../../src/modules/tui/terminal/screen.ts";
import { bold, red } from "../../src/shared/style.ts";
import { emulator } from "../support/emulator.ts";

function setUp(columns, rows, color = true) {
  const view = emulator(columns, rows);
  const renderer = new Renderer({ columns, rows }, color);
  return { view, renderer, frame: (finished, live) => view.write(renderer.frame(finished, live)) };
}

test("after any frames the screen equals a fresh render, and the scrollback holds each finished line once", async () => {
  const line = fc
    .array(fc.constantFrom("a", "bc", " x", "日本", "é", red("r"), "0123456789"), { maxLength: 5 })
    .map((parts) => parts.join(""));
  const frame = fc.record({
    finished: fc.array(line, { maxLength: 9 }).chain((lines) => fc.constantFrom([], lines)),
    live: fc.array(line, { maxLength: 10 }),
    caret: fc.nat(12),
    clear: fc.integer({ min: 0, max: 9 }).map((roll) => roll === 0),
  });
  const property = fc.asyncProperty(
    fc.integer({ min: 10, max: 30 }),
    fc.integer({ min: 3, max: 9 }),
    fc.array(frame, { minLength: 1, maxLength: 12 }),
    async (columns, rows, frames) => {
      const [stepwise, fresh] = [setUp(columns, rows), setUp(columns, rows)];
      const all = [];
      let bytes = "";
      let live = [];
      for (const next of frames) {
        const finished = next.finished.map((text, index) => `${all.length + index}:${text}`);
        all.push(...finished);
        live = next.live.map((text, index) => (index === next.caret ? text + CARET : text));
        if (next.clear) stepwise.renderer.clearScreen();
        bytes += stepwise.renderer.frame(finished, live);
      }
      await Promise.all([stepwise.view.write(bytes), fresh.frame(all, live)]);
      expect(stepwise.view.lines()).toEqual(fresh.view.lines());
      expect(stepwise.view.cursor()).toEqual(fresh.view.cursor());
      expect(stepwise.view.lines().slice(0, all.length)).toEqual(all.map((text) => Bun.stripANSI(text)));
      expect(bytes).not.toMatch(/\x1b\[[23]J/);
    },
  );
  await fc.assert(property, { seed: 5, numRuns: 200 });
});

test("an unchanged frame writes nothing, a moved caret only moves, and a change rewrites only its row", () => {
  const { renderer } = setUp(20, 6);
  renderer.frame([], ["one", `two${CARET}`, "three"]);
  expect(renderer.frame([], ["one", `two${CARET}`, "three"])).toBe("");
  expect(renderer.frame([], ["one", `t${CARET}wo`, "three"])).toBe("\x1b[?2026h\r\x1b[1C\x1b[?2026l");
  const bytes = renderer.frame([], ["one", `t${CARET}wo`, "four"]);
  expect(Bun.stripANSI(bytes).trim()).toBe("four");
  expect(bytes).toStartWith("\x1b[?2026h");
});

test("a frame costs the same after 10,000 finished lines", () => {
  const cost = (count) => {
    const { renderer } = setUp(40, 10);
    renderer.frame(Array(count).fill("line"), ["a"]);
    return renderer.frame(["more"], ["b"]).length;
  };
  expect(cost(10_000)).toBe(cost(1));
});

test("a reader who scrolled up stays there while lines arrive", async () => {
  const { view, frame } = setUp(20, 5);
  await frame(
    Array.from({ length: 30 }, (_, n) => `old ${n}`),
    ["live"],
  );
  view.terminal.scrollToLine(3);
  for (let n = 0; n < 20; n++) await frame([`new ${n}`], [`live ${n}`]);
  expect(view.terminal.buffer.active.viewportY).toBe(3);
  expect(view.lines()).toHaveLength(51);
});

test("narrowing repaints the live area and nothing else", async () => {
  const { view, renderer, frame } = setUp(30, 12);
  await frame(["kept"], ["x".repeat(28), `> ${CARET}`, "foot"]);
  view.terminal.resize(12, 12);
  renderer.resize({ columns: 12, rows: 12 }, true);
  const bytes = renderer.frame([], ["short", `> ${CARET}`, "foot"]);
  await view.write(bytes);
  expect(bytes).not.toContain("kept");
  expect(view.lines()).toEqual(["kept", "short", ">", "foot"]);
});

test("a terminal that measures emoji wider than we do cannot shift the rows below", async () => {
  const { view, frame } = setUp(10, 6);
  await frame(["top"], ["👨‍👩‍👧".repeat(5), "second"]);
  await frame([], ["first", "second"]);
  expect(view.lines()).toEqual(["top", "first", "second"]);
});

test("over-wide lines are clipped, and a live area that is too tall keeps the caret's row", async () => {
  const { view, frame } = setUp(10, 3);
  await frame([], ["gone", `日本語日本語${CARET}`, "a\tb", "cut"]);
  expect(view.lines()).toEqual(["日本語日…", "a    b"]);
});

test("only styles and links get through to the terminal", () => {
  const hostile = "a\x1b]0;title\x07\x1b]52;c;aGk=\x1b\\\x1b[3J\x9b2J\rb";
  const bytes = setUp(80, 5).renderer.frame([hostile], [hostile]);
  expect(bytes).not.toMatch(/\x1b\]|\x1b\[3J|\x07|\x9b|\rb/);
});

test("without colour, emphasis stays", () => {
  expect(setUp(20, 5, false).renderer.frame([bold(red("x"))], [])).toContain("\x1b[1mx\x1b[22m");
});

test("a picture has its rows reserved", async () => {
  const { view, frame } = setUp(20, 6);
  await frame(["1", "2", "3", "4", { sequence: "", rows: 3 }, "after"], ["live"]);
  expect(view.lines()).toEqual(["1", "2", "3", "4", "", "", "", "after", "live"]);
});

function screenOf(render) {
  const writes = [];
  const device = {
    size: { columns: 60, rows: 5 },
    write: (bytes) => bytes && writes.push(bytes),
    open() {},
    async close() {},
  };
  const screen = new Screen(device, { render, handleKey() {} }, { color: true, rewraps: true });
  screen.open();
  return { screen, writes };
}

test("a component that throws shows a placeholder", () => {
  const { writes } = screenOf(() => {
    throw new Error("boom");
  });
  expect(writes.join("")).toContain("Could not draw this: boom");
});

test("many prints make one write, and lines that take a moment keep their place", async () => {
  const { screen, writes } = screenOf(() => []);
  writes.length = 0;
  const slow = Promise.resolve(["slow"]);
  screen.print(["first"]);
  screen.printWhenReady(slow);
  screen.print(["last"]);
  await slow;
  await screen.close();
  expect(writes.map((bytes) => Bun.stripANSI(bytes).trim())).toEqual(["first\r\nslow\r\nlast"]);
});
