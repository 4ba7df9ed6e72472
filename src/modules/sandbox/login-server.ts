// Hands git a stored login through a socket, so that the sandbox holds no copy of it. The client is git's own
// `credential-cache`. It sends its question, closes its side, and prints the answer:
//
//   action=get · timeout=900 · protocol=https · host=example.com      →      username=me · password=...
//
// Only a git that is talking to a server is answered. `git credential fill`, which would print the login, gets nothing.

import { programOf, statusOf } from "../../shared/watching.ts";
import { fixedBuffer, SYS, syscall } from "./kernel.ts";

const TRANSPORTS = ["git-remote-http", "git-remote-https", "git-lfs"];
const MAX_QUESTION_LENGTH = 64 * 1024;
const [SOL_SOCKET, SO_PEERCRED] = [1, 17];

export function serveLogins(path: string, lookUp: (question: string) => Promise<string>) {
  const server = Bun.listen<string>({
    unix: path,
    allowHalfOpen: true,
    data: "",
    socket: {
      data(client, chunk) {
        client.data += chunk;
        if (client.data.length > MAX_QUESTION_LENGTH) client.terminate();
      },
      async end(client) {
        // git also asks to store and to erase a login, and no command may change the user's file.
        const question = client.data.match(/^action=get\ntimeout=\d+\n(.*)/s)?.[1];
        const isAnswered = question && isForTransport(peerOf((client as unknown as { fd: number }).fd));
        client.end(isAnswered ? await lookUp(question).catch(() => "") : "");
      },
    },
  });
  server.unref();
  return server;
}

function isForTransport(pid: number): boolean {
  return pid > 1 && (TRANSPORTS.includes(programOf(pid)) || isForTransport(statusOf(pid, "PPid")));
}

/** The process at the other end, or 0. */
function peerOf(socket: number): number {
  const [credentials, length] = [fixedBuffer(12), fixedBuffer(4)];
  length.writeInt32LE(credentials.length);
  syscall(SYS.getsockopt, socket, SOL_SOCKET, SO_PEERCRED, credentials.address, length.address);
  return credentials.readInt32LE();
}
