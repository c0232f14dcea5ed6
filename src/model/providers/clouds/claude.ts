import { bareId } from '../../../../machines/shared/model-ids.ts';
import type { Endpoint } from '../../faults.ts';
import type { Model } from '../../model.ts';
import type { ModelSettings } from '../../provider.ts';
import { directFetch } from '../direct-fetch.ts';
import type { MessagesClient } from '../messages-api/index.ts';
import { createMessagesModel } from '../messages-api/model.ts';

// Standard output belongs to the event stream.
const log = console.error;

export const CLIENT_OPTIONS = {
  fetch: directFetch,
  logger: { error: log, warn: log, info: log, debug: log },
};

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
