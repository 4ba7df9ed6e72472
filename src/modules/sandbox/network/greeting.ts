// Reads from a connection's first bytes which host it is meant for. Nothing is decrypted: TLS sends the name in the clear.

import { isIPv6 } from "node:net";

export type Greeting =
  /** For a web server. `host` is missing if the client gave none. */
  | { kind: "tls" | "http"; host?: string }
  /** For an HTTP proxy: `CONNECT host:port`, which asks for a tunnel, or a request with a whole URL. */
  | { kind: "tunnel" | "forward"; host: string; port: number }
  | { kind: "other"; host?: undefined };

export const MAX_GREETING_BYTES = 64 * 1024;
export const END_OF_HEAD = /\r?\n\r?\n/;

const TLS_HANDSHAKE = 22;
const SERVER_NAME_EXTENSION = 0;
const REQUEST_LINE = /^([A-Z-]+) (\S+) HTTP\/1\.\d\r?\n/;
const START_OF_REQUEST_LINE = /^[A-Z-]{0,20}( [^\n]*)?$/;

/** Undefined while more bytes are needed. */
export function parseGreeting(bytes: Buffer): Greeting | undefined {
  if (bytes[0] === TLS_HANDSHAKE) {
    const end = bytes.length < 5 ? Infinity : 5 + bytes.readUInt16BE(3);
    return bytes.length < end ? undefined : { kind: "tls", host: hostName(serverName(bytes.subarray(5, end))) };
  }
  const text = bytes.toString("latin1");
  const [, method, target = ""] = text.match(REQUEST_LINE) ?? [];
  if (!method) return START_OF_REQUEST_LINE.test(text) ? undefined : { kind: "other" };
  const [head = "", body] = text.split(END_OF_HEAD, 2);
  if (body === undefined) return undefined;
  if (method !== "CONNECT" && !target.startsWith("http://")) {
    return { kind: "http", host: hostName(head.match(/^host:[ \t]*(\S+)/im)?.[1]) };
  }
  const url = URL.parse(method === "CONNECT" ? `http://${target}` : target);
  const host = hostName(url?.hostname);
  return host
    ? { kind: method === "CONNECT" ? "tunnel" : "forward", host, port: Number(url?.port || 80) }
    : { kind: "other" };
}

/** One spelling for each host: in lower case, and without a port, brackets or a final dot. */
export function hostName(authority: string | undefined): string | undefined {
  const name =
    authority &&
    URL.parse(`http://${isIPv6(authority) ? `[${authority}]` : authority}`)?.hostname.replace(/^\[|[\].]$/g, "");
  // A name comes from a command, and may end up in a rule, where `*` would fit every host.
  return name && /^[\w.:-]+$/.test(name) ? name : undefined;
}

/** The layout of a ClientHello is in RFC 8446, 4.1.2, and that of the name in RFC 6066, 3. */
function serverName(hello: Buffer): string | undefined {
  try {
    // The message's type and length, the version, and the random bytes.
    let at = 1 + 3 + 2 + 32;
    // The session id, the cipher suites and the compression methods each follow their length.
    for (const lengthBytes of [1, 2, 1]) at += lengthBytes + hello.readUIntBE(at, lengthBytes);
    for (at += 2; hello.readUInt16BE(at) !== SERVER_NAME_EXTENSION; ) at += 4 + hello.readUInt16BE(at + 2);
    return hello.toString("latin1", at + 9, at + 9 + hello.readUInt16BE(at + 7));
  } catch {
    // Reading went past the end, so there is no such extension.
    return undefined;
  }
}
