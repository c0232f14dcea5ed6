import type { Dispatcher, RequestInit as UndiciInit } from 'undici';
import { isLoopback } from '../policy/domains.ts';

const PROXY_VARIABLES = ['https_proxy', 'HTTPS_PROXY', 'http_proxy', 'HTTP_PROXY'];

let dispatcher: Dispatcher | undefined;

/** Whether the environment names a proxy. To a proxy, this machine's loopback would be its own. */
export function mayNeedProxy(url: URL): boolean {
  return PROXY_VARIABLES.some((name) => process.env[name]) && !isLoopback(url.hostname);
}

/** `fetch` that heeds `HTTPS_PROXY`, `HTTP_PROXY` and `NO_PROXY`, which Node's own does not. */
export async function proxiedFetch(url: string | URL, init?: RequestInit): Promise<Response> {
  if (!mayNeedProxy(new URL(url))) return fetch(url, init);

  const undici = await import('undici');
  dispatcher ??= new undici.EnvHttpProxyAgent({
    httpProxy: withScheme(process.env.http_proxy || process.env.HTTP_PROXY),
    httpsProxy: withScheme(process.env.https_proxy || process.env.HTTPS_PROXY),
    // Callers have limits of their own.
    headersTimeout: 0,
    bodyTimeout: 0,
  });
  return undici.fetch(url, { ...(init as UndiciInit), dispatcher }) as Promise<Response>;
}

/** Curl takes a bare `host:port`, so people write one. */
function withScheme(address = ''): string {
  return address && !address.includes('://') ? `http://${address}` : address;
}
