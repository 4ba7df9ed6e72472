// Failures that the core would take for passing ones or for a bad request: those of proxies, certificates and plans.

import type { Failure, Model, ModelRequest } from "../../core.ts";
import { codeOf, explain, RequestFailure, VendorError } from "../../core.ts";

export const NO_SOCKS = "A SOCKS proxy cannot be used. Set HTTPS_PROXY and HTTP_PROXY to an http:// one.";

/** Errors that only their code explains. */
const BY_CODE: [code: RegExp, kind: Failure["kind"], next: string][] = [
  [/^subscription_sharing_usage_limit/, "refused", "See your plan's limits at https://chatgpt.com/settings/usage."],
  [/^subscription_sharing_workplace/, "refused", "Ask your workspace's admin for a higher limit."],
  [/^subscription_sharing_user_not_eligible/, "refused", "This plan or workspace cannot be used. Use an API key."],
  [/^subscription_sharing_\w+_unavailable/, "network", "Try again in a moment."],
];

export function explainForAnyHost(error: unknown, request: ModelRequest, keyFrom?: string): RequestFailure {
  const { model } = request;
  const failure = explain(error, request, keyFrom);
  if (!(error instanceof VendorError)) return withNetworkAdvice(failure, model);
  if (error.response?.status === 407) return proxyRefusal(407, model.provider);
  const body = JSON.stringify(error.body);
  const delayMs = failure.delayMs ?? delayIn(body);
  const code = /"code":"(\w+)"/.exec(body)?.[1] ?? "";
  const [, kind = failure.kind, next] = BY_CODE.find(([pattern]) => pattern.test(code)) ?? [];
  const sentence = next ? `${model.provider} turned the request down (${code}). ${next}` : failure.message;
  return new RequestFailure(kind, sentence, delayMs);
}

/** Gemini puts its wait in the body, and others in their words. */
function delayIn(body: string): number | undefined {
  const seconds = /(?:"retryDelay":"|try again in )(\d+(?:\.\d+)?)s/.exec(body)?.[1];
  return seconds === undefined ? undefined : Number(seconds) * 1000;
}

export function withNetworkAdvice(failure: RequestFailure, { provider, baseUrl }: Model): RequestFailure {
  const code = codeOf(failure.cause) ?? "";
  const server = `${provider} at ${URL.parse(baseUrl)?.host}`;
  if (/CERT|SELF_SIGNED|UNABLE_TO_/.test(code)) {
    const next = "If a proxy signs it, set NODE_EXTRA_CA_CERTS to that proxy's certificate.";
    return new RequestFailure("refused", `The certificate of ${server} is not trusted (${code}). ${next}`);
  }
  if (code === "UnsupportedProxyProtocol") return new RequestFailure("refused", NO_SOCKS);
  return code === "ERR_PROXY_TUNNEL" ? proxyRefusal((failure.cause as { status: number }).status, server) : failure;
}

function proxyRefusal(status: number, server: string): RequestFailure {
  const next =
    status === 407
      ? "Put your name and password in its variable, as http://NAME:PASSWORD@HOST:PORT."
      : "Check the proxy, or add the host to NO_PROXY.";
  const sentence = `Your proxy did not let pith reach ${server} (${status}). ${next}`;
  return new RequestFailure(status >= 500 ? "network" : "refused", sentence);
}
