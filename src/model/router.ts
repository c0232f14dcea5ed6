import { NO_USAGE } from '../../machines/shared/model.ts';
import type { Model } from './model.ts';
import type { ModelSettings, Provider } from './provider.ts';

/** Gives each call to the first provider that serves its model, and loads that one only then. */
export function createRouter(providers: Provider[], settings: ModelSettings): Model {
  const models = new Map<Provider, Promise<Model>>();

  return {
    async call(request, signal) {
      const provider = providers.find((one) => one.serves(request.model));
      if (!provider) {
        const message = `No provider serves ${request.model}. Pick another model.`;
        return { usage: NO_USAGE, fault: { kind: 'account', message } };
      }

      const model = models.get(provider) ?? provider.load().then((create) => create(settings));
      models.set(provider, model);
      return (await model).call(request, signal);
    },

    close() {
      // A failure to load has already reached the call that asked for it.
      for (const model of models.values()) model.then((loaded) => loaded.close()).catch(() => {});
    },
  };
}
