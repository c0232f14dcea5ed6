import type { ProviderName } from '../../../machines/shared/model-ids.ts';
import type { Provider } from '../provider.ts';
import { bedrock, vertex } from './clouds/index.ts';
import { hosted } from './hosted.ts';
import { type MessagesClient, messagesApi } from './messages-api/index.ts';

export type { MessagesClient };

export interface ProviderOptions {
  env?: NodeJS.ProcessEnv;
  client?: MessagesClient;
}

export function providersFor({
  env = process.env,
  client,
}: ProviderOptions): Record<ProviderName, Provider> {
  return {
    anthropic: messagesApi(env, client),
    ...hosted(env),
    bedrock: bedrock(env),
    vertex: vertex(env),
  };
}
