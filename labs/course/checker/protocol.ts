// What the process that runs a learner's code tells the command that started it.
//
// Each note is one line on stdout: a marker, then JSON. Whatever the learner's code prints goes down the same pipe, so
// the command knows which check printed it, and knows which check was running when the process had to be stopped.

export interface Failure {
  problem: string;
  expected?: string;
  got?: string;
  /** Replaces the check's own hint. */
  hint?: string;
}

export type Note =
  | { type: "check"; title: string; hint: string; total: number }
  | { type: "given"; text: string }
  | { type: "failed"; failure: Failure }
  | { type: "passed" };

export const MARKER = "\x1ecourse:";

// The learner's code may replace these.
const { log } = console;
const { exit } = process;

export function tell(note: Note): void {
  log(`\n${MARKER}${JSON.stringify(note)}`);
}

/** Ends the process instead of throwing, so that no `catch` in the learner's code can swallow a verdict. */
export function finish(note: Note): never {
  tell(note);
  return exit(0);
}

export function failWith(failure: Failure): never {
  finish({ type: "failed", failure });
}
