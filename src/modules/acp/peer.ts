// JSON-RPC 2.0 with the editor, one message a line. Either side may make requests, and none waits for an earlier one.

import type { JsonObject, RpcCommand } from "../../core.ts";
import { isObject, messageOf, parseJson, readLines, schemaProblems } from "../../core.ts";
import { RecordWriter } from "../../shared/record-writer.ts";

const CODES = {
  notJson: -32700,
  notRequest: -32600,
  noMethod: -32601,
  badParams: -32602,
  failed: -32603,
  needsAuth: -32000,
  notFound: -32002,
};

export class AcpError extends Error {
  constructor(
    readonly kind: keyof typeof CODES,
    message: string,
  ) {
    super(message);
  }
}

export class Peer {
  readonly #left = Promise.withResolvers<void>();
  readonly #output = new RecordWriter(this.#left.resolve);
  readonly #asked = new Map<unknown, (result: unknown) => void>();
  readonly #answering = new Set<Promise<void>>();
  #nextId = 0;

  /** A sender that waits for the result never outruns a slow editor. */
  send(message: JsonObject): Promise<void> | undefined {
    return this.#output.write({ jsonrpc: "2.0", ...message });
  }

  /** An error for an answer gives undefined, and so does an editor that has left. */
  request(method: string, params: JsonObject): Promise<unknown> {
    const id = this.#nextId++;
    void this.send({ id, method, params });
    return new Promise((resolve) => this.#asked.set(id, resolve));
  }

  /** Resolves when the editor closes either pipe. */
  serve(methods: Record<string, RpcCommand>): Promise<void> {
    const read = async (): Promise<void> => {
      for await (const lines of readLines(Bun.stdin.stream()))
        for (const line of lines) if (line.trim()) this.#receive(parseJson(line), methods);
    };
    return Promise.race([read(), this.#left.promise]);
  }

  /** Waits until every request that has come in is answered. */
  async finish(): Promise<void> {
    await Promise.all(this.#answering);
    await this.#output.flush();
  }

  #receive(message: unknown, methods: Record<string, RpcCommand>): void {
    const { id, method, result } = isObject(message) ? message : {};
    if (method === undefined && id !== undefined) {
      this.#asked.get(id)?.(result);
      this.#asked.delete(id);
      return;
    }
    const isNotification = id === undefined && typeof method === "string";
    const answered = carryOut(message, methods)
      .then((value) => ({ result: value ?? {} }), errorResponse)
      .then((response) => (isNotification ? undefined : this.send({ id: id ?? null, ...response })));
    this.#answering.add(answered);
    void answered.then(() => this.#answering.delete(answered));
  }
}

async function carryOut(message: unknown, methods: Record<string, RpcCommand>): Promise<unknown> {
  if (message === undefined) throw new AcpError("notJson", "That line is not JSON.");
  const { method, params } = isObject(message) ? message : {};
  if (typeof method !== "string") throw new AcpError("notRequest", "A request is an object with a method.");
  const found = Object.hasOwn(methods, method) ? methods[method] : undefined;
  if (!found) throw new AcpError("noMethod", `pith has no method ${method}.`);
  const problems = schemaProblems(found.schema, params ?? {});
  if (problems.length > 0) throw new AcpError("badParams", `Bad parameters for ${method}. ${problems.join("; ")}`);
  return found.run((params ?? {}) as never);
}

function errorResponse(error: unknown): JsonObject {
  return { error: { code: CODES[error instanceof AcpError ? error.kind : "failed"], message: messageOf(error) } };
}
