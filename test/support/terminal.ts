// The compiled binary in a pty, read through an emulated terminal.

import { emulator } from "./emulator.ts";
import { binary, workspace } from "./pith.ts";
import { afterTest, until } from "./scratch.ts";

const ECHO = 0o10;

export const KEYS = {
  enter: "\r",
  escape: "\x1b[27u",
  up: "\x1b[A",
  down: "\x1b[B",
  altEnter: "\x1b\r",
  altUp: "\x1b[1;3A",
};
export const ctrl = (letter) => String.fromCharCode(letter.charCodeAt(0) & 31);
export const paste = (text) => `\x1b[200~${text}\x1b[201~`;

/** Takes `workspace`'s options, or an existing `place`. `command` replaces the binary and its `args`. */
export function inTerminal({ args = [], columns = 100, rows = 30, place, command, ...options } = {}) {
  const space = place ?? workspace(options);
  const view = emulator(columns, rows);
  const chunks = [];
  const terminal = { cols: columns, rows, data: (_, chunk) => chunks.push(chunk.slice()) && view.write(chunks.at(-1)) };
  const env = { TERM: "xterm-256color", PITH_LOCAL_SERVERS: "", ...space.env };
  // Only a pty that the spawn itself makes comes with a session of its own. Without one, Ctrl+Z would stop the tests.
  const child = Bun.spawn(command ?? [binary(), ...args], { cwd: space.cwd, env, terminal });
  const pty = child.terminal;
  view.terminal.onData((answer) => pty.closed || pty.write(answer));
  afterTest(async () => {
    child.kill("SIGKILL");
    await child.exited;
    pty.close();
  });

  const text = () => view.lines().join("\n");
  const waitFor = (condition, what) =>
    until(condition, what).catch((error) => Promise.reject(new Error(`${error.message}\n${text()}`)));
  const has = (wanted) => (typeof wanted === "string" ? text().includes(wanted) : wanted.test(text()));
  const ui = {
    ...space,
    ...view,
    child,
    pty,
    text,
    waitFor,
    bytes: () => Buffer.concat(chunks).toString(),
    type: (keys) => pty.write(keys),
    shows: (wanted) => waitFor(() => has(wanted), `${wanted} shows`),
    hides: (wanted) => waitFor(() => !has(wanted), `${wanted} goes`),
    /** The row that holds the real cursor. */
    draftIs: (draft) => waitFor(() => view.cursor().line.trimEnd() === `┃ ${draft}`, `the draft is ${draft}`),
    ready: () => ui.shows(/% of \d/),
    /** As a paste, so that no read can join it with the keys before it and make it look like one. */
    send(line) {
      const write = () => pty.write(`${paste(line)}\r`);
      // Until pith has drawn something, the kernel would turn Enter into a line feed.
      return chunks.length > 0 ? write() : until(() => chunks.length > 0).then(write);
    },
    idle: () => ui.shows("Ask anything"),
    resize(newColumns, newRows) {
      view.terminal.resize(newColumns, newRows);
      pty.resize(newColumns, newRows);
    },
    isRestored() {
      const last = (sequence) => ui.bytes().lastIndexOf(sequence);
      const pairs = [
        ["[?2004h", "[?2004l"],
        ["[>5u", "[<u"],
        ["[>4;2m", "[>4m"],
        ["[?25l", "[?25h"],
        ["[?7l", "[?7h"],
      ];
      const modesOff = pairs.every(([on, off]) => last(off) > last(on));
      return modesOff && (pty.localFlags & ECHO) !== 0 && view.terminal.buffer.active.type === "normal";
    },
  };
  return ui;
}
