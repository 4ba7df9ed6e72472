// Text from a model, a tool or a file must never control a terminal.

const CONTROLS = /[\x00-\x08\x0b-\x1f\x7f-\x9f]/g;

/** Drops escape sequences and every control character but tab and newline. */
export function plainText(text: string): string {
  return Bun.stripANSI(text).replace(CONTROLS, "");
}
