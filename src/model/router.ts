import { messageOf } from '../../machines/shared/errors.ts';
import { NO_USAGE } from '../../machines/shared/model.ts';
import { type ProviderName, providerOf } from '../../machines/shared/model-ids.ts';
import { withLongCacheWhereTaken } from './long-cache.ts';
import type { Model } from './model.ts';
import type { ModelSettings, Provider } from './provider.ts';
import { withUnreported } from './unreported.ts';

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
        return withUnreported(await (await model).call(request, signal), request);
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
