// `pith audit`: reads and filters the record of tool calls.

import { canonicalPath, isWithin, type Place, writeErr, writeOut } from "../../core.ts";
import { visibleText } from "../../shared/text.ts";
import { parseFlags } from "../../shared/usage.ts";
import { type AuditEntry, auditEntries } from "./log.ts";

const USAGE = `Usage: pith audit [options] [TEXT]

Shows recorded tool calls, oldest first. TEXT keeps those whose arguments hold it.

  --here          only calls made in or beneath this folder
  --session ID    only this session; the start of its id is enough
  --tool NAME     only this tool; net gives the hosts that commands reached for
  --denied        only calls that were refused
  --since WHEN    30m, 12h, 7d, or a date such as 2027-01-31
  -n, --last N    the latest N that fit (default 50; 0 for all)
  --json          one JSON object a line`;

const OPTIONS = {
  here: { type: "boolean" },
  session: { type: "string" },
  tool: { type: "string" },
  denied: { type: "boolean" },
  since: { type: "string" },
  last: { type: "string", short: "n", default: "50" },
  json: { type: "boolean" },
} as const;

const UNIT_MS: Record<string, number> = { m: 60_000, h: 3_600_000, d: 86_400_000 };

export async function listCalls(args: string[], place: Place): Promise<number> {
  const { values, positionals } = parseFlags(args, OPTIONS, USAGE);
  if (!/^\d+$/.test(values.last)) throw new Error(`--last takes a whole number, not "${values.last}".`);
  const since = values.since === undefined ? 0 : parseSince(values.since);
  const here = canonicalPath(place.cwd);
  const text = JSON.stringify(positionals.join(" ")).slice(1, -1);
  const found = auditEntries(place.home).filter(
    (entry) =>
      Date.parse(entry.time) >= since &&
      (!values.here || isWithin(entry.cwd, here)) &&
      (!values.denied || entry.decision === "denied") &&
      (!values.tool || entry.tool === values.tool) &&
      entry.session.startsWith(values.session ?? "") &&
      (!text || JSON.stringify(entry.arguments).includes(text)),
  );
  const lines = found
    .take(Number(values.last) || Infinity)
    .map((entry) => (values.json ? JSON.stringify(entry) : describe(entry)))
    .toArray();
  if (lines.length === 0) writeErr("No recorded tool call fits.\n");
  else writeOut(`${lines.reverse().join("\n")}\n`);
  return 0;
}

function parseSince(text: string): number {
  const [, count, unit = ""] = text.match(/^(\d+)([mhd])$/) ?? [];
  if (count) return Date.now() - Number(count) * (UNIT_MS[unit] ?? 0);
  // With a time of day, a date is read as local, like the times that are shown.
  const time = /^\d{4}-\d\d-\d\d/.test(text) ? Date.parse(text.length === 10 ? `${text}T00:00` : text) : Number.NaN;
  if (Number.isNaN(time)) throw new Error(`--since takes 30m, 12h, 7d or a date such as 2027-01-31, not "${text}".`);
  return time;
}

function describe(entry: AuditEntry): string {
  const date = new Date(entry.time);
  const local = new Date(date.getTime() - date.getTimezoneOffset() * 60_000).toISOString();
  const { host, port, command, path } = entry.arguments;
  const subject = entry.tool === "net" ? `${host}:${port}` : (command ?? path ?? JSON.stringify(entry.arguments));
  const columns = [
    local.slice(0, 19).replace("T", " "),
    entry.session.slice(0, 13),
    `${entry.decision} by ${entry.by}`.padEnd(21),
    entry.sandbox.padEnd(9),
    (entry.exitCode ? `exit ${entry.exitCode}` : (entry.outcome ?? "unknown")).padEnd(8),
    `${entry.tool} ${subject}${entry.reason ? `  # ${entry.reason}` : ""}`,
  ];
  return visibleText(columns.join("  ").replaceAll("\n", "\\n"));
}
