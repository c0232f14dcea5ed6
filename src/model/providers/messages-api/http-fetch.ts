import http from 'node:http';
import https from 'node:https';
import { mayNeedProxy, proxiedFetch } from '../../../http/proxied-fetch.ts';

/** Fetch options whose body is a list of buffers, so that a long history is sent without a copy. */
export interface PiecewiseInit extends RequestInit {
  pieces?: Buffer[];
}

/** The SDK's `fetch`, on node:http, which takes far less CPU than the built-in one. */
export function httpFetch(
  url: string | URL | Request,
  init: PiecewiseInit = {},
): Promise<Response> {
  const { pieces, signal } = init;
  const target = new URL(String(url));

  // The SDK's own rare requests, such as a token exchange.
  if (!pieces) return proxiedFetch(target, init);
  if (mayNeedProxy(target)) {
    return proxiedFetch(target, { ...init, body: Buffer.concat(pieces), redirect: 'manual' });
  }

  return new Promise((resolve, reject) => {
    const headers = Object.fromEntries(init.headers as Headers);
    headers['content-length'] = String(pieces.reduce((sum, piece) => sum + piece.length, 0));

    signal?.throwIfAborted();
    const request = (target.protocol === 'https:' ? https : http)
      .request(target, { method: 'POST', headers })
      .on('error', reject)
      .on('response', (incoming) => resolve(responseOf(incoming)));
    signal?.addEventListener('abort', () => request.destroy(signal.reason));

    for (const piece of pieces) request.write(piece);
    request.end();
  });
}

async function responseOf(incoming: http.IncomingMessage): Promise<Response> {
  const status = incoming.statusCode ?? 500;

  if (status === 200) {
    // The SDK reads any async iterable, and a web stream around this one would double the cost.
    return Object.defineProperty(new Response(), 'body', { value: incoming });
  }

  const headers = Object.entries(incoming.headers).map(([name, value]): [string, string] => [
    name,
    String(value),
  ]);
  const body = await incoming.toArray().catch(() => []);
  return new Response(body.length > 0 ? Buffer.concat(body) : null, { status, headers });
}
