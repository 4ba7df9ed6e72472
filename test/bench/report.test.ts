import { expect, test } from "bun:test";
import { raceTable } from "./report.ts";

const scenario = { rows: [{ figure: "wall", label: "work", unit: "ms", target: 5 }] };
const result = (agent, ...walls) => ({ agent, runs: walls.map((wall) => ({ wall })) });
const rowFor = (...results) => raceTable([{ scenario, results }]).split("\n")[2];

test("a target is judged against the median of the best form of the best peer", () => {
  const row = rowFor(result("pith", 20, 900, 21), result("pi", 400), result("pi", 126), result("codex", 300));
  expect(row).toBe("| work | 21 ms | 126 ms | 300 ms |  |  |  | 6x | 5x | met |");
});

test("a near miss is shown as missed", () => {
  expect(rowFor(result("pith", 100), result("pi", 499))).toEndWith("| 4.9x | 5x | **missed** |");
});

test("a contender that did not do the work gets no figure", () => {
  const failed = { ...result("pith", 1), error: new Error("no answer") };
  expect(rowFor(failed, result("pi", 400))).toBe("| work | failed | 400 ms |  |  |  |  |  | 5x | not judged |");
});

test("a row on which pith may be slower says by how much it is", () => {
  const allowance = { rows: [{ ...scenario.rows[0], target: 1 / 1.05 }] };
  const table = (wall) => raceTable([{ scenario: allowance, results: [result("pith", wall), result("pi", 1000)] }]);
  expect(table(1039)).toContain("| 1.04x worse | 1.05x worse | met |");
  expect(table(1051)).toContain("| 1.06x worse | 1.05x worse | **missed** |");
});
