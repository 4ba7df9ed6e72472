// Operations without a disk or a process, for tests and examples.

import { type CommandRequest, chooseSpelling, type FileInfo, type Operations, type RunningCommand } from "../core.ts";

/** Stands in for a shell. It resolves to an exit code; `stopped` aborts when the command is told to end. */
type ScriptedShell = (command: string, print: (text: string) => void, stopped: AbortSignal) => Promise<number>;

const CWD = "/project";

const noShell: ScriptedShell = async (command, print) => {
  print(`${command}: command not found\n`);
  return 127;
};

/** `initial` maps paths, relative to `/project`, to content. */
export function memoryOperations(initial: Record<string, string | Uint8Array> = {}, shell = noShell): Operations {
  const files = new Map<string, { content: Buffer; version: string }>();
  let writes = 0;

  const store = (path: string, content: string | Uint8Array): void =>
    void files.set(path, { content: Buffer.from(content), version: String(writes++) });
  const resolve = (path: string): string => chooseSpelling(path, CWD, "/home", stat);

  function list(folder: string): string[] {
    const prefix = folder.replace(/\/?$/, "/");
    const beneath = [...files.keys()].filter((path) => path.startsWith(prefix));
    return [...new Set(beneath.map((path) => path.slice(prefix.length).replace(/\/.*/, "/")))];
  }

  function stat(path: string): FileInfo | undefined {
    const file = files.get(path);
    if (file) return { kind: "file", size: file.content.length, version: file.version };
    return path === CWD || list(path).length > 0 ? { kind: "directory", size: 0, version: "" } : undefined;
  }

  function read(path: string): Buffer {
    const file = files.get(path);
    if (!file) throw new Error(`No such file: ${path}`);
    return Buffer.from(file.content);
  }

  for (const [path, content] of Object.entries(initial)) store(resolve(path), content);
  return {
    resolve: async (path) => resolve(path),
    stat: async (path) => stat(path),
    list: async (path) => list(path),
    readFile: async (path) => read(path),
    async *readChunks(path) {
      yield read(path);
    },
    writeFile: async (path, content) => store(path, content),
    spawn: async (request) => runScripted(shell, request),
  };
}

function runScripted(shell: ScriptedShell, { command, onOutput }: CommandRequest): RunningCommand {
  const stopping = new AbortController();
  let isRunning = true;
  const exited = shell(command, (text) => onOutput(Buffer.from(text)), stopping.signal).finally(() => {
    isRunning = false;
  });
  return {
    pid: 0,
    exited,
    isRunning: () => isRunning,
    survivors: () => [],
    async stop() {
      stopping.abort();
      await exited;
    },
  };
}
