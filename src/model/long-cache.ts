import type { Model, ModelResponse } from './model.ts';

/** A server that takes the option and reports no split is taken to have honoured it. */
function asLongWrites(response: ModelResponse): ModelResponse {
  const { usage } = response;
  if (usage.cacheWrite === 0 || usage.cacheWrite1h !== undefined) return response;
  return { ...response, usage: { ...usage, cacheWrite1h: usage.cacheWrite } };
}

/**
 * Asks for the one-hour cache only where the endpoint takes that. Each server words its refusal in
 * its own way, so the test is whether the same request works without the option.
 */
export function withLongCacheWhereTaken(model: Model): Model {
  const isTaken = new Map<string, boolean>();

  return {
    async call(request, signal) {
      if (request.cacheLifetime !== '1h') return model.call(request, signal);

      if (isTaken.get(request.model) !== false) {
        const response = await model.call(request, signal);
        if (!('fault' in response)) isTaken.set(request.model, true);

        // A broken stream is billed, and shows that the request was taken.
        const isRefused =
          'fault' in response && response.fault.kind === 'invalid' && !response.unconfirmed;
        if (!isRefused || isTaken.get(request.model)) return asLongWrites(response);
      }

      const response = await model.call({ ...request, cacheLifetime: '5m' }, signal);
      if (!('fault' in response)) isTaken.set(request.model, false);
      return response;
    },

    close: () => model.close(),
  };
}
