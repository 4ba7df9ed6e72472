// Text that must stay one word in a shell command.

export function shellQuote(text: string): string {
  return `'${text.replaceAll("'", "'\\''")}'`;
}
