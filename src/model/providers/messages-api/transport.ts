import { BaseAnthropic } from '@anthropic-ai/sdk/client';
import type { MessageCreateParamsStreaming } from '@anthropic-ai/sdk/resources/messages';
import { isApiError } from './errors.ts';
import { httpFetch, type PiecewiseInit } from './http-fetch.ts';

interface CallOptions {
  signal: AbortSignal;
  maxRetries: number;
  timeout: number;
  streamIdleTimeout: number;
}

/** What is needed of a client of the SDK family: Anthropic, Bedrock, Vertex, Foundry. */
export interface MessagesClient {
  apiKey?: unknown;
  authToken?: unknown;
  /** What messages tell the user to check, if not Anthropic's variables. */
  variables?: { keyVariable: string; urlVariable: string };
  messages: {
    create(
      params: MessageCreateParamsStreaming,
      options: CallOptions,
    ): PromiseLike<AsyncIterable<unknown>>;
  };
}

export interface Transport {
  /** Sends a request, given as pieces of JSON, and resolves with its events once headers arrive. */
  send(body: Buffer[], options: CallOptions): PromiseLike<AsyncIterable<unknown>>;
  /** Where the key is, so that it can be kept out of messages. */
  client: Pick<MessagesClient, 'apiKey' | 'authToken' | 'variables'>;
}

/** Cloud clients rewrite and sign the body, so they get an ordinary object. */
export function clientTransport(client: MessagesClient): Transport {
  return {
    client,
    send: (body, options) =>
      client.messages.create(JSON.parse(Buffer.concat(body).toString()), options),
  };
}

/** The SDK reads what is left out from this process's environment, and never what is null. */
export interface Connection {
  apiKey?: string | null;
  authToken?: string | null;
  baseURL?: string | null;
}

const log = (...parts: unknown[]) => console.error(...parts);

/** The SDK's logger. Standard output belongs to the event stream. */
export const toStandardError = { error: log, warn: log, info: log, debug: log };

export function defaultTransport(settings: Connection): Transport {
  const client = new BaseAnthropic({ ...settings, fetch: httpFetch, logger: toStandardError });

  const post = (pieces: Buffer[], options: CallOptions) => {
    const fetchOptions: Omit<PiecewiseInit, 'body' | 'headers' | 'method' | 'signal'> = { pieces };
    const headers = { 'content-type': 'application/json' };
    const request = { ...options, stream: true, headers, fetchOptions };
    return client.post<AsyncIterable<unknown>>('/v1/messages', request);
  };

  return {
    client,
    send: (pieces, options) =>
      post(pieces, options).catch((error: unknown) => {
        // A profile's token can expire early. The SDK has now dropped it, and will get a new one.
        if (client.credentials && isApiError(error) && error.status === 401) {
          return post(pieces, options);
        }
        throw error;
      }),
  };
}
