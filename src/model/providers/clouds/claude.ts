import { bareId } from '../../../../machines/shared/model-ids.ts';
import type { Endpoint } from '../../faults.ts';
import type { Model } from '../../model.ts';
import type { ModelSettings } from '../../provider.ts';
import { directFetch } from '../direct-fetch.ts';
import type { MessagesClient } from '../messages-api/index.ts';
import { createMessagesModel } from '../messages-api/model.ts';
import { toStandardError } from '../messages-api/transport.ts';

export const CLIENT_OPTIONS = { fetch: directFetch, logger: toStandardError };

interface Cloud {
  client: MessagesClient;
  /** Rejects without credentials. Inside the client, that would look like an outage. */
  signIn(): Promise<unknown>;
  variables: Omit<Endpoint, 'model'>;
}

/** Claude through one of Anthropic's cloud clients. */
export function cloudClaude({ client, signIn, variables }: Cloud, settings: ModelSettings): Model {
  const create: MessagesClient['messages']['create'] = async (params, options) => {
    await signIn();
    return client.messages.create({ ...params, model: bareId(params.model) }, options);
  };

  return createMessagesModel({
    ...settings,
    client: { apiKey: client.apiKey, variables, messages: { create } },
  });
}
