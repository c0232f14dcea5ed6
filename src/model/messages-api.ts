import { Attempt } from './messages-api/attempt.ts';
import { FirstCallGate } from './messages-api/first-call-gate.ts';
import {
  clientTransport,
  defaultTransport,
  type MessagesClient,
} from './messages-api/transport.ts';
import type { Model } from './model.ts';

export { hasCredentials } from './credentials.ts';
export type { MessagesClient };

export interface MessagesModelOptions {
  /** Any client of the SDK family, such as Bedrock's or Vertex's. It brings its own key and URL. */
  client?: MessagesClient;
  /** By default, what the SDK finds in the environment or in a profile. */
  apiKey?: string;
  baseURL?: string;
  /** How long a call may go without content. Healthy streams pause for up to three minutes. */
  idleTimeoutMs: number;
}

/** The model behind any endpoint that streams the Messages API. */
export function createMessagesModel(options: MessagesModelOptions): Model {
  const { client, apiKey, baseURL, idleTimeoutMs } = options;
  const transport = client ? clientTransport(client) : defaultTransport({ apiKey, baseURL });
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
