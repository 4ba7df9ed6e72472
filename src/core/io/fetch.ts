// The one way to make an HTTP request. Any request may carry a secret, so all of them follow the same rules.

const MAX_REDIRECTS = 5;

/** A server pointed to another origin, or went in a circle. */
export class RedirectRefused extends Error {}

export function isAddress(value: unknown): boolean {
  return typeof value === "string" && /^https?:\/\//.test(value) && URL.canParse(value);
}

export function isLoopback(url: string): boolean {
  return /^(localhost|127(\.\d+){3}|\[::1\]|0\.0\.0\.0)$/.test(URL.parse(url)?.hostname ?? "");
}

/** No cloud vendor serves plain HTTP. */
export function isSelfHosted(url: string): boolean {
  return url.startsWith("http:") || isLoopback(url);
}

/** Follows redirects only within the origin, never sends loopback through a proxy, and leaves timing to the caller. */
export async function send(url: string, init: RequestInit): Promise<Response> {
  const direct = isLoopback(url) ? { proxy: false as const } : {};
  let target = new URL(url);
  for (let hops = 0; ; hops++) {
    const response = await fetch(target, { ...init, ...direct, redirect: "manual", timeout: false });
    const location = response.status >= 300 && response.status < 400 && response.headers.get("location");
    if (!location) return response;
    await response.body?.cancel();
    const next = new URL(location, target);
    const refusal = `${target.origin} redirects to ${next.origin}, and pith did not follow with your key.`;
    if (next.origin !== target.origin || hops === MAX_REDIRECTS) throw new RedirectRefused(refusal);
    target = next;
  }
}
