// Lab 10: a differential frame. The renderer remembers what it drew, and sends only the rows that changed.
// A finished line is sent once and then belongs to the terminal, so a frame costs the same however long the transcript.
//
// Try: draw 30 live rows on this screen of 24. Why must the live area stay shorter than the screen?

import { expect, test } from "bun:test";
import { CARET, Renderer } from "../src/core/renderer/renderer.ts";

test("a frame holds only what changed", () => {
  const renderer = new Renderer({ columns: 80, rows: 24 });
  function draw(title, finished, live) {
    const bytes = renderer.frame(finished, live);
    console.log(title.padEnd(18), JSON.stringify(bytes).replaceAll("\\u001b", "␛"));
    return bytes;
  }

  draw("first frame", [], ["Thinking 1s", `> hi${CARET}`, "footer"]);

  const tick = draw("one row changes", [], ["Thinking 2s", `> hi${CARET}`, "footer"]);
  expect(tick).toContain("Thinking 2s");
  expect(tick).not.toContain("footer");
  // Between these two, the terminal shows nothing, so no half-drawn frame is ever seen.
  expect(tick).toStartWith("\x1b[?2026h");
  expect(tick).toEndWith("\x1b[?2026l");

  expect(draw("nothing changes", [], ["Thinking 2s", `> hi${CARET}`, "footer"])).toBe("");
  expect(draw("the caret moves", [], ["Thinking 2s", `> h${CARET}i`, "footer"])).not.toContain("hi");

  expect(draw("a line finishes", ["The answer."], [`> hi${CARET}`, "footer"])).toContain("The answer.");
  expect(draw("typing goes on", [], [`> hi!${CARET}`, "footer"])).not.toContain("The answer.");
  console.log("lab 10 passed");
});
