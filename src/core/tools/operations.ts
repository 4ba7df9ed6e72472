// All that the tools need from a machine. Implement this to run them elsewhere: in memory, in a container, over SSH.
// A module or an extension may wrap it, which is how the sandbox confines commands.

import type { Env } from "../io/values.ts";

export interface FileInfo {
  /** `special` is a FIFO, a socket or a device. */
  kind: "file" | "directory" | "special";
  size: number;
  /** Changes whenever the content does. */
  version: string;
}

export interface CommandRequest {
  command: string;
  /** The user agreed to run this command outside the sandbox. */
  unsandboxed?: boolean;
  /** The command gets a terminal, where that is possible. */
  terminal?: boolean;
  /** Replaces the usual variables. */
  env?: Env;
  /** Standard output and error, in the order written. The chunk is the callee's only during the call. */
  onOutput(chunk: Uint8Array): void;
}

export interface RunningCommand {
  /** The shell, which leads the process group. */
  pid: number;
  /** The shell's exit code, 128 + n after signal n. All that the shell wrote has been delivered by then. */
  exited: Promise<number>;
  /** Whether the shell, or anything that it started, is still there. */
  isRunning(): boolean;
  /** After `exited`: the processes that the command left running, as `pid command line`. */
  survivors(): string[];
  /** Ends the command and all that it started, by force if asking is not enough. */
  stop(): Promise<void>;
  /** Lets the command outlive pith, where that is possible. From now on it appends to `logPath` itself. */
  keep?(logPath: string): void;
  /** Only a command with a terminal has this. */
  type?(keys: string): void;
}

export interface FileOperations {
  /** Turns a tool's `path` argument into the one absolute name of that file, which need not exist. */
  resolve(path: string): Promise<string>;
  stat(path: string): Promise<FileInfo | undefined>;
  /** A folder's name ends in a slash. */
  list(path: string): Promise<string[]>;
  readFile(path: string): Promise<Buffer>;
  /** The file in pieces. A piece is valid only until the next is asked for. */
  readChunks(path: string): AsyncIterable<Buffer>;
  /** All or nothing. Creates missing folders. */
  writeFile(path: string, content: Uint8Array): Promise<void>;
  /** Keeps every other pith from changing the file until the result is disposed. */
  lock?(path: string): Promise<Disposable | undefined>;
}

export interface Operations extends FileOperations {
  spawn(request: CommandRequest): Promise<RunningCommand>;
}

/** What the four tools are built from. */
export interface ToolContext {
  operations: Operations;
  /** Where output is kept that is too long for a result. */
  logFolder: string;
  /** The most that one result may hold. It is asked for at each call, because the model can change. */
  outputBytes(): number;
  /** For a command that names no timeout. */
  timeoutSeconds(): number;
}
