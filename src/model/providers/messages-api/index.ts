import type { Provider } from '../../provider.ts';
import { connectionIn, hasCredentials } from './credentials.ts';
import type { MessagesClient } from './transport.ts';

export type { MessagesClient };

export function messagesApi(env: NodeJS.ProcessEnv, client?: MessagesClient): Provider {
  return {
    keyVariable: 'ANTHROPIC_API_KEY',
    hasCredentials: () => Boolean(client) || hasCredentials(env),

    async load() {
      const { createMessagesModel } = await import('./model.ts');
      return (settings) => createMessagesModel({ client, ...connectionIn(env), ...settings });
    },
  };
}
