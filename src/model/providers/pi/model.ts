import type { Api, Model as PiModel, StreamFunction } from '@earendil-works/pi-ai';
import { bareId } from '../../../../machines/shared/model-ids.ts';
import { entryOf } from '../../../catalogue.ts';
import type { Model, ModelRequest } from '../../model.ts';
import type { ModelSettings } from '../../provider.ts';
import { PiAttempt } from './pi-attempt.ts';
import { isOpenAi, type Route } from './route.ts';

/** Each wire format brings its vendor's SDK, so only the one in use is loaded. */
const APIS = {
  'openai-responses': () => import('@earendil-works/pi-ai/api/openai-responses'),
  'openai-completions': () => import('@earendil-works/pi-ai/api/openai-completions'),
  'google-generative-ai': () => import('@earendil-works/pi-ai/api/google-generative-ai'),
  'google-vertex': () => import('@earendil-works/pi-ai/api/google-vertex'),
  'bedrock-converse-stream': () => import('@earendil-works/pi-ai/api/bedrock-converse-stream'),
};

/** The model as pi-ai must know it to form a request. */
async function describe(route: Route, request: ModelRequest): Promise<PiModel<Api>> {
  const { provider, api, baseUrl } = route;
  const id = bareId(request.model);
  const entry = await entryOf(provider, id);
  const listed = entry?.api === api ? entry : undefined;

  // Other servers know the older name of the output limit, and some refuse `store`.
  const isOthers = api === 'openai-completions' && !isOpenAi(route);
  const compat = {
    ...listed?.compat,
    ...(isOthers && { maxTokensField: 'max_tokens', supportsStore: false }),
    // It would need each reply's effort to be stored.
    supportsMidConvoEffort: false,
  };

  return {
    id,
    name: id,
    api,
    provider,
    baseUrl,
    compat: compat as PiModel<Api>['compat'],
    // Chat Completions gets an effort only on request: some models refuse it beside tools.
    reasoning: Boolean(request.effort || (provider !== 'openai-chat' && entry?.reasoning)),
    thinkingLevelMap: entry?.thinkingLevelMap,
    input: entry?.input ?? ['text'],
    // The charts price the call and fit it to the window.
    cost: { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 },
    contextWindow: 0,
    maxTokens: request.maxTokens,
  };
}

/** The model behind any wire format but the Messages API. */
export function createPiModel(route: Route, { idleTimeoutMs }: ModelSettings): Model {
  const closed = new AbortController();

  return {
    async call(request, signal) {
      const [{ streamSimple }, model] = await Promise.all([
        APIS[route.api](),
        describe(route, request),
      ]);
      const attempt = new PiAttempt(route, request, idleTimeoutMs);
      const abort = () => attempt.abort();

      const ending = AbortSignal.any([signal, closed.signal]);
      ending.addEventListener('abort', abort);
      if (ending.aborted) abort();

      return attempt
        .run(streamSimple as StreamFunction, model)
        .finally(() => ending.removeEventListener('abort', abort));
    },

    close: () => closed.abort(),
  };
}
