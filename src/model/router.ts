import { messageOf } from '../../machines/shared/errors.ts';
import { NO_USAGE, tokensOf } from '../../machines/shared/model.ts';
import { type ProviderName, providerOf } from '../../machines/shared/model-ids.ts';
import { byteLength } from '../../machines/shared/text.ts';
import type { Model, ModelRequest, ModelResponse } from './model.ts';
import type { ModelSettings, Provider } from './provider.ts';

/** On the dear side of any real model. */
const BYTES_PER_TOKEN = 2;

/** A server that reports no usage still bills, so the caps count what its reply could have cost. */
function counted(response: ModelResponse, { conversation, maxTokens }: ModelRequest) {
  if (response.unconfirmed || tokensOf(response.usage) > 0) return response;
  if ('fault' in response && response.fault.kind !== 'truncated') return response;

  const written =
    'fault' in response ? Infinity : byteLength(JSON.stringify({ ...response, usage: undefined }));
  const unconfirmed = {
    ...NO_USAGE,
    input: Math.ceil(conversation.bytes / BYTES_PER_TOKEN),
    output: Math.min(maxTokens, Math.ceil(written / BYTES_PER_TOKEN)),
  };
  return { ...response, unconfirmed };
}

/** Gives each call to its model's provider, and loads that one only then. */
export function createRouter(
  providers: Record<ProviderName, Provider>,
  settings: ModelSettings,
): Model {
  const models = new Map<ProviderName, Promise<Model>>();

  return {
    async call(request, signal) {
      const name = providerOf(request.model);
      const model = models.get(name) ?? providers[name].load().then((create) => create(settings));
      models.set(name, model);

      try {
        return counted(await (await model).call(request, signal), request);
      } catch (error) {
        const message = `The client for ${request.model} could not be set up (${messageOf(error)}).`;
        return { usage: NO_USAGE, fault: { kind: 'account', message } };
      }
    },

    close() {
      // A failure to load has already reached the call that asked for it.
      for (const model of models.values()) model.then((loaded) => loaded.close()).catch(() => {});
    },
  };
}
