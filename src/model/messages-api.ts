import { Attempt } from './messages-api/attempt.ts';
import { FirstCallGate } from './messages-api/first-call-gate.ts';
import {
  type Connection,
  clientTransport,
  defaultTransport,
  type MessagesClient,
} from './messages-api/transport.ts';
import type { Model } from './model.ts';

export type { MessagesClient };

export interface MessagesModelOptions extends Connection {
  /** Any client of the SDK family, such as Bedrock's or Vertex's. It brings its own key and URL. */
  client?: MessagesClient;
  /** How long a call may go without content. Healthy streams pause for up to three minutes. */
  idleTimeoutMs: number;
}

/** The model behind any endpoint that streams the Messages API. */
export function createMessagesModel(options: MessagesModelOptions): Model {
  const { client, idleTimeoutMs, ...connection } = options;
  const transport = client ? clientTransport(client) : defaultTransport(connection);
  const gate = new FirstCallGate();
  const inFlight = new Set<Attempt>();

  return {
    async call(request, signal) {
      const attempt = new Attempt(transport, request, idleTimeoutMs);
      const abort = () => attempt.abort();

      inFlight.add(attempt);
      signal.addEventListener('abort', abort);
      if (signal.aborted) abort();

      const pass = await gate.enter(request.model, request.conversation.prefix, attempt.signal);
      const outcome = await attempt.run(() => pass(true));
      pass(false);

      signal.removeEventListener('abort', abort);
      inFlight.delete(attempt);
      return outcome;
    },

    close() {
      for (const attempt of inFlight) attempt.abort();
    },
  };
}
