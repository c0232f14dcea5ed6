import type http from 'node:http';
import { urlToHttpOptions } from 'node:url';
import {
  APIConnectionError,
  APIConnectionTimeoutError,
  APIError,
} from '@anthropic-ai/sdk/core/error';
import { createParser } from 'eventsource-parser';
import { messageOf } from '../../../../machines/shared/errors.ts';
import { mayNeedProxy } from '../../../http/proxied-fetch.ts';
import type { Connection, Listener, Transport } from './transport.ts';

/** A test holds the headers to the SDK's. */
const API_VERSION = '2026-10-21';

const SDK_VARIABLES = ['ANTHROPIC_CUSTOM_HEADERS', 'ANTHROPIC_LOG'];

function bodyOf(text: string): object | undefined {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

function headersOf({ headers }: http.IncomingMessage): Headers {
  return new Headers(Object.entries(headers).map(([name, value]) => [name, String(value)]));
}

async function refusalOf(response: http.IncomingMessage): Promise<APIError> {
  const text = (await response.toArray().catch(() => [])).join('');
  return APIError.generate(response.statusCode, bodyOf(text), text, headersOf(response));
}

function parserFor(response: http.IncomingMessage, listener: Listener) {
  return createParser({
    onEvent({ event, data }) {
      if (event === 'error')
        throw new APIError(undefined, bodyOf(data) ?? {}, data, headersOf(response));
      // A ping shows only that the connection lives.
      if (event !== 'ping' && data && data !== '[DONE]') listener.onEvent(JSON.parse(data));
    },
  });
}

/**
 * The usual case, a key and no proxy, on node:http. The SDK's client and its streams take a
 * sixth of a step's time, and loading them delays the launch. Undefined where only the SDK will do.
 */
export function keyTransport({ apiKey, authToken, baseURL }: Connection): Transport | undefined {
  const address = `${(baseURL ?? 'https://api.anthropic.com').replace(/\/$/, '')}/v1/messages`;
  if (!(apiKey ?? authToken) || SDK_VARIABLES.some((name) => process.env[name])) return undefined;
  if (!/^https?:/i.test(address) || !URL.canParse(address)) return undefined;

  const url = new URL(address);
  if (mayNeedProxy(url)) return undefined;

  // An import of node:http would also load Node's WebSocket client, which takes 20 ms.
  const client = process.getBuiltinModule(url.protocol === 'https:' ? 'node:https' : 'node:http');
  const target = { ...urlToHttpOptions(url), method: 'POST' };
  const fixed = {
    accept: 'application/json',
    'content-type': 'application/json',
    'user-agent': 'partitur',
    'anthropic-version': API_VERSION,
    authorization: `Bearer ${apiKey ?? authToken}`,
  };

  const stream: Transport['stream'] = (body, { signal, timeout }, listener) =>
    new Promise((resolve, reject) => {
      signal.throwIfAborted();
      const length = body.reduce((sum, piece) => sum + piece.length, 0);
      const headers = { ...fixed, 'content-length': length };
      const request = client.request({
        ...target,
        headers,
        timeout,
      });

      const fail = (error: unknown) => {
        reject(error);
        request.destroy();
      };
      signal.addEventListener('abort', () => fail(signal.reason));
      request.on('timeout', () => fail(new APIConnectionTimeoutError()));
      request.on('error', (cause) =>
        reject(new APIConnectionError({ message: messageOf(cause), cause })),
      );

      request.on('response', (response) => {
        response.setEncoding('utf8');
        if (response.statusCode !== 200) return void refusalOf(response).then(reject);

        const parser = parserFor(response, listener);
        const feed = (text: string) => {
          try {
            parser.feed(text);
          } catch (error) {
            fail(error);
          }
        };

        listener.onResponse();
        response.on('data', feed).on('error', reject);
        response.on('end', () => {
          // The last event may lack its blank line.
          feed('\n\n');
          resolve();
        });
      });

      for (const piece of body) request.write(piece);
      request.end();
    });

  return { client: { apiKey, authToken }, stream };
}
