// Decides where a command may connect, and keeps what the model must be told of it.

import { join } from "node:path";
import { type Decision, messageOf, orUndefined, type Pith, readText } from "../../../core.ts";
import type { Gate, Proxy as ProxySetup, Route, SocketCall } from "../gate.ts";
import { hostName } from "./greeting.ts";
import { Hosts } from "./hosts.ts";
import { listeningPorts, portsGivenOut } from "./local-ports.ts";
import { isLocal, portOf, usersProxies, variablesForRelay } from "./proxies.ts";
import { type Commands, Questions } from "./questions.ts";
import { type Judge, Relay, type Target } from "./relay.ts";
import type { Remotes } from "./remotes.ts";

const DNS_PORT = 53;
/** A resolver connects to these only to sort its answers, and a client that finds QUIC closed turns to TCP. */
const QUIETLY_REFUSED_UDP_PORTS = [0, 80, 443];
const MAX_NOTES = 10;
const UNWATCHED =
  "Commands are not watched here, so they reach hosts through pith's proxy. A program that ignores HTTP_PROXY can reach " +
  "this machine's servers, and pith cannot keep it from other hosts on the same ports, or on those from 32768 up.";

export class Network implements Gate, Judge {
  readonly #hosts: Hosts;
  readonly #questions: Questions;
  readonly #notes = new Set<string>();
  /** By port, the address of a datagram that was refused. */
  readonly #refusedDatagrams = new Map<number, string>();
  readonly #recorded = new Set<string>();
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
    const port = await this.#startRelay().port;
    const env = await variablesForRelay(this.pith.options.env, port, join(this.pith.tools.context.logFolder, "bin"));
    if (process.platform !== "linux") return { env, ports: [port] };
    this.pith.ui.warnOnce(UNWATCHED);
    const proxyPorts = usersProxies(this.pith.options.env).map(portOf);
    const isNoProxy = (one: number): boolean => !proxyPorts.includes(one);
    const servers = (): number[] => listeningPorts().filter(isNoProxy);
    const ports = new Set([port, ...this.#hosts.localPorts, ...servers(), ...portsGivenOut().filter(isNoProxy)]);
    return { env, ports: [...ports], missesPort: () => servers().some((one) => !ports.has(one)) };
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
    const verdict = ofAddress?.decision === "denied" ? ofAddress : await this.#hosts.judge(host, port);
    if (verdict.decision !== "ask") return this.#carryOut(verdict, host, target);
    // A server that is allowed by its address may be called by any name, unless a rule asks about that name.
    if (address && ofAddress?.decision === "allowed" && !verdict.isByRule)
      return this.#carryOut(ofAddress, address, target);
    if (this.pith.ui.available && this.pith.hears("host_approval"))
      return this.#carryOut(await this.#questions.ask(host, verdict.why, target), host, target);
    const wayOut = `It is not an allowed host. To allow it, start pith with --allow-host ${host}.`;
    const reason = verdict.isByRule ? `${verdict.why} Nobody can be asked.` : wayOut;
    return this.#carryOut({ decision: "denied", by: "headless", reason }, host, target);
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
      const reason = `The sandbox refused UDP to ${address}, port ${port}. It needs --allow-host ${address}.`;
      this.#note(reason);
      await this.#record({ decision: "denied", by: "policy", reason }, address, port, undefined);
    }
    const notes = [...this.#notes];
    this.#notes.clear();
    this.#refusedDatagrams.clear();
    return notes;
  }

  /** A datagram carries no name and cannot wait for a question, so only the resolver and the rules let one out. */
  async #routeDatagram({ address, port, command }: SocketCall): Promise<Route> {
    const resolvers = () => orUndefined(() => readText("/etc/resolv.conf"))?.match(/(?<=^nameserver\s+)[^\s%]+/gm);
    if (port === DNS_PORT && resolvers()?.some((one) => one.toLowerCase() === address)) return "direct";
    if (QUIETLY_REFUSED_UDP_PORTS.includes(port)) return "refuse";
    const host = (await this.#hosts.ruledNameOf(address)) ?? address;
    const verdict = await this.#hosts.judge(host, port, true);
    if (verdict.decision === "allowed") {
      await this.#record(verdict, host, port, command());
      return "direct";
    }
    this.#refusedDatagrams.set(port, address);
    return "refuse";
  }

  /** Gives the host if it may be dialled. */
  async #carryOut(verdict: Decision, host: string, { port, pid }: Target): Promise<string | undefined> {
    await this.#record(verdict, host, port, pid);
    if (verdict.decision === "allowed") return host;
    const note = `The sandbox refused a connection to ${host}. ${verdict.reason}`;
    const wasAsked = verdict.by === "user" || verdict.by === "pipeline";
    if (!wasAsked && this.#notes.size < MAX_NOTES) this.pith.ui.warnOnce(note);
    this.#note(note);
  }

  /** An install makes hundreds of connections to one host, and the record needs only the first. */
  async #record(verdict: Decision, host: string, port: number, pid: number | undefined): Promise<void> {
    const key = `${this.#questions.keyOf(host, pid)} ${verdict.decision}`;
    if (this.#recorded.has(key)) return;
    this.#recorded.add(key);
    await this.pith.fire("host_decided", { host, port, command: this.#questions.commandOf(pid), verdict });
  }

  #note(text: string): void {
    if (this.#notes.size < MAX_NOTES) this.#notes.add(text);
  }

  #startRelay(): Relay {
    this.#relay ??= new Relay(this, this.pith.options.env);
    return this.#relay;
  }
}
