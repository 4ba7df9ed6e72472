// Turns results into Markdown tables. A result is `{ agent, form, runs: [figures], error? }`.

export const AGENT_NAMES = {
  pith: "pith",
  pi: "Pi",
  codex: "Codex",
  opencode: "opencode",
  jcode: "jcode",
  goose: "goose",
};

export function median(values) {
  const sorted = values.toSorted((a, b) => a - b);
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
}

function amount(value, unit) {
  const digits = value < 1 ? 2 : value < 20 ? 1 : 0;
  return `${value.toLocaleString("en-US", { minimumFractionDigits: digits, maximumFractionDigits: digits })} ${unit}`;
}

export function table(head, rows) {
  const line = (cells) => `| ${cells.join(" | ")} |`;
  return [line(head), `|${"---|".repeat(head.length)}`, ...rows.map(line)].join("\n");
}

/** The agent's best form: a number, "failed" if no form did the work, or undefined if none took part. */
function best(results, agent, figure) {
  const forms = results.filter((result) => result.agent === agent);
  const finished = forms.filter((result) => !result.error);
  if (finished.length === 0) return forms.length > 0 ? "failed" : undefined;
  return Math.min(...finished.map(({ runs }) => median(runs.map((figures) => figures[figure]))));
}

const cell = (value, unit) => (typeof value === "number" ? amount(value, unit) : (value ?? ""));

/** Rounded against pith, so that a near miss never reads as the target. */
function describe(ratio) {
  const scale = ratio < 2 ? 100 : 10;
  if (ratio >= 1) return `${Math.floor(ratio * scale) / scale}x`;
  return `${Math.ceil((1 / ratio) * scale) / scale}x worse`;
}

function raceRow({ figure, label, unit, target }, { results, whySkipped }) {
  const values = Object.keys(AGENT_NAMES).map((agent) => best(results, agent, figure));
  const [ours, ...theirs] = values;
  const rivals = theirs.filter((value) => typeof value === "number");
  const cells = [label, ...values.map((value) => cell(value, unit))];
  if (whySkipped) return [...cells, "", describe(target), `skipped: ${whySkipped}`];
  if (typeof ours !== "number" || rivals.length === 0) return [...cells, "", describe(target), "not judged"];
  const ratio = Math.min(...rivals) / ours;
  return [...cells, describe(ratio), describe(target), ratio >= target ? "met" : "**missed**"];
}

/** `outcomes` are `{ scenario, results, whySkipped? }`. */
export function raceTable(outcomes) {
  const rows = outcomes.flatMap((outcome) => outcome.scenario.rows.map((row) => raceRow(row, outcome)));
  const met = rows.filter((cells) => cells.at(-1) === "met").length;
  const head = ["Work", ...Object.values(AGENT_NAMES), "pith's lead", "Target", "Result"];
  return `${table(head, rows)}\n\n${met} of ${rows.length} targets met.`;
}

/** `outcomes` are `{ scenario, small, large }`, with results at the two sizes. */
export function scaleTable(outcomes) {
  const rows = outcomes.flatMap(({ scenario, small, large }) =>
    scenario.rows.map(({ figure, label, unit }) => {
      const values = [small, large].map((results) => best(results, "pith", figure));
      const growth = values[1] / values[0];
      const sizes = scenario.size.map((part) => part.toLocaleString("en-US")).join(" ");
      return [label, sizes, ...values.map((value) => cell(value, unit)), growth ? `${growth.toFixed(1)}x` : ""];
    }),
  );
  return table(["Work", "Size", "At that size", "At ten times", "Growth"], rows);
}

/** One form's medians, for the log. */
export function progressLine(scenario, { agent, form, runs, error }) {
  const figure = (row) => `${row.figure} ${amount(median(runs.map((figures) => figures[row.figure])), row.unit)}`;
  const outcome = error ? `FAILED: ${error.message}` : `${scenario.rows.map(figure).join(", ")} (${runs.length} runs)`;
  return `${scenario.name}: ${agent} (${form}): ${outcome}`;
}
