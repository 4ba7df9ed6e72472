// The variables that the vendors' own SDKs read. A key that stands beside a gateway's address is meant for that gateway.

import type { Env, ProviderConfig } from "../../core.ts";
import { literal } from "./auth/credentials.ts";

declare module "../../core/model/config.ts" {
  interface ProviderConfig {
    /** A variable that replaces `baseUrl`, and the path that the SDK puts after its value. */
    urlVariable?: string;
    urlPath?: string;
    /** By header, the variable that fills it. */
    headerVariables?: Record<string, string>;
    /** A key from this variable is a bearer token, whatever the protocol. */
    bearerVariable?: string;
    /** What else the environment changes. */
    fromEnv?(env: Env): ProviderConfig | undefined;
  }
}

export function withEnvironment(row: ProviderConfig, env: Env): ProviderConfig {
  const vendor = { ...row, ...row.fromEnv?.(env) };
  const { urlVariable = "", urlPath = "", headerVariables = {} } = vendor;
  const [address = "", query] = env[urlVariable]?.trim().split(/\/*(?:\?|$)/) ?? [];
  const path = address.endsWith(urlPath) ? "" : urlPath;
  const baseUrl = address && address + path + (query ? `?${query}` : "");
  // Beside X_BASE_URL, the SDKs read X_CUSTOM_HEADERS, which holds one `Name: value` on each line.
  const lines = urlVariable.endsWith("BASE_URL") && env[urlVariable.replace("BASE_URL", "CUSTOM_HEADERS")];
  const headers = Object.entries(headerVariables).map(([name, variable]) => [name, env[variable]]);
  for (const line of lines ? lines.split("\n") : []) headers.push(line.split(/:(.*)/));
  const set = headers.flatMap(([name = "", value]) => (value?.trim() ? [[name.trim(), literal(value.trim())]] : []));
  return { ...vendor, baseUrl: baseUrl || vendor.baseUrl, headers: Object.fromEntries(set) };
}
