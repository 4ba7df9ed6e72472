import { expect, test } from "bun:test";
import { raceTable } from "./report.ts";

const scenario = { rows: [{ figure: "wall", label: "work", unit: "ms", target: 5 }] };
const result = (agent, ...walls) => ({ agent, runs: walls.map((wall) => ({ wall })) });
const rowFor = (...results) => raceTable([{ scenario, results }]).split("\n")[2];

test("a target is judged against the median of the best form of the best peer", () => {
  const row = rowFor(result("pith", 20, 900, 21), result("pi", 400), result("pi", 126), result("codex", 300));
  expect(row).toBe("| work | 21 ms | 126 ms | 300 ms |  | 6.0x | 5x | met |");
});

test("a near miss is shown as missed", () => {
  expect(rowFor(result("pith", 100), result("pi", 499))).toEndWith("| 4.9x | 5x | **missed** |");
});

test("a contender that did not do the work gets no figure", () => {
  const failed = { ...result("pith", 1), error: new Error("no answer") };
  expect(rowFor(failed, result("pi", 400))).toBe("| work | failed | 400 ms |  |  |  | 5x | not judged |");
});
