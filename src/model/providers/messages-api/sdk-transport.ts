import { BaseAnthropic } from '@anthropic-ai/sdk/client';
import { directFetch } from '../direct-fetch.ts';
import { isApiError } from './errors.ts';
import {
  type CallOptions,
  type Connection,
  follow,
  type Transport,
  toStandardError,
} from './transport.ts';

/** For what only the SDK can do: sign in by a profile or an identity, add headers, use a proxy. */
export function sdkTransport(settings: Connection): Transport {
  const client = new BaseAnthropic({ ...settings, fetch: directFetch, logger: toStandardError });

  const post = (body: Buffer[], options: CallOptions) =>
    client.post<AsyncIterable<unknown>>('/v1/messages', {
      ...options,
      stream: true,
      headers: { 'content-type': 'application/json' },
      body: Buffer.concat(body),
    });

  return {
    client,
    stream(body, options, listener) {
      const response = post(body, options).catch((error: unknown) => {
        // A profile's token can expire early. The SDK has now dropped it, and will get a new one.
        if (client.credentials && isApiError(error) && error.status === 401) {
          return post(body, options);
        }
        throw error;
      });
      return follow(response, options, listener);
    },
  };
}
