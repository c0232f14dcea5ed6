import { messageOf } from '../../machines/shared/errors.ts';
import { NO_USAGE, tokensOf } from '../../machines/shared/model.ts';
import { type ProviderName, providerOf } from '../../machines/shared/model-ids.ts';
import { byteLength } from '../../machines/shared/text.ts';
import { withLongCacheWhereTaken } from './long-cache.ts';
import type { Model, ModelRequest, ModelResponse } from './model.ts';
import type { ModelSettings, Provider } from './provider.ts';

/** On the dear side of any real model. */
const BYTES_PER_TOKEN = 2;

/** What a stream opens with. A server that sends no final count leaves it there. */
export const PLACEHOLDER_OUTPUT = 1;

function mostOutputOf(response: ModelResponse, maxTokens: number): number {
  if ('fault' in response) return maxTokens;

  const written = 'parts' in response ? response.parts : response.content;
  const bytes = written.reduce((sum, part) => sum + byteLength(JSON.stringify(part)), 0);
  return Math.min(maxTokens, Math.ceil(bytes / BYTES_PER_TOKEN));
}

/** A server bills what it leaves out of its usage too, so the caps count what that could have cost. */
function counted(response: ModelResponse, { conversation, maxTokens }: ModelRequest) {
  if (response.unconfirmed) return response;
  if ('fault' in response && response.fault.kind !== 'truncated') return response;

  const { usage } = response;
  const unconfirmed = {
    ...NO_USAGE,
    input: tokensOf(usage) > usage.output ? 0 : Math.ceil(conversation.bytes / BYTES_PER_TOKEN),
    output: usage.output > PLACEHOLDER_OUTPUT ? 0 : mostOutputOf(response, maxTokens),
  };
  return tokensOf(unconfirmed) > 0 ? { ...response, unconfirmed } : response;
}

/** Gives each call to its model's provider, and loads that one only then. */
export function createRouter(
  providers: Record<ProviderName, Provider>,
  settings: ModelSettings,
): Model {
  const models = new Map<ProviderName, Promise<Model>>();

  return withLongCacheWhereTaken({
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
  });
}
