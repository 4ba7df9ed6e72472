// Made-up hosts, for a network namespace that has these addresses. Each server notes what arrives.

import { createSocket } from "node:dgram";
import { once } from "node:events";
import { connect, createServer } from "node:net";
import { afterTest, scratch } from "../support/scratch.ts";

export const ADDRESSES = {
  "good.test": "203.0.113.1",
  "evil.test": "203.0.113.2",
  "files.test": "203.0.113.3",
  "proxy.test": "203.0.113.4",
  "dns.test": "203.0.113.53",
  "six.test": "2001:db8::6",
};
const SIX = Buffer.from("20010db8000000000000000000000006", "hex");

/** Every host serves HTTP on 80, TLS on 443, a greeting on 22, and takes UDP on 9999. Proxies listen on 3128. */
export async function world() {
  const arrived = [];
  const folder = scratch();
  const names = Object.keys(ADDRESSES).map((name) => `DNS:${name}`);
  const request =
    "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key -out cert -subj /CN=test";
  Bun.spawnSync([...request.split(" "), "-addext", `subjectAltName=${names}`], { cwd: folder });
  const tls = { key: Bun.file(`${folder}/key`), cert: Bun.file(`${folder}/cert`) };

  for (const [name, hostname] of Object.entries(ADDRESSES)) {
    async function fetch(request) {
      const { pathname } = new URL(request.url);
      arrived.push(`${name} ${pathname}`);
      if (pathname.endsWith("/config.json")) return Response.json({ dl: "https://files.test/crates" });
      if (pathname === "/simple/pip/") return new Response('<a href="https://files.test/pip-1.0.tar.gz">pip</a>');
      return new Response(pathname === "/echo" ? await request.bytes() : `hello from ${name}\n`);
    }
    const servers = [Bun.serve({ hostname, port: 80, fetch }), Bun.serve({ hostname, port: 443, tls, fetch })];
    afterTest(() => Promise.all(servers.map((server) => server.stop(true))));
    await listen(hostname, 22, (client) => {
      client.write("SSH-2.0-made-up\r\n");
      client.once("data", (data) => arrived.push(`${name} ${String(data).slice(0, 7)}`) && client.end());
    });
    await listenForUdp(hostname, 9999, (data) => void arrived.push(`${name} ${data}`));
  }
  await listenForUdp(ADDRESSES["dns.test"], 53, answerQuery);
  for (const host of [ADDRESSES["proxy.test"], "127.0.0.1"])
    await listen(host, 3128, (client) => proxy(client, arrived));
  return { arrived, certificate: `${folder}/cert` };
}

async function listen(host, port, serve) {
  const server = createServer((client) => serve(client.on("error", () => {}))).listen(port, host);
  await once(server, "listening");
  afterTest(() => server.close());
}

async function listenForUdp(host, port, answer) {
  const socket = createSocket(host.includes(":") ? "udp6" : "udp4");
  socket.on("message", (data, from) => {
    const reply = answer(data);
    if (reply) socket.send(reply, from.port, from.address);
  });
  await once(socket.bind(port, host), "listening");
  afterTest(() => socket.close());
}

function answerQuery(query) {
  const labels = [];
  let at = 12;
  for (; query[at] > 0; at += query[at] + 1) labels.push(query.toString("latin1", at + 1, at + 1 + query[at]));
  const [address, type] = [ADDRESSES[labels.join(".").toLowerCase()], query[at + 2]];
  const data = address?.includes(":") ? SIX : address?.split(".").map(Number);
  const record =
    data?.length === { 1: 4, 28: 16 }[type] ? [0xc0, 12, 0, type, 0, 1, 0, 0, 0, 60, 0, data.length, ...data] : [];
  const header = [query[0], query[1], 0x81, address ? 0x80 : 0x83, 0, 1, 0, Math.sign(record.length), 0, 0, 0, 0];
  return Buffer.from([...header, ...query.subarray(12, at + 5), ...record]);
}

function proxy(client, arrived) {
  client.once("data", (head) => {
    const [method, target] = String(head).split(" ");
    const url = new URL(method === "CONNECT" ? `http://${target}` : target);
    const login = atob(String(head).match(/^proxy-authorization: basic (\S+)/im)?.[1] ?? "");
    arrived.push(`proxy ${login} ${url.hostname}`);
    const server = connect(Number(url.port || 80), ADDRESSES[url.hostname]).on("error", () => client.destroy());
    if (method === "CONNECT") client.write("HTTP/1.1 200 OK\r\n\r\n");
    else server.write(String(head).replace(target, url.pathname));
    client.pipe(server).pipe(client);
  });
}
