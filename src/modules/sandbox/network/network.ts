// Decides where a command may connect, and keeps what the model must be told of it.

import { join } from "node:path";
import { messageOf, orUndefined, type Pith, readText } from "../../../core.ts";
import type { Gate, Proxy as ProxySetup, Route, SocketCall } from "../gate.ts";
import { hostName } from "./greeting.ts";
import { Hosts } from "./hosts.ts";
import { isLocal, portOf, usersProxies, variablesForRelay } from "./proxies.ts";
import { type Commands, Questions } from "./questions.ts";
import { type Judge, Relay, type Target } from "./relay.ts";
import type { Remotes } from "./remotes.ts";

const DNS_PORT = 53;
/** A resolver connects to these only to sort its answers, and a client that finds QUIC closed turns to TCP. */
const QUIETLY_REFUSED_UDP_PORTS = [0, 80, 443];
const MAX_NOTES = 10;
const ONE_PORT =
  "Commands are not watched here, so they reach hosts through pith's proxy, and on one port number pith cannot stop them. " +
  "A program that ignores HTTP_PROXY reaches only the local ports that you allow, as with --allow-host localhost:5432.";

export class Network implements Gate, Judge {
  readonly #hosts: Hosts;
  readonly #questions: Questions;
  readonly #notes = new Set<string>();
  /** By port, the address of a datagram that was refused. */
  readonly #refusedDatagrams = new Map<number, string>();
  #relay: Relay | undefined;

  constructor(
    private readonly pith: Pith,
    remotes: Remotes,
    commands: Commands,
  ) {
    this.#questions = new Questions(pith, commands);
    this.#hosts = new Hosts(pith, remotes);
  }

  async route(given: SocketCall): Promise<Route> {
    const call = { ...given, address: hostName(given.address) ?? given.address };
    const { protocol, address, port } = call;
    const isHere = isLocal(address) || (await this.#hosts.isOwnAddress(address));
    // A proxy on this machine leads to every host, so it is the one part of loopback that goes through the relay.
    const isProxy = protocol === "tcp" && usersProxies(this.pith.options.env).some((proxy) => portOf(proxy) === port);
    if ((isHere && !isProxy) || this.#hosts.isOpen) return "direct";
    if (protocol === "udp") return this.#routeDatagram(call);
    // A refused datagram to the same port was only the resolver at work.
    this.#refusedDatagrams.delete(port);
    const relay = this.#startRelay();
    return { port: await relay.port, onConnect: (localPort) => relay.expect(localPort, call) };
  }

  async proxy(): Promise<ProxySetup | undefined> {
    if (this.#hosts.isOpen) return undefined;
    if (process.platform === "linux") this.pith.ui.warnOnce(ONE_PORT);
    const port = await this.#startRelay().port;
    const env = await variablesForRelay(this.pith.options.env, port, join(this.pith.tools.context.logFolder, "bin"));
    return { env, ports: [port, ...this.#hosts.localPorts] };
  }

  close(): void {
    this.#relay?.close();
  }

  async admit(target: Target): Promise<string | undefined> {
    const { name, address, port } = target;
    if (name && !address && isLocal(name)) return name;
    const host = name && !isLocal(name) ? name : address;
    if (!host) return undefined;
    const ofAddress = address ? await this.#hosts.judge(address, port, true) : undefined;
    const verdict = ofAddress?.is === "denied" ? ofAddress : await this.#hosts.judge(host, port);
    if (verdict.is === "allowed") return host;
    if (verdict.is === "denied") return this.#refuse(host, verdict.why);
    // A server that is allowed by its address may be called by any name, unless a rule asks about that name.
    if (ofAddress?.is === "allowed" && !verdict.isByRule) return address;
    if (!this.pith.ui.available || !this.pith.hears("host_approval")) {
      const wayOut = `It is not an allowed host. To allow it, start pith with --allow-host ${host}.`;
      return this.#refuse(host, verdict.isByRule ? `${verdict.why} Nobody can be asked.` : wayOut);
    }
    const refusal = await this.#questions.ask(host, verdict.why, target);
    if (!refusal) return host;
    this.#note(`The sandbox refused a connection to ${host}. ${refusal}`);
  }

  nameOf(address: string, pid: number): Promise<string | undefined> {
    return this.#hosts.nameOf(address, this.#questions.commandOf(pid));
  }

  isUsersProxy(address: string, port: number): Promise<boolean> {
    return this.#hosts.isUsersProxy(address, port);
  }

  /** The client sees only a closed connection. */
  unreachable(host: string, port: number, error: unknown): void {
    if (!isLocal(host))
      this.#note(`${host} is allowed, but its port ${port} could not be reached: ${messageOf(error)}`);
  }

  /** Gives what the model has not yet been told. */
  async finishCall(hasFailed: boolean): Promise<string[]> {
    this.#questions.withdrawIdle();
    await this.#relay?.settle();
    for (const [port, address] of hasFailed ? this.#refusedDatagrams : []) {
      this.#note(`The sandbox refused UDP to ${address}, port ${port}. It needs --allow-host ${address}.`);
    }
    const notes = [...this.#notes];
    this.#notes.clear();
    this.#refusedDatagrams.clear();
    return notes;
  }

  /** A datagram carries no name and cannot wait for a question, so only the resolver and the rules let one out. */
  async #routeDatagram({ address, port }: SocketCall): Promise<Route> {
    const resolvers = () => orUndefined(() => readText("/etc/resolv.conf"))?.match(/(?<=^nameserver\s+)[^\s%]+/gm);
    if (port === DNS_PORT && resolvers()?.some((one) => one.toLowerCase() === address)) return "direct";
    if (QUIETLY_REFUSED_UDP_PORTS.includes(port)) return "refuse";
    const host = (await this.#hosts.ruledNameOf(address)) ?? address;
    if ((await this.#hosts.judge(host, port, true)).is === "allowed") return "direct";
    this.#refusedDatagrams.set(port, address);
    return "refuse";
  }

  #refuse(host: string, why: string): undefined {
    const note = `The sandbox refused a connection to ${host}. ${why}`;
    if (this.#notes.size < MAX_NOTES) this.pith.ui.warnOnce(note);
    this.#note(note);
  }

  #note(text: string): void {
    if (this.#notes.size < MAX_NOTES) this.#notes.add(text);
  }

  #startRelay(): Relay {
    this.#relay ??= new Relay(this, this.pith.options.env);
    return this.#relay;
  }
}
