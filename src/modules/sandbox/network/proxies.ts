// The proxy variables: the user's, which the relay follows, and those that lead commands to the relay.

import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { type Env, isLoopback, replaceFile, shellQuote } from "../../../core.ts";

const SSH_PORT = 22;
/** For ssh, which reads no proxy variable. It asks the relay for a tunnel, skips the answer's two lines and copies. */
const TUNNEL =
  'exec 3<>/dev/tcp/127.0.0.1/$PITH_RELAY_PORT; printf "CONNECT $0:$1 HTTP/1.0\\r\\n\\r\\n" >&3; ' +
  "read -u 3; read -u 3; cat <&0 >&3 & up=$!; cat <&3 & trap 'kill $up $! 2>/dev/null' EXIT; wait $!";

/** For a name or an address. The unspecified address reaches this machine too. */
export function isLocal(host: string): boolean {
  return host === "::1" || host === "::" || isLoopback(`http://${host}`);
}

export function usersProxies(env: Env): URL[] {
  return ["http_proxy", "https_proxy", "all_proxy"].flatMap((name) => proxyIn(env, name) ?? []);
}

export function portOf(url: URL): number {
  return Number(url.port) || { "http:": 80, "https:": 443 }[url.protocol] || 1080;
}

/** The user's proxy that a client would have taken. */
export function proxyFor(
  env: Env,
  { kind, host, port }: { kind: string; host: string; port: number },
): URL | undefined {
  const exceptions = (env.no_proxy ?? env.NO_PROXY ?? "").toLowerCase().split(/[\s,]+/);
  const isException = exceptions.some((entry) => {
    const suffix = entry.replace(/^\*?\./, "").replace(new RegExp(`:${port}$`), "");
    return entry === "*" || `.${host}`.endsWith(`.${suffix}`);
  });
  if (isException || isLocal(host) || port === SSH_PORT) return undefined;
  const proxy = proxyIn(env, kind === "tunnel" ? "https_proxy" : "http_proxy") ?? proxyIn(env, "all_proxy");
  return proxy?.protocol.startsWith("http") ? proxy : undefined;
}

/** `folder` must be one that commands can read and not write. */
export async function variablesForRelay(env: Env, port: number, folder: string): Promise<Record<string, string>> {
  const url = `http://127.0.0.1:${port}`;
  // Landlock opens the relay's port alone, so on Linux loopback goes through the relay too.
  const exceptions = process.platform === "linux" ? "" : "localhost,127.0.0.1,::1";
  const usual = Object.entries({ http_proxy: url, https_proxy: url, all_proxy: url, no_proxy: exceptions });
  const forJava = ["http", "https"].map((scheme) => `-D${scheme}.proxyHost=127.0.0.1 -D${scheme}.proxyPort=${port}`);
  return {
    ...Object.fromEntries([...usual, ...usual.map(([name, value]) => [name.toUpperCase(), value])]),
    NODE_USE_ENV_PROXY: "1",
    JAVA_TOOL_OPTIONS: [env.JAVA_TOOL_OPTIONS ?? [], forJava, "-Daether.connector.http.useSystemProperties=true"]
      .flat()
      .join(" "),
    PITH_RELAY_PORT: String(port),
    PATH: [await sshWrapperIn(folder, env), env.PATH].filter(Boolean).join(":"),
  };
}

async function sshWrapperIn(folder: string, env: Env): Promise<string | undefined> {
  const ssh = Bun.which("ssh", { PATH: env.PATH ?? "" });
  if (!ssh) return undefined;
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  const option = `ProxyCommand=bash -c ${shellQuote(TUNNEL)} %h %p`;
  await replaceFile(join(folder, "ssh"), `#!/bin/sh\nexec ${shellQuote(ssh)} -o ${shellQuote(option)} "$@"\n`, 0o700);
  return folder;
}

function proxyIn(env: Env, name: string): URL | undefined {
  const value = env[name] || env[name.toUpperCase()];
  return (value && URL.parse(value.includes("://") ? value : `http://${value}`)) || undefined;
}
