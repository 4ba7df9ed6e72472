import { workspace } from "../support/pith.ts";

/** A workspace whose global extensions have these bodies, by name. Each body sees `pi`. */
export function withExtensions(bodies, { config, ...options } = {}) {
  const files = Object.entries(bodies).map(([name, body]) => [
    `extensions/${name}.ts`,
    `export default async function (pi) {\n${body}\n}`,
  ]);
  return workspace({ script: () => "ok", ...options, config: { ...Object.fromEntries(files), ...config } });
}

export async function ask(client, message) {
  await client.send({ type: "prompt", message });
  await client.send({ type: "wait_for_idle" });
}

export function shown(client, method = "notify", field = "message") {
  return client.records.filter((record) => record.method === method).map((record) => record[field]);
}

/** Sends a command, and answers the dialog that it opens. Returns both. */
export async function answering(client, command, method, answer) {
  const sent = client.send(typeof command === "string" ? { type: "prompt", message: command } : command);
  const dialog = await client.next((record) => record.method === method);
  client.write({ type: "extension_ui_response", id: dialog.id, ...answer });
  return { dialog, response: await sent };
}
