// Values that stand further from a secret's name than an assignment's does: on the next line, in a table, or as the new
// version beside the old one in a diff. Much else stands in such places too, so a value must look random to count.

import type { Span } from "./values.ts";

/** What may stand between a name and such a value. */
export const LOOSE_JOINT = new RegExp(
  `(?:${[
    // The next line, as after a formatter, in a block of YAML or in a diff by words.
    /["']?[ \t]?[:=][ \t]?(?:[>|]-?)?[ \t]?\r?\n[-+]?[ \t]{0,40}/,
    // A diff by words, Python's `b"…"`, and make's `?=`.
    /["']?[ \t]{0,20}(?:[:=][ \t]{0,20}(?:\[-|\{\+|[bru](?=["']))|\?=[ \t]{0,20})/,
    // Columns, with a rule between them or without. The last is the three bytes of `│`.
    /[ \t]{2,60}|\t| {0,60}(?:\||\xe2\x94\x82) {0,60}/,
    // A variable of Terraform's.
    /" \{[^}]{0,200}?\bdefault {1,20}= /,
  ]
    .map(({ source }) => source)
    .join("|")})(?=["']?[\\w+/.~-]{12})`,
);

/** It leaves out a last `-` or `+`, with which a diff by words closes a version. */
const WORD = /["']?([\w+/.~-]{12,4096}(?<![-+])=*)/dy;
/** From one version of a value to the next: `[-old-]{+new+}`, a line that starts with `+`, or `"old" -> "new"`. */
const TO_NEXT_VERSION = /["']?[,;]?(?:-\]\{\+|\r?\n\+[ \t]{0,40}| -> |(?="))/y;
/** A diff of Kubernetes' form has the name once, and a `value` line for each version. */
const NEW_VALUE_LINE = /["']?,?\r?\n\+[ \t]{0,40}"?value"?: ?["']?([^\s"']{6,4096})/dy;

type Test = (value: string) => boolean;

/** The value at `start` if it passes, and then its later versions. */
export function* versionsAt(text: string, start: number, isRandomSecret: Test): Generator<Span> {
  for (let at: number | undefined = start; at !== undefined; ) {
    const span = capturedAt(text, at, WORD);
    if (!span || !isRandomSecret(text.slice(...span))) return;
    yield span;
    at = nextVersionAfter(text, span[1]);
  }
}

/** The later versions of a value that ends at `end`. */
export function* versionsAfter(text: string, end: number, isSecret: Test, isRandomSecret: Test): Generator<Span> {
  const onOwnLine = capturedAt(text, end, NEW_VALUE_LINE);
  if (onOwnLine && isSecret(text.slice(...onOwnLine))) yield onOwnLine;
  const next = nextVersionAfter(text, end);
  if (next !== undefined) yield* versionsAt(text, next, isRandomSecret);
}

function nextVersionAfter(text: string, end: number): number | undefined {
  TO_NEXT_VERSION.lastIndex = end;
  return TO_NEXT_VERSION.test(text) ? TO_NEXT_VERSION.lastIndex : undefined;
}

function capturedAt(text: string, at: number, pattern: RegExp): Span | undefined {
  pattern.lastIndex = at;
  return pattern.exec(text)?.indices?.[1];
}
