import { expect, jest, test } from "bun:test";
import { Activity } from "../../../src/modules/tui/activity.ts";
import { FRAME_MS, Screen } from "../../../src/modules/tui/terminal/screen.ts";
import { afterTest } from "../../support/scratch.ts";

test("once a run has ended, no timer is left to wake pith", () => {
  jest.useFakeTimers();
  afterTest(() => jest.useRealTimers());
  const device = { size: { columns: 40, rows: 5 }, write() {}, open() {} };
  const screen = new Screen(device, { render: () => activity.lines("") }, {});
  const activity = new Activity(() => screen.redraw());
  screen.open();
  activity.handle({ type: "agent_start" });
  jest.advanceTimersByTime(1000);
  expect(jest.getTimerCount()).toBeGreaterThan(0);
  activity.handle({ type: "agent_settled" });
  jest.advanceTimersByTime(1000);
  expect(jest.getTimerCount()).toBe(0);
});

test("what follows from a key is drawn without waiting out a frame, and other changes do wait", () => {
  jest.useFakeTimers();
  afterTest(() => jest.useRealTimers());
  let [text, written, press] = ["", "", undefined];
  const device = {
    size: { columns: 40, rows: 5 },
    write: (data) => (written += data),
    open: ({ onKeys }) => (press = onKeys),
  };
  const screen = new Screen(device, { render: () => [text], handleKey() {} }, {});
  function isShownSoon(next) {
    text = next;
    screen.redraw();
    jest.advanceTimersByTime(FRAME_MS / 5);
    return written.includes(next);
  }
  jest.advanceTimersByTime(1000);
  screen.open();
  expect(isShownSoon("news")).toBe(false);
  press([{ name: "enter" }]);
  expect(isShownSoon("picker")).toBe(true);
});
