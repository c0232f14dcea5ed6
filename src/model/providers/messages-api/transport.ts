import type { MessageCreateParamsStreaming } from '@anthropic-ai/sdk/resources/messages';
import { unlessAborted } from '../../unless-aborted.ts';

export interface CallOptions {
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

export interface Listener {
  /** The headers of a stream have come. */
  onResponse(): void;
  onEvent(event: unknown): void;
}

export interface Transport {
  /** Sends a request, given as pieces of JSON, and resolves once its stream has ended. */
  stream(body: Buffer[], options: CallOptions, listener: Listener): Promise<void>;
  /** Where the key is, so that it can be kept out of messages. */
  client: Pick<MessagesClient, 'apiKey' | 'authToken' | 'variables'>;
}

export async function follow(
  response: PromiseLike<AsyncIterable<unknown>>,
  { signal }: CallOptions,
  listener: Listener,
): Promise<void> {
  // The SDK does not heed the signal while it fetches a token.
  const events = await unlessAborted(response, signal);

  listener.onResponse();
  for await (const event of events) listener.onEvent(event);
}

/** Cloud clients rewrite and sign the body, so they get an ordinary object. */
export function clientTransport(client: MessagesClient): Transport {
  return {
    client,
    async stream(body, options, listener) {
      const params = JSON.parse(Buffer.concat(body).toString());
      await follow(client.messages.create(params, options), options, listener);
    },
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
