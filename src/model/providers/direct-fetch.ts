import { Agent, fetch, type RequestInit as UndiciInit } from 'undici';
import { mayNeedProxy, proxiedFetch } from '../../http/proxied-fetch.ts';

// A slow server may read a prompt for longer than the five minutes that Node's `fetch` allows.
const dispatcher = new Agent({ headersTimeout: 0, bodyTimeout: 0 });

/** The `fetch` of a provider's SDK. It follows no redirect, which would take the key along. */
export function directFetch(url: string | URL | Request, given?: RequestInit): Promise<Response> {
  const target = new URL(String(url));
  const init = { ...given, headers: [...new Headers(given?.headers)], redirect: 'manual' as const };

  if (mayNeedProxy(target)) return proxiedFetch(target, init);
  return fetch(target, { ...(init as UndiciInit), dispatcher }) as Promise<Response>;
}
