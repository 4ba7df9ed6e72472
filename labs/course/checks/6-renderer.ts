import type * as Renderers from "../starter/6-renderer.ts";
import { type Check, fail, frozen, given, same, seeded, show } from "./kit.ts";
import { Terminal } from "./terminal.ts";

type Solution = typeof Renderers;

const SIZE = frozen({ columns: 20, rows: 6 });
const SHELL_LINE = "$ agent";
const FRAMES_SHOWN = 6;

const showOutput = (output: string): string => show(output).replaceAll("\\u001b", "\\x1b");

/** The rows, with the cursor drawn in. */
function picture(lines: string[], row: number, column: number): string {
  const withCursor = (line: string) => `${line.padEnd(column).slice(0, column)}█${line.slice(column)}`;
  return lines.map((line, index) => `|${index === row ? withCursor(line) : line}`).join("\n");
}

/** Returns a function that draws one frame, checks the whole terminal, and returns the renderer's output. */
function screen({ Renderer }: Solution) {
  const renderer = new Renderer(SIZE);
  const terminal = new Terminal(SIZE);
  terminal.write(`${SHELL_LINE}\r\n`);
  const settled = [SHELL_LINE];
  const frames: string[] = [];

  return function draw(finished: string[], live: string[]): string {
    const title = `A screen of ${SIZE.columns} columns and ${SIZE.rows} rows, below the line ${show(SHELL_LINE)}.`;
    const list = (lines: string[]) => `[${lines.map(show).join(", ")}]`;
    const earlier = frames.length > FRAMES_SHOWN ? ["…", ...frames.slice(-FRAMES_SHOWN)] : frames;
    const thisFrame = `frame(${list(finished)}, ${list(live)})`;
    const situation = [title, ...earlier, thisFrame].join("\n");
    given(situation);
    const output = renderer.frame(frozen(finished), frozen(live));
    if (typeof output !== "string") fail("frame did not return text.", "a string", show(output));
    frames.push(thisFrame);
    const wrote = `Your last frame was ${showOutput(output)}.`;

    const unknown = terminal.write(output);
    if (unknown)
      fail(
        `${wrote} It has a sequence that these checks do not allow.`,
        "those at the top of your file",
        showOutput(unknown),
      );

    const wrapped = (line: string) => line.match(new RegExp(`.{1,${SIZE.columns}}`, "g")) ?? [""];
    settled.push(...finished.flatMap(wrapped));
    const rows = [...settled, ...live.slice(1 - SIZE.rows).map((line) => line.slice(0, SIZE.columns - 1))];
    const expected = picture(
      rows.map((row) => row.trimEnd()),
      rows.length - 1,
      rows.at(-1)?.length ?? 0,
    );
    const got = picture(terminal.lines(), terminal.row, terminal.column);
    if (got !== expected) fail(`The terminal does not show what it should (█ is the cursor).\n${wrote}`, expected, got);
    return output;
  };
}

function leavesOut(output: string, line: string): void {
  if (!output.includes(line)) return;
  fail("A row that did not change was sent again.", `output without ${show(line)}`, showOutput(output));
}

export const checks: Check<Solution>[] = [
  {
    title: "the first frame draws the live lines",
    hint: 'Put "\\r\\n" between the lines, and nothing after the last one. "\\n" alone stays in the same column.',
    run(solution) {
      screen(solution)([], ["> hi"]);
      screen(solution)([], ["Working", "> hi"]);
    },
  },
  {
    title: "the next frame takes the place of the last",
    hint: 'Remember the rows that you drew, and go up to them. Erase what a longer row left behind. "\\x1b[0A" moves by 1.',
    run(solution) {
      const draw = screen(solution);
      draw([], ["Working 9s", "> hi"]);
      draw([], ["Working 10s", "> hi!"]);
      draw([], ["Done", "> h"]);
      const drawOneRow = screen(solution);
      drawOneRow([], ["> hi"]);
      drawOneRow([], ["> h"]);
    },
  },
  {
    title: "the live area grows and shrinks",
    hint: 'After a frame with fewer rows, erase the old rows below it with "\\x1b[J", and end after the last live line.',
    run(solution) {
      const draw = screen(solution);
      draw([], ["> hi"]);
      draw([], ["One", "Two", "> hi"]);
      draw([], ["One", "> hi"]);
      draw([], ["One"]);
    },
  },
  {
    title: "finished lines stay above the live area",
    hint: 'Go to the first live row, erase down, and write each finished line with "\\r\\n". The whole live area is then new.',
    run(solution) {
      const draw = screen(solution);
      draw([], ["A long reply", "> hi"]);
      draw(["Done.", ""], ["A long reply", "> hi"]);
      draw([], ["> hi!"]);
      draw(["Bye."], ["> hi!"]);
    },
  },
  {
    title: "a frame that changes nothing is empty",
    hint: 'Compare the rows with those that you drew. With no difference and no finished line, return "".',
    run(solution) {
      const draw = screen(solution);
      draw([], ["Working", "> hi"]);
      same("The second frame", draw([], ["Working", "> hi"]), "");
    },
  },
  {
    title: "only the rows that changed are sent",
    hint: 'Track the cursor\'s row, and move to each changed row. To end after the last line, use "\\r" and then move right.',
    run(solution) {
      const draw = screen(solution);
      draw([], ["The reply", "Working 1s", "> hello"]);
      const tick = draw([], ["The reply", "Working 2s", "> hello"]);
      leavesOut(tick, "The reply");
      leavesOut(tick, "> hello");
      leavesOut(draw([], ["A reply", "Working 2s", "> hello!"]), "Working 2s");
      draw([], ["A reply", "Working 2s", ""]);
      draw([], ["The reply", "Working 2s", ""]);
    },
  },
  {
    title: "the live area can grow at the bottom of the screen",
    hint: '"\\x1b[B" stops at the last row of the screen. Only "\\n" scrolls, and so makes a new row.',
    run(solution) {
      const draw = screen(solution);
      draw(["1", "2", "3", "4", "5"], ["> hi"]);
      draw([], ["> hi", "Working"]);
      draw([], ["> ho", "Working", "", "Still"]);
    },
  },
  {
    title: "a wide live line is cut, and a wide finished line is not",
    hint: "Cut each live line to size.columns - 1 characters before you compare or draw it.",
    run(solution) {
      const wide = "abcdefghijklmnopqrstuvwxyz";
      const draw = screen(solution);
      draw([], [wide, "> hi"]);
      draw([wide], ["Working", wide]);
      draw([], ["> hi"]);
    },
  },
  {
    title: "a tall live area shows only its last rows",
    hint: "Keep the last size.rows - 1 live lines, before you compare or draw them.",
    run(solution) {
      const draw = screen(solution);
      draw([], ["1", "2", "3", "4", "5", "6", "7", "> hi"]);
      draw([], ["1", "2", "3", "4", "5", "6", "7", "8", "> hi"]);
      draw(["Done."], ["> hi"]);
    },
  },
  {
    title: "random frames always leave the right screen",
    hint: 'Follow your last frame by hand. "\\x1b[K" after a line that fills its row erases that line\'s last character.',
    run(solution) {
      const random = seeded(6);
      const line = () =>
        random.pick(["", "a", "a", "bb", "> ", "a longer line", "x".repeat(19), "y".repeat(20), "z".repeat(23)]);
      for (let round = 0; round < 150; round++) {
        const draw = screen(solution);
        let live: string[] = [];
        // Short runs come first, so that a failure is as short as it can be.
        for (let frame = 0; frame < 2 + round / 30; frame++) {
          const kept = (index: number) => (random.below(3) > 0 ? live[index] : undefined);
          live = Array.from({ length: 1 + random.below(7) }, (_, index) => kept(index) ?? line());
          draw(random.listOf(random.pick([0, 0, 0, 1, 2]), line), live);
        }
      }
    },
  },
];
