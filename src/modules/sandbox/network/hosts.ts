// What the rules, the user's earlier answers and their set-up say about a host, and which host has an address.

import { lookup } from "node:dns/promises";
import { isIP } from "node:net";
import { hostname, networkInterfaces } from "node:os";
import { type Decision, type Pith, within } from "../../../core.ts";
import { brokenRule, matchingRule, type Permissions, patternOf } from "../../../shared/rules.ts";
import { hostName } from "./greeting.ts";
import { portOf, usersProxies } from "./proxies.ts";
import type { Remotes } from "./remotes.ts";
import { SetUp } from "./set-up.ts";

export type Verdict = Decision | { decision: "ask"; why: string; isByRule?: boolean };

const LOOKUP_MS = 3000;

export class Hosts {
  /** All addresses that a name has had, because a big site gives other ones from one minute to the next. */
  readonly #addresses = new Map<string, Set<string>>();
  #setUp: SetUp | undefined;

  constructor(
    private readonly pith: Pith,
    private readonly remotes: Remotes,
  ) {}

  /** Every host is allowed, so nothing needs the relay. */
  get isOpen(): boolean {
    const isRestricted = (list: keyof Permissions) => this.#rules(list).some((rule) => /^(net|\*)(\(|$)/.test(rule));
    return (
      this.#rules("allow").includes("net(*)") && !isRestricted("deny") && !isRestricted("ask") && !this.#isRuleLost
    );
  }

  /** The ports that rules such as `net(localhost:5432)` name. */
  get localPorts(): number[] {
    return this.#rules("allow").flatMap(
      (rule) => Number(rule.match(/^net\((?:localhost|127\.0\.0\.1):(\d+)\)$/)?.[1]) || [],
    );
  }

  /** With `byRulesAlone`, the package managers are not asked. */
  async judge(host: string, port: number, byRulesAlone = false): Promise<Verdict> {
    const [deny, ask, allow] = (["deny", "ask", "allow"] as const).map((list) => this.#ruleFor(list, host, port));
    if (deny) return { decision: "denied", by: "rule", reason: `The rule "${deny}" forbids it.` };
    if (this.#isRuleLost) return { decision: "ask", why: "A setting that may restrict it cannot be read." };
    if ((await this.#remembered()).includes(host)) return { decision: "allowed", by: "remembered" };
    if (ask && ask.length >= (allow?.length ?? 0))
      return { decision: "ask", why: `The rule "${ask}" asks first.`, isByRule: true };
    if (allow && patternOf(allow)) return { decision: "allowed", by: "rule", reason: allow };
    if (!byRulesAlone && (await this.#learnt.until(() => this.#learnt.hosts.has(host))))
      return { decision: "allowed", by: "policy", reason: "A package manager or git remote of yours names it." };
    return {
      decision: "ask",
      why: "No rule allows this host, and no package manager or git remote of yours names it.",
    };
  }

  /** A host with this address that a rule or an earlier answer names. */
  async ruledNameOf(address: string): Promise<string | undefined> {
    const rules = [...this.#rules("deny"), ...this.#rules("ask"), ...this.#rules("allow")];
    const named = rules.flatMap((rule) => rule.match(/^net\(([\w.-]+)(:\d+)?\)$/)?.[1] ?? []);
    return this.#withAddress([...named, ...(await this.#remembered())], address);
  }

  /** For a protocol that sends no name. A guess from the command or a new remote only gives the question a name. */
  async nameOf(address: string, command = ""): Promise<string | undefined> {
    const known = () => this.#withAddress([...this.#learnt.hosts], address);
    const words = [...this.remotes.now(), command].join(" ").toLowerCase();
    const guesses =
      words.match(/(?<=@|:\/\/|\/dev\/tcp\/)[\w.-]+(?![\w.:-]*@)|(?<![\w./-])[a-z][\w-]*(\.[\w-]+)+/g)?.slice(0, 20) ??
      [];
    return (
      (await this.ruledNameOf(address)) ??
      (await known()) ??
      (await this.#learnt.until().then(known)) ??
      this.#withAddress(guesses, address)
    );
  }

  /** Java and others reach a server on this machine by the machine's name, which need not stand for loopback. */
  async isOwnAddress(address: string): Promise<boolean> {
    const isOnInterface = Object.values(networkInterfaces()).some((all) => all?.some((one) => one.address === address));
    return isOnInterface && (await this.#withAddress([hostname()], address)) !== undefined;
  }

  async isUsersProxy(address: string, port: number): Promise<boolean> {
    const onPort = usersProxies(this.pith.options.env).filter((proxy) => portOf(proxy) === port);
    const inVariables = onPort.flatMap((proxy) => hostName(proxy.host) ?? []);
    if (await this.#withAddress(inVariables, address)) return true;
    await this.#learnt.until();
    return (await this.#withAddress([...this.#learnt.proxies], address)) !== undefined;
  }

  get #learnt(): SetUp {
    this.#setUp ??= new SetUp(this.pith, this.remotes.usersOwn());
    return this.#setUp;
  }

  get #isRuleLost(): boolean {
    return this.pith.settingLayers.merged.isGuardLost || brokenRule(this.pith) !== undefined;
  }

  async #remembered(): Promise<string[]> {
    return (await this.pith.fire("remembered_hosts", { hosts: [] })).hosts;
  }

  /** People also write a host as a URL, in capitals or in brackets, and a deny rule must not miss for that. */
  #rules(list: keyof Permissions): string[] {
    const { settings, options } = this.pith;
    const flags = list === "allow" ? (options.allowHost ?? []).map((host) => `net(${host})`) : [];
    const all = [...(settings.permissions?.[list] ?? []), ...flags];
    return all.map((rule) => rule.toLowerCase().replace(/(?<=\()\w+:\/\/|[[\]]|\.?(\/.*)?(?=\)$)/g, ""));
  }

  #ruleFor(list: keyof Permissions, host: string, port: number): string | undefined {
    const ruleFor = (subject: string) =>
      matchingRule(this.pith, list, { name: "net", kind: "other", subject }, this.#rules(list));
    return ruleFor(`${host}:${port}`) ?? ruleFor(host);
  }

  async #withAddress(names: string[], address: string): Promise<string | undefined> {
    const found = () => names.find((name) => name === address || this.#addresses.get(name)?.has(address));
    if (!found())
      await within(LOOKUP_MS, Promise.all(names.filter((name) => !isIP(name)).map((name) => this.#lookUp(name))));
    return found();
  }

  async #lookUp(name: string): Promise<void> {
    const answers = await lookup(name, { all: true }).catch(() => []);
    for (const { address } of answers) this.#addresses.getOrInsertComputed(name, () => new Set()).add(address);
  }
}
