import type { Model } from '../../model.ts';
import type { ModelSettings } from '../../provider.ts';
import { CacheWarming } from './cache-warming.ts';
import { keyTransport } from './key-transport.ts';
import { MessagesAttempt } from './messages-attempt.ts';
import {
  type Connection,
  clientTransport,
  type MessagesClient,
  type Transport,
} from './transport.ts';

export interface MessagesModelOptions extends Connection, ModelSettings {
  /** Any client of the SDK family, such as Bedrock's or Vertex's. It brings its own key and URL. */
  client?: MessagesClient;
}

/** The model behind any endpoint that streams the Messages API. */
export function createMessagesModel(options: MessagesModelOptions): Model {
  const { client, idleTimeoutMs, ...connection } = options;
  let transport = client ? clientTransport(client) : keyTransport(connection);
  let loading: Promise<Transport> | undefined;
  const warming = new CacheWarming();
  const inFlight = new Set<MessagesAttempt>();

  return {
    async call(request, signal) {
      if (!transport) {
        loading ??= import('./sdk-transport.ts').then(({ sdkTransport }) =>
          sdkTransport(connection),
        );
        transport = await loading;
      }

      const attempt = new MessagesAttempt(transport, request, idleTimeoutMs);
      const abort = () => attempt.abort();

      inFlight.add(attempt);
      signal.addEventListener('abort', abort);
      if (signal.aborted) abort();

      const report = await warming.wait(request.model, request.conversation.prefix, attempt.signal);
      const response = await attempt.run(() => report(true));
      report(false);

      signal.removeEventListener('abort', abort);
      inFlight.delete(attempt);
      return response;
    },

    close() {
      for (const attempt of inFlight) attempt.abort();
    },
  };
}
