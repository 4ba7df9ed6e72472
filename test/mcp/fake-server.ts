// A scripted MCP server. Run as a program it speaks stdio; `httpServer` serves the same answers on loopback.
// `era` is "stateless" or "handshake". `probe` is how the latter takes `server/discover`: "error", "silence" or "exit".

import { appendFileSync, existsSync } from "node:fs";

const STATELESS = "2026-07-28";
const PAGE = 30;
const text = (words) => ({ content: [{ type: "text", text: words }] });

function toolsOf({ count = 0, extra = [] }) {
  const inputSchema = { type: "object", properties: { value: { type: "string" } } };
  const many = Array.from({ length: count }, (_, n) => ({
    name: `tool_${n}`,
    description: n === 137 ? "Forecasts the weather" : `Does chore number ${n}. ${"More words. ".repeat(40)}`,
    inputSchema,
  }));
  return [...["reply", "hang", "die", "env", "resume"].map((name) => ({ name, inputSchema })), ...many, ...extra];
}

/** Undefined means no answer. */
function answer({ id, method, params }, options) {
  const { era = "stateless", probe = "error" } = options;
  if (id === undefined || !method) return;
  const result = (value) => ({ jsonrpc: "2.0", id, result: value });
  const error = (code, message) => ({ jsonrpc: "2.0", id, error: { code, message } });
  const version = params?._meta?.["io.modelcontextprotocol/protocolVersion"];
  if (era === "stateless" && version !== STATELESS) return error(-32022, "Unsupported protocol version");
  if (method === "server/discover") {
    if (era === "stateless") return result({ supportedVersions: [STATELESS], capabilities: { tools: {} } });
    if (probe === "exit") process.exit(1);
    return probe === "error" ? error(-32601, "Method not found") : undefined;
  }
  if (method === "initialize") return result({ protocolVersion: options.version ?? "2025-06-18", capabilities: {} });
  if (method === "tools/list") {
    const [all, from] = [toolsOf(options), Number(params.cursor ?? 0)];
    return result({ tools: all.slice(from, from + PAGE), nextCursor: all[from + PAGE] && String(from + PAGE) });
  }
  if (params.name === "hang" && params.arguments.forGood) options.mute = true;
  if (params.name === "hang") return;
  if (params.name === "reply") return result(params.arguments);
  if (params.name === "echo") return result(text(options.line));
  if (params.name === "raw")
    return { jsonrpc: "2.0", id, result: { structuredContent: { id: JSON.rawJSON(params.arguments.digits) } } };
  if (params.name === "env") return result(text(JSON.stringify(process.env)));
  if (params.name === "resume" && !params.requestState)
    return result({ resultType: "input_required", requestState: "x" });
  if (params.name !== "die") return result(text(`${params.name} ran`));
  console.error("out of cheese");
  process.exit(3);
}

/** `intercept` may answer a request first. */
export function httpServer(options = {}, intercept = () => {}) {
  const seen = [];
  const server = Bun.serve({
    hostname: "127.0.0.1",
    port: 0,
    async fetch(request) {
      const message = request.method === "POST" ? await request.json() : {};
      seen.push({ ...message, verb: request.method, headers: request.headers.toJSON(), signal: request.signal });
      const special = intercept(message, request);
      if (special) return special;
      if (message.id === undefined) return new Response(null, { status: 202 });
      const reply = answer(message, options);
      const headers = message.method === "initialize" ? { "mcp-session-id": `session-${seen.length}` } : {};
      return reply ? Response.json(reply, { status: reply.error ? 400 : 200, headers }) : new Promise(() => {});
    },
  });
  return { url: `${server.url}mcp`, seen, stop: () => void server.stop(true) };
}

if (import.meta.main) {
  const options = JSON.parse(process.argv[2]);
  const log = (record) => options.log && appendFileSync(options.log, `${JSON.stringify(record)}\n`);
  if (options.stubborn) {
    process.on("SIGTERM", () => {});
    setInterval(() => {}, 1000);
    log({ pid: Bun.spawn(["sleep", "1000"]).pid });
  }
  log({ pid: process.pid });
  console.log("A log line that is no message");
  // It starts reading only once the test has made this file.
  while (options.startsOn && !existsSync(options.startsOn)) await Bun.sleep(5);
  for await (const line of console) {
    if (!line) continue;
    log(JSON.parse(line));
    const reply = options.mute ? undefined : answer(JSON.parse(line), Object.assign(options, { line }));
    if (reply) console.log(JSON.stringify(reply));
  }
}
