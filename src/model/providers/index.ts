import type { Provider } from '../provider.ts';
import { type MessagesClient, messagesApi } from './messages-api/index.ts';

export type { MessagesClient };

export interface ProviderOptions {
  env?: NodeJS.ProcessEnv;
  client?: MessagesClient;
}

/** Every provider. The Messages API serves any model id, so it comes last. */
export function providersFor({ env = process.env, client }: ProviderOptions): Provider[] {
  return [messagesApi(env, client)];
}
