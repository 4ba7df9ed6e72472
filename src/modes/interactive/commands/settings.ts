// /settings: each setting with its value, to change one after another.

import type { Result } from "../../../app/features/index.ts";
import { dim } from "../../../terminal/style.ts";
import { oneLine } from "../../../text/excerpt.ts";
import type { Client } from "../client.ts";
import { shortPath } from "../views/format.ts";

type Setting = Result<{ type: "get_settings" }>["keys"][number];

export async function settings(client: Client, query: string): Promise<void> {
  const { app, host } = client;
  for (let initial: string | undefined; ; ) {
    const { keys, file } = await app.send({ type: "get_settings" });
    const chosen = await host.choose({
      title: "Settings",
      message: dim(oneLine(shortPath(file, app.options.env.HOME))),
      items: keys.map(({ key, value }) => ({ value: key, label: key, detail: oneLine(written(value)) || "not set" })),
      initial,
      query,
    });
    const setting = keys.find(({ key }) => key === chosen?.value);
    if (!setting) return;
    initial = setting.key;
    const value = await askFor(setting, client);
    if (value !== undefined) await client.attempt(() => app.send({ type: "set_setting", key: setting.key, value }));
    await client.refresh();
  }
}

/** Null resets the setting, and undefined leaves it. */
async function askFor({ key, value, expected, choices }: Setting, { host }: Client): Promise<unknown> {
  if (choices) {
    const items = choices.map((choice) => ({ value: choice, label: String(choice) }));
    return (await host.choose({ title: key, items, initial: value }))?.value;
  }
  const message = dim(`Enter ${expected}, or nothing for the default.`);
  const text = (await host.ask({ title: key, message, initial: written(value), singleLine: true }))?.trim();
  if (!text) return text === "" ? null : undefined;
  try {
    return JSON.parse(text);
  } catch {
    return text;
  }
}

function written(value: unknown): string {
  return typeof value === "string" ? value : (JSON.stringify(value) ?? "");
}
