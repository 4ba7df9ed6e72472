// The relay: a port on loopback through which commands reach other hosts. A connection comes in one of two ways.
//
//   The watcher has detoured a `connect`. The relay knows the address, and reads the name from the first bytes.
//   Without the watcher, the proxy variables point here, and the client names its host as it would to any HTTP proxy.
//
// Either way the relay dials the name that was allowed, not the client's address, so claiming an allowed name on the
// way to another server gains nothing. After that it only copies bytes.

import { once } from "node:events";
import { type AddressInfo, connect, createServer, type Socket } from "node:net";
import { connect as connectWithTls } from "node:tls";
import { type Env, within } from "../../../core.ts";
import type { SocketCall } from "../gate.ts";
import { END_OF_HEAD, type Greeting, hostName, MAX_GREETING_BYTES, parseGreeting } from "./greeting.ts";
import { portOf, proxyFor } from "./proxies.ts";

export interface Target {
  name?: string;
  address?: string;
  port: number;
  /** Of the command's shell, where that is known. */
  pid?: number;
  /** Closed once nobody waits for the answer. */
  client: Socket;
}

interface Detour {
  address: string;
  port: number;
  pid: number;
  onSettled(): void;
}

export interface Judge {
  /** The host to dial, or undefined for a refusal. */
  admit(target: Target): Promise<string | undefined>;
  /** A name that is known to have this address. */
  nameOf(address: string, pid: number): Promise<string | undefined>;
  isUsersProxy(address: string, port: number): Promise<boolean>;
  unreachable(host: string, port: number, error: unknown): void;
}

/** How long a client may be silent before it is taken to wait for the server, as in SMTP or MySQL. */
const SILENCE_MS = { toKnownName: 200, toOthers: 2000 };
const SETTLE_MS = 3000;
const WEB_PORTS = [80, 443];
/**
 * An answer, unlike a closed connection, keeps a package manager from retrying for a minute. The body that it promises
 * never comes, so that a client which ignores the status, as plain `curl` does, fails too.
 */
const FORBIDDEN = "HTTP/1.1 403 Host not allowed by pith\r\nContent-Length: 1\r\nConnection: close\r\n\r\n";
const TLS_ACCESS_DENIED = Buffer.from([21, 3, 3, 0, 2, 2, 49]);

export class Relay {
  readonly port: Promise<number>;
  /** By the port that a detoured connection comes from. */
  readonly #detours = new Map<number | undefined, Detour>();
  readonly #clients = new Set<Socket>();
  /** The recent detours that are neither joined to a server nor refused. */
  readonly #unsettled = new Set<Promise<void>>();
  readonly #server = createServer({ allowHalfOpen: true, noDelay: true }, (client) => {
    const detour = this.#detours.get(client.remotePort);
    this.#detours.delete(client.remotePort);
    this.#clients.add(client);
    client.on("error", () => {}).on("close", () => this.#clients.delete(client));
    const opening = new Opening(client);
    const served = detour ? this.#serveDetour(opening, detour) : this.#serveAsProxy(opening);
    served.catch(() => client.destroy()).then(detour?.onSettled);
  });

  constructor(
    private readonly judge: Judge,
    private readonly env: Env,
  ) {
    this.#server.listen({ host: "127.0.0.1", port: 0, backlog: 4096 }).unref();
    this.port = once(this.#server, "listening").then(() => (this.#server.address() as AddressInfo).port);
  }

  expect(localPort: number, { address, port, command }: SocketCall): void {
    const { promise, resolve } = Promise.withResolvers<void>();
    this.#unsettled.add(promise);
    void promise.then(() => this.#unsettled.delete(promise));
    this.#detours.set(localPort, { address, port, pid: command(), onSettled: resolve });
  }

  /** `echo hi > /dev/tcp/host/9` has ended before its host is judged, and its result must still name a refusal. */
  async settle(): Promise<void> {
    await within(SETTLE_MS, Promise.all(this.#unsettled));
    this.#unsettled.clear();
  }

  close(): void {
    this.#server.close();
    for (const client of this.#clients) client.destroy();
  }

  async #serveDetour(opening: Opening, { address, port, pid }: Detour): Promise<void> {
    const { client } = opening;
    let greeting = await within(WEB_PORTS.includes(port) ? Infinity : SILENCE_MS.toKnownName, opening.greeting);
    // A browser opens connections that it never uses.
    if (WEB_PORTS.includes(port) && opening.isEmpty) return void client.destroy();
    const knownName = !greeting || greeting.kind === "other" ? await this.judge.nameOf(address, pid) : undefined;
    greeting ??= (await within(knownName ? 0 : SILENCE_MS.toOthers, opening.greeting)) ?? { kind: "other" };

    if (greeting.kind !== "tunnel" && greeting.kind !== "forward") {
      const host = await this.judge.admit({ name: greeting.host ?? knownName, address, port, pid, client });
      return host ? opening.join(await this.#dial(host, port)) : refuse(client, greeting);
    }
    // The client talks to a proxy. Both the proxy and the host behind it must be allowed.
    const isAllowed =
      ((await this.judge.isUsersProxy(address, port)) || (await this.judge.admit({ address, port, pid, client }))) &&
      (await this.judge.admit({ name: greeting.host, port: greeting.port, pid, client }));
    return isAllowed ? opening.joinProxy(await this.#dial(address, port), greeting) : refuse(client, greeting);
  }

  async #serveAsProxy(opening: Opening): Promise<void> {
    const { client } = opening;
    const greeting = await opening.greeting;
    if (greeting.kind !== "tunnel" && greeting.kind !== "forward") return refuse(client, greeting);
    const { host, port } = greeting;
    if (!(await this.judge.admit({ name: host, port, client }))) return refuse(client, greeting);

    const proxy = proxyFor(this.env, greeting);
    if (proxy) {
      const login = Buffer.from(decodeURIComponent(`${proxy.username}:${proxy.password}`)).toString("base64");
      if (proxy.username) opening.editHead((head) => `${head}\r\nProxy-Authorization: Basic ${login}`);
      const address = hostName(proxy.host) ?? proxy.hostname;
      return opening.joinProxy(await this.#dial(address, portOf(proxy), proxy.protocol === "https:"), greeting);
    }
    const server = await this.#dial(host, port);
    if (greeting.kind === "tunnel") {
      opening.editHead(() => "");
      client.write("HTTP/1.1 200 Connection established\r\n\r\n");
    } else opening.editHead((head) => asLastRequest(head).replace(/ http:\/\/[^/? ]*\/?/, " /"));
    opening.join(server);
  }

  async #dial(host: string, port: number, withTls = false): Promise<Socket> {
    const options = { host, port, allowHalfOpen: true, noDelay: true, autoSelectFamily: true };
    const server = withTls ? connectWithTls(options) : connect(options);
    await once(server, "connect").catch((error) => {
      this.judge.unreachable(host, port, error);
      throw error;
    });
    return server;
  }
}

/** A client that is not yet joined to a server, and what it has sent so far. */
class Opening {
  readonly greeting: Promise<Greeting>;
  #bytes = Buffer.alloc(0);

  constructor(readonly client: Socket) {
    this.greeting = new Promise((resolve) => {
      // Reading goes on during a question, because that is how a client that gives up is noticed.
      client.on("data", (chunk: Buffer) => {
        this.#bytes = Buffer.concat([this.#bytes, chunk]);
        const isFull = this.#bytes.length >= MAX_GREETING_BYTES;
        if (isFull) client.pause();
        const greeting = parseGreeting(this.#bytes);
        if (greeting || isFull) resolve(greeting ?? { kind: "other" });
      });
      for (const event of ["end", "close"]) client.on(event, () => resolve({ kind: "other" }));
    });
  }

  get isEmpty(): boolean {
    return this.#bytes.length === 0;
  }

  /** Replaces the request line and headers. Empty text removes them. */
  editHead(edit: (head: string) => string): void {
    const end = this.#bytes.toString("latin1").match(END_OF_HEAD);
    if (end?.index === undefined) return;
    const head = edit(this.#bytes.toString("latin1", 0, end.index));
    const body = this.#bytes.subarray(end.index + end[0].length);
    this.#bytes = Buffer.concat([Buffer.from(head && `${head}\r\n\r\n`, "latin1"), body]);
  }

  join(server: Socket): void {
    const { client } = this;
    server.on("error", () => client.destroy());
    if (client.destroyed) return void server.destroy();
    client.removeAllListeners("data").on("close", () => server.destroySoon());
    server.write(this.#bytes);
    client.pipe(server).pipe(client);
  }

  /** A second request on this connection could name another host, so the proxy gets only one. */
  joinProxy(proxy: Socket, { kind }: Greeting): void {
    if (kind === "forward") this.editHead(asLastRequest);
    this.join(proxy);
    proxy.once("data", (answer: Buffer) => {
      if (kind !== "tunnel" || /^HTTP\/\S+ 2/.test(answer.toString("latin1"))) return;
      this.client.unpipe(proxy).resume();
      proxy.end();
    });
  }
}

function asLastRequest(head: string): string {
  return `${head.replace(/\r?\n(proxy-)?connection:.*/gi, "")}\r\nConnection: close`;
}

function refuse(client: Socket, { kind }: Greeting): void {
  if (kind === "other") return void client.destroy();
  client.removeAllListeners("data").resume();
  client.end(kind === "tls" ? TLS_ACCESS_DENIED : FORBIDDEN);
}
