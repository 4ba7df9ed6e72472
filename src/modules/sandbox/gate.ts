// What the sandbox asks of the code in network/, which decides where commands may connect.

/** A command's `connect`, or a datagram that it sends to an address. Local sockets never come here. */
export interface SocketCall {
  /** `udp` stands for every datagram socket, so also for ping's. */
  protocol: "tcp" | "udp";
  /** Connecting a `udp` socket sends nothing yet, but what is sent through it afterwards is not seen. */
  kind: "connect" | "send";
  /** An IPv4 address inside an IPv6 one is given as IPv4. */
  address: string;
  port: number;
  /** The `pid` of the `RunningCommand` that the caller descends from. */
  command(): number;
}

/**
 * `direct` goes to the address that was asked for, and `refuse` fails with EACCES. A detour connects the socket to a
 * port on 127.0.0.1 instead, and for a `send` counts as `refuse`. `onConnect` gets the socket's own port before the
 * event loop turns, so the relay can tell which call a connection came from.
 */
export type Route = "direct" | "refuse" | { port: number; onConnect(localPort: number): void };

/** Without the watcher, commands get the variables `env`, and can connect only to the TCP `ports`. */
export interface Proxy {
  env: Record<string, string>;
  ports: number[];
  /** A server has started on this machine whose port is not among them. */
  missesPort?(): boolean;
}

export interface Gate {
  /** The call waits for a promise. Not asked about datagrams to loopback, nor in a mode without network. */
  route(call: SocketCall): Route | Promise<Route>;
  /** Asked before a sandbox starts without the watcher. Undefined leaves the network open. */
  proxy(): Promise<Proxy | undefined>;
}
